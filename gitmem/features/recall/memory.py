"""What front ends ask, wherever they run: curated memory answers anywhere, sessions in a clone."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from gitmem.base import files, finishing
from gitmem.base.errors import GitmemError
from gitmem.base.layout import BANK, COPIES
from gitmem.base.private import hide_private_lines
from gitmem.base.records import Hit
from gitmem.base.sanitize import sanitize
from gitmem.base.workspace import Location, Workspace
from gitmem.features.forget.pending import reconcile_and_erase, reconciled
from gitmem.features.recall import past, pitfalls
from gitmem.features.recall.past import Expanded
from gitmem.features.remember import curation
from gitmem.stores.curated.memory_file import MemoryFile
from gitmem.stores.curated.scopes import scopes_of
from gitmem.stores.index.index import NO_FILTERS, Filters
from gitmem.stores.index.terms import terms
from gitmem.stores.reconcile.reader import Reader
from gitmem.stores.reconcile.writer import Writer

T = TypeVar("T")

_CLOSE_MATCH = 0.5


def open_for_reading(workspace: Workspace, quick: bool = False) -> Reader:
    """Return a clone's memory: reconciled first where gitmem may write, and otherwise as it is stored."""
    workspace.settings.require_reading()
    if workspace.is_writable:
        return reconciled(workspace, quick)
    finishing.wait(workspace.state, finishing.COMMAND_SECONDS)
    return Reader(workspace)


class Memory:
    """All that can be recalled in one place: curated facts, and in a clone its sessions and notes."""

    def __init__(self, location: Location, quick: bool = False) -> None:
        """A `quick` one only answers questions, and so need not check every old file for hand edits."""
        location.settings.require_reading()
        self.location = location
        self._reader = open_for_reading(location.clone, quick) if location.clone else None

    def _surely(self, ask: Callable[[], T]) -> T:
        """Return the answer. If it is empty, or a hand edit bears on it, check every file and ask again."""
        if isinstance(writer := self._reader, Writer) and not writer.has_checked_all:
            with suppress(GitmemError):
                if (answer := ask()) and not writer.has_met_edit:
                    return answer
            self.checked_reader()
        return ask()

    @property
    def reader(self) -> Reader:
        """The clone's sessions. Where there are none to ask, this raises and names the way out."""
        return self._reader or Reader(self.location.require_clone())

    def checked_reader(self) -> Reader:
        """Return `reader`, once every file has been checked for hand edits."""
        if isinstance(self._reader, Writer) and not self._reader.has_checked_all:
            reconcile_and_erase(self._reader)
        return self.reader

    def reader_of(self, hit: Hit) -> Reader:
        """Return the sessions of the clone that a hit came from."""
        return self.reader

    def repo_names(self) -> dict[str, str]:
        """Return what rows call each clone, by its path. Where only one is searched, they name none."""
        return {}

    def root_around(self, path: Path) -> Path:
        """Return the folder from which sessions would name this file."""
        return self.location.folder

    def find(self, query: str, limit: int, filters: Filters = NO_FILTERS) -> list[Hit]:
        """Return the best hits. Facts and pitfalls that match closely come first, and other facts last."""
        past.check_length(query)
        return self._surely(lambda: self._find(query, limit, filters))

    def newest(self, limit: int, filters: Filters, kind: str | None) -> list[Hit]:
        return self._surely(lambda: past.newest(self.reader, limit, filters, kind))

    def _find(self, query: str, limit: int, filters: Filters) -> list[Hit]:
        only_sessions = filters.branch or filters.file or filters.author
        curated = [] if only_sessions else curation.find(self.location, query)
        curated = [hit for hit in curated if hit.when >= (filters.since or 0) and self._still_stands(hit)]
        found = self._past(query, limit, filters, has_facts=bool(curated))
        first = [hit for hit in curated if hit.score >= _CLOSE_MATCH]
        if self._reader and not only_sessions:
            first += [hit for hit in pitfalls.find(self._reader, query) if hit.when >= (filters.since or 0)]
        first = first[: (limit + 1) // 2]
        hits = [*first, *found, *(hit for hit in curated if hit not in first)][:limit]
        return sorted(hits, key=lambda hit: hit.superseded)

    def _still_stands(self, fact: Hit) -> bool:
        """Tell whether the session that a fact was learned from has no hand edit waiting."""
        return not (fact.entry.key and isinstance(self._reader, Writer)) or self._reader.may_quote(fact.entry)

    def _past(self, query: str, limit: int, filters: Filters, has_facts: bool) -> list[Hit]:
        # Before `init`, `reader` raises and says what to do, unless curated memory is enough to go on.
        enough = has_facts or (not self.location.workspace and curation.facts(self.location))
        return past.find(self.reader, query, limit, filters) if self._reader or not enough else []

    def expand(self, wanted: str) -> Expanded:
        return self._surely(lambda: self._expand(wanted))

    def _expand(self, wanted: str) -> Expanded:
        if pitfalls.is_id(wanted):
            pitfall = pitfalls.resolve(self.reader, wanted)
            return Expanded(pitfalls.as_hit(pitfall), "\n".join(pitfalls.lines_of(pitfall)))
        if not curation.is_id(wanted):
            return past.expand(self.reader, wanted)
        hit = curation.as_hit(self.location, curation.resolve(self.location, wanted))
        self._still_stands(hit)  # if not, `_surely` asks again
        return Expanded(hit, hit.summary)

    def text_of(self, hit: Hit) -> str:
        is_whole = hit.entry.kind in (curation.KIND, pitfalls.KIND)
        return hit.summary if is_whole else self._surely(lambda: past.text_of(self.reader_of(hit), hit))

    def holds_all(self, hit: Hit, query: str) -> bool:
        text = self.text_of(hit._replace(anchor=""))
        return set(terms(query)) <= set(terms(text))

    def _curated_file(self, path: str) -> MemoryFile | None:
        for scope in scopes_of(self.location).values():
            for file in (scope.file(), *scope.candidate_files()):
                if path in (f"{scope.name}/{file.name}", str(file.path)) and file.readable:
                    return file
        return None

    def ids_in(self, path: str) -> dict[int, str]:
        """Return a curated file's ids by line, from 1. If redaction joins lines, they would mislead: none."""
        if not (file := self._curated_file(path)):
            return {}
        text = hide_private_lines(files.read_or_empty(file.path))
        if sanitize(text).count("\n") != text.count("\n"):
            return {}
        held = {fact.id for fact in curation.facts(self.location)}
        return {fact.lines[0] + 1: fact.id for fact in file.facts if fact.id in held}

    def lines_of(self, path: str) -> list[str]:
        """Return the memory file that a row names, without secrets and private text. Any other is refused."""
        from gitmem.stores.bank.reading import shown_lines  # which recall does without

        if self._reader:
            self.checked_reader()
        if file := self._curated_file(path):
            text = sanitize(files.read_or_empty(file.path), private=hide_private_lines)
            return text.removesuffix("\n").split("\n")
        name = path.removeprefix(f"{BANK}/")
        if self._reader:
            # A session's file may be in another worktree, or a teammate's.
            if entry := self._reader.with_index(lambda index: index.session_at(name)):
                return past.text_of(self._reader, past.as_hit(entry)).splitlines()
            workspace = self._reader.workspace
            if not name.startswith(f"{COPIES}/") and name in files.markdown_stamps(workspace.worktree.bank):
                return shown_lines(workspace, name)
        raise GitmemError(f"{path[:200]!r} is not a memory file; give the source of a row, or its id")
