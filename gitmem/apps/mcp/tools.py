"""The MCP tools. The docstring of each `memory_` method is the description that the model reads."""

from pathlib import Path
from typing import Literal

from gitmem.adapters.clients.interface import hook_call_of
from gitmem.adapters.clients.table import CLIENTS, calling_folder, calling_session
from gitmem.adapters.git.discovery import find_location
from gitmem.base import skipped
from gitmem.base.errors import GitmemError, UnknownIdError, UsageError
from gitmem.base.sanitize import sanitize
from gitmem.base.settings import MEMORY_USE
from gitmem.base.workspace import Location
from gitmem.features.capture.chat_switches import variables_for_tool
from gitmem.features.forget.facts import forget_fact
from gitmem.features.provenance import branch, branch_report, why
from gitmem.features.recall import reading, rows
from gitmem.features.recall.all_repos import AllRepos
from gitmem.features.recall.memory import Memory
from gitmem.features.remember import curation, team_file

MAX_ROWS, ROW_WIDTH = 30, 320
MAX_LINES, MAX_CHARS = 400, 40_000


def _location() -> Location:
    """Find the location anew for each call, because the user may change a setting while the server runs."""
    variables = variables_for_tool(map(hook_call_of, CLIENTS), calling_session())
    return find_location(calling_folder(), variables)


def _memory(all_repos: bool = False) -> Memory:
    if not (location := _location()).settings[MEMORY_USE]:
        raise GitmemError("the user has switched memory off (memory_use)")
    return AllRepos(location) if all_repos else Memory(location, quick=True)


class Tools:
    def __init__(self) -> None:
        self._returned: set[str] = set()

    def memory_search(self, query: str, limit: int = 8, all_repos: bool = False) -> str:
        """Search pinned and learned facts, notes and earlier chats. A row is `id · age · text · source`.

        all_repos adds the chats of the user's other repositories, and puts `repo:` before each source.
        """
        memory = _memory(all_repos)
        hits = memory.find(query, min(max(limit, 1), MAX_ROWS))
        self._returned.update(hit.id for hit in hits)
        names = memory.repo_names()
        found = [rows.row(hit, ROW_WIDTH, names.get(hit.repo, "")) for hit in hits]
        return "\n".join(
            [*(found or ["No matches. Try other words."]), *(skipped.take() if all_repos else ())]
        )

    def memory_get(self, path: str, start_line: int = 1, end_line: int | None = None) -> str:
        """Read memory by a row's id or source, such as project/MEMORY.md, global/MEMORY.md or notes/x.md."""
        memory, is_file = _memory(all_repos=True), path.lower().endswith(".md") or "/" in path
        if is_file:
            lines = memory.lines_of(path)
        else:
            hit, text = memory.expand(path)
            lines = [str(line) for line in reading.lines_of(hit, text)]
            lines[:0] = [f"From another repository: {hit.repo}"] if hit.repo else []
            self._returned.add(hit.id)
        if not 0 < start_line <= max(len(lines), 1) or (end_line is not None and end_line < start_line):
            raise UsageError(f"that is no range of lines; {path} has {len(lines)}")
        ids = memory.ids_in(path)
        shown: list[str] = []
        room, last = MAX_CHARS, min(end_line or len(lines), len(lines))
        for number in range(start_line, last + 1):
            if room < 0 or len(shown) == MAX_LINES:
                shown.append(f"(cut: go on with start_line={number})")
                break
            shown.append(f"{number}\t{lines[number - 1][:MAX_CHARS]}")
            room -= len(shown[-1])
            if number in ids:
                shown[-1] += f"  (id {ids[number]})"
                self._returned.add(ids[number])
        return "\n".join(shown) or "(empty)"

    def memory_why(self, target: str) -> str:
        """Name the chats behind FILE:LINE, FILE, a commit or A..B, with the request and the decision."""
        reader = _memory().checked_reader()
        if ends := branch.range_of(reader, target, Path.cwd()):
            return "\n".join(branch_report.as_markdown(branch.explain(reader, ends)))
        return "\n".join(why.describe(why.why(reader, target, Path.cwd())))

    def memory_add(
        self, text: str, scope: Literal["project", "global"] | None = None, team: bool = False
    ) -> str:
        """Pin a fact for later chats. Only when the user's current request asks you to remember it.

        Set `team` only if they ask to share it: it is then written to AGENTS.md or CLAUDE.md instead.
        """
        location = _location()
        if team:
            return "\n".join(team_file.remember(location, scope or "project", text, lambda _: None))
        fact = curation.remember(location, scope or curation.default_scope(location), text)
        return f"Pinned {fact.id} in {fact.scope} memory: {sanitize(fact.text)}"

    def memory_delete(self, id: str) -> str:
        """Erase one entry by the `mem.` id that memory_search or memory_get returned.

        Only when the user's current request asks you to forget or update it.
        """
        location = _location()
        location.settings.require_writing()
        if not curation.is_id(id):
            raise UsageError(
                "only `mem.` entries can be deleted; for a session, the user runs git mem forget"
            )
        if id not in self._returned:
            raise UnknownIdError(f"neither memory_search nor memory_get has returned {id!r}; search first")
        return "\n".join(forget_fact(location, curation.resolve(location, id)))
