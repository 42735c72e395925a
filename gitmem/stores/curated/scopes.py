"""The two scopes of curated memory, global and project, and every change to their files."""

import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from gitmem.base import files, layout
from gitmem.base.errors import BusyError, GitmemError
from gitmem.base.paths import data_home
from gitmem.base.workspace import Location
from gitmem.stores.curated import project_folders
from gitmem.stores.curated.facts import CANDIDATE, LEARNED, PINNED, Fact
from gitmem.stores.curated.memory_file import LAST_GOOD, NAME, TEMPLATE, MemoryFile

GLOBAL, PROJECT = "global", "project"
FORMAT = "1"
CANDIDATES = "candidates"
_TOMBSTONES = ".forgotten"
_EXCHANGED = ".exchanged-v1"


class Tombstone(NamedTuple):
    when: float
    words: str  # the forgotten fact's fingerprint, or nothing for a reset


def root() -> Path:
    return data_home() / layout.MEMORIES


def scopes_of(location: Location) -> dict[str, "Scope"]:
    if (version := files.read_or_empty(root() / "version").strip()) not in ("", FORMAT):
        raise GitmemError(f"{root()} has format {version[:20]!r}, not {FORMAT}; upgrade gitmem")
    return {
        PROJECT: Scope(PROJECT, project_folders.of(location), location.settings.may_write),
        GLOBAL: Scope(GLOBAL, root(), location.settings.may_write),
    }


class Scope:
    def __init__(self, name: str, folder: Path, may_write: bool = False) -> None:
        self.name, self.folder, self.path = name, folder, folder / NAME
        self.may_write = may_write

    def file(self, name: str = NAME) -> MemoryFile:
        return MemoryFile(self.name, self.folder, name, self.may_write)

    def candidate_files(self) -> list[MemoryFile]:
        names = files.names_in(self.folder / CANDIDATES)
        return [self.file(f"{CANDIDATES}/{name}") for name in names if name.endswith(".md")]

    def candidates(self) -> list[Fact]:
        """Return the learned facts that wait for consolidation, oldest first."""
        found = [fact for file in self.candidate_files() for fact in file.facts]
        return sorted(found, key=lambda fact: fact.source.when if fact.source else 0)

    def facts(self) -> list[Fact]:
        """Return the facts in force. Candidates count at once, as if they were already consolidated."""
        return _merged([*(self.file().facts if self.path.exists() else []), *self.candidates()])

    @contextmanager
    def changing(self) -> Iterator[None]:
        with files.locked(self.folder / ".lock"):
            if project_folders.is_forwarded(self.folder):
                raise BusyError("this project's facts have just been merged with another clone's; try again")
            if not (root() / "version").exists():
                files.write_atomic(root() / "version", f"{FORMAT}\n")
            yield

    def create(self) -> None:
        with self.changing():
            if not self.path.exists():
                files.write_atomic(self.path, TEMPLATE)

    def pin(self, text: str) -> Fact:
        fact = Fact(self.name, PINNED, text, file=NAME)
        with self.changing():
            file = self.file()
            if not any(other.id == fact.id and other.section == PINNED for other in file.facts):
                file.rewrite(adding=[fact])
        return fact

    def propose(self, candidate: Fact) -> None:
        """Add a candidate to its session's file. The caller must be inside `changing`."""
        assert candidate.source
        self.file(f"{CANDIDATES}/{candidate.source.session}.md").rewrite(adding=[candidate])

    def remove(self, unwanted: Callable[[Fact], bool]) -> None:
        if self.folder.is_dir():
            with self.changing():
                for file in (*self.candidate_files(), self.file()):
                    if found := list(filter(unwanted, file.facts)):
                        file.rewrite(without=found)

    def consolidate(self) -> None:
        """Move the candidates into Learned. Run again after a kill, it finishes the move."""
        if not self.candidate_files():
            return
        with self.changing():
            file, pending = self.file(), [each for each in self.candidate_files() if not each.problems]
            if file.problems:
                return
            kept = _merged([*file.facts, *self.candidates()])
            file.rewrite(
                without=[fact for fact in file.facts if fact.section == LEARNED and fact not in kept],
                adding=[f._replace(section=LEARNED, replaces=()) for f in kept if f.section == CANDIDATE],
            )
            for each in pending:
                each.path.unlink(missing_ok=True)
            files.write_atomic(self.folder / ".consolidated", "")

    def absorb(self, other: "Scope") -> None:
        """Take in another scope's text, candidates and tombstones. Doing so twice adds nothing."""
        with self.changing():
            pairs = [(self.file(file.name), file) for file in (other.file(), *other.candidate_files())]
            if problems := [problem for pair in pairs for file in pair for problem in file.problems]:
                raise GitmemError(problems[0])
            if other.path.is_symlink():
                raise GitmemError(f"{other.path} is a link; replace it by a copy of its file")
            for own, file in pairs:
                own.absorb(file)
            for name in (_TOMBSTONES, _EXCHANGED):
                known = files.read_or_empty(self.folder / name).splitlines(keepends=True)
                theirs = files.read_or_empty(other.folder / name).splitlines(keepends=True)
                if added := [line for line in theirs if line not in known]:
                    files.append(self.folder / name, "".join(added))

    def exchanged(self) -> set[str]:
        """Return the ids of the facts that were held here at an export or import."""
        return set(files.read_or_empty(self.folder / _EXCHANGED).split())

    def note_exchanged(self, ids: Iterable[str]) -> None:
        if new := set(ids) - self.exchanged():
            with self.changing():
                files.append(self.folder / _EXCHANGED, "".join(f"{name}\n" for name in sorted(new)))

    @property
    def last_consolidation(self) -> float | None:
        mark = self.folder / ".consolidated"
        return mark.stat().st_mtime if mark.exists() else None

    def add_tombstone(self, fingerprint: str, when: float | None = None) -> None:
        """Stop a fact from being learned again from what was said so far. An empty fingerprint stops all."""
        with self.changing():
            files.append(self.folder / _TOMBSTONES, f"{when or time.time()} {fingerprint}\n")

    def tombstones(self) -> list[Tombstone]:
        rows = re.findall(r"(?m)^(\d+\.\d+) (.*)\n", files.read_or_empty(self.folder / _TOMBSTONES))
        return [Tombstone(float(added), fingerprint) for added, fingerprint in rows]

    def tombstones_since(self, when: float) -> list[str]:
        return [each.words for each in self.tombstones() if each.when >= when]

    def reset(self) -> None:
        self.add_tombstone("")
        with self.changing():
            for file in self.candidate_files():
                file.path.unlink(missing_ok=True)
            files.write_atomic(self.path.resolve(), TEMPLATE)
            (self.folder / LAST_GOOD).unlink(missing_ok=True)


def _merged(facts: list[Fact]) -> list[Fact]:
    """Return each fact once, without those that a later one replaces. Nothing replaces a pinned fact."""
    kept = {fact.id: fact for fact in facts if fact.section == PINNED}
    pinned = set(kept)
    for fact in facts:
        if fact.section != PINNED:
            for name in set(fact.replaces) - pinned:
                kept.pop(name, None)
            kept.setdefault(fact.id, fact)
    return list(kept.values())
