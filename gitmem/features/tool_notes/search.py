"""Looking for clues about a tool call.

This runs at most tool calls, and mostly finds nothing. So it starts no git, and imports only what it needs.
"""

import os
import sqlite3

from gitmem.adapters.clients.interface import HookCall
from gitmem.adapters.clients.tool_uses import CommandRun, FileEdit, FileRead
from gitmem.base import finishing, layout
from gitmem.base.fast_start import TYPE_CHECKING
from gitmem.base.folders import Folders, guess_folders, start_of_file
from gitmem.features.tool_notes.clues import Clue, ErrorClue, Kind
from gitmem.stores.index import database
from gitmem.stores.sessions.ids import session_key

if TYPE_CHECKING:
    from collections.abc import Iterator

MOST_REASONS = 3  # in one chat
WITHHELD = "withheld"  # in the record of what a chat was given, this ends a clue that it was not
_COMMAND_CHARS, _OUTPUT_CHARS = 1000, 20_000  # that are read; of an output, at each end


def record_name(call: HookCall) -> str:
    """Return the name of the record of what an agent was given. A subagent has its own."""
    return session_key(f"{call.session}.{call.subagent}" if call.subagent else call.session)


def _open(path: str, version: int) -> sqlite3.Connection | None:
    """Open a cache, unless it is missing or of another version. `base/cache.py` is too slow to load."""
    if not os.path.exists(path):
        return None
    db = sqlite3.connect(path, timeout=0.05, isolation_level=None)
    if db.execute("PRAGMA user_version").fetchone()[0] == version:
        return db
    db.close()
    return None


def _about_error(index: sqlite3.Connection, call: HookCall, run: CommandRun) -> "Iterator[Clue]":
    from gitmem.base.shell import steps

    tried = steps(" ".join(run.command[:_COMMAND_CHARS].split()))  # on one line, as a session lists it
    select = "SELECT 1 FROM failures WHERE program = ? AND fix != ''"
    if not any(index.execute(select, (database.storable(step.words[0]),)).fetchone() for step in tried):
        return
    if "|" not in run.command and not call.has_failed():
        return
    from gitmem.base.text import printable
    from gitmem.stores.index.actions.errors import KEY_LINE_CHARS, key_line
    from gitmem.stores.index.actions.failures import Failure, hidden_error
    from gitmem.stores.index.actions.pitfalls import way_past

    output = printable(run.output[:_OUTPUT_CHARS] + run.output[_OUTPUT_CHARS:][-_OUTPUT_CHARS:])
    hidden = hidden_error(run.command, output)
    error = hidden
    if not (hidden or run.seems_ok):
        error = key_line(output) or " ".join(output.split())[:KEY_LINE_CHARS]
    if not (failure := Failure.of(tried, error)):
        return
    pitfall = way_past(index, failure.id, but_not_in=session_key(call.session))
    if pitfall and not failure.is_mended_by_reading(pitfall.example.fix) and (hidden or call.has_failed()):
        yield ErrorClue(pitfall)


def _reasons_in(given: str) -> int:
    rows = given.split(f"> {Kind.REASON}: ")[1:]
    return sum(not row.partition("\n")[0].endswith(WITHHELD) for row in rows)


def _about_file(
    index: sqlite3.Connection, call: HookCall, use: FileRead | FileEdit, clone: Folders, given: str
) -> list[Clue]:
    if not use.path.isprintable():
        return []
    file = os.path.realpath(os.path.join(call.folder or clone.root, use.path))
    # The agent may be working in another worktree of the clone.
    there = guess_folders(os.path.dirname(file))
    if not there or there.state != clone.state or (isinstance(use, FileRead) and not os.path.isfile(file)):
        return []
    from gitmem.features.tool_notes.file_clues import FilePast
    from gitmem.stores.links import glance

    chat, links = session_key(call.session), _open(os.path.join(clone.state, layout.LINKS), glance.VERSION)
    try:
        past = FilePast(index, links, there, database.storable(os.path.relpath(file, there.root)), chat)
        if not past.has_other_authors:
            return []
        if isinstance(use, FileRead):
            return list(past.at_read(use, wants_reasons=_reasons_in(given) < MOST_REASONS))
        told = "" if call.subagent else start_of_file(os.path.join(clone.state, layout.TOLD, chat))
        return list(past.at_edit(use, told))
    finally:
        if links:
            links.close()


def clues(index: sqlite3.Connection, call: HookCall, clone: Folders, given: str) -> list[Clue]:
    """Return the clues that are news to an agent whose record has the text `given`."""
    found: dict[str, Clue] = {}
    for use in call.tool_uses():
        for clue in (
            _about_error(index, call, use)
            if isinstance(use, CommandRun)
            else _about_file(index, call, use, clone, given)
        ):
            if f"> {clue.said_by}" not in given:
                found.setdefault(clue.said_by, clue)
    return list(found.values())


def has_clues(call: HookCall, folder: str) -> bool:
    if not (call.tool_uses() and (clone := guess_folders(os.path.realpath(folder)))):
        return False
    finishing.wait(clone.state, finishing.HOOK_SECONDS)
    if not (index := _open(os.path.join(clone.state, layout.INDEX), database.VERSION)):
        return False
    try:
        given = start_of_file(os.path.join(clone.state, layout.GIVEN_SESSIONS, record_name(call)))
        return bool(clues(index, call, clone, given))
    finally:
        index.close()
