"""What other chats wrote while a turn ran, which must not count as that turn's shell edits."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from gitmem.adapters.clients.events import Subagent, ToolCall, ToolResult
from gitmem.adapters.clients.interface import TranscriptReader
from gitmem.adapters.clients.table import reader_for
from gitmem.base import files
from gitmem.base.errors import DamagedError, GitmemError
from gitmem.base.records import Chat
from gitmem.base.text import checksum
from gitmem.base.workspace import Workspace, Worktree
from gitmem.features.capture.cleaning import RepositoryPaths
from gitmem.features.capture.line_counts import Hashes, counted
from gitmem.features.capture.shell_runs import Run
from gitmem.features.capture.shown_writes import spelled_out
from gitmem.stores.links.fingerprints import Line
from gitmem.stores.links.work import TurnWork, lines_of, work_of
from gitmem.stores.sessions.chats import OpenChats
from gitmem.stores.sessions.session import FileLines, Session
from gitmem.stores.sessions.store import Store

_MOST_UNREAD_BYTES = 8 * 1024 * 1024
_STILL_RUNNING = float("inf")


class Theirs(NamedTuple):
    """The part of other chats in one file."""

    added: Hashes
    removed: Hashes
    runs: list[Run]  # which may have written further lines, and do not say which


def _results(reader: TranscriptReader, cursors: dict[str, Any], depth: int = 0) -> Iterator[ToolResult]:
    """Yield what the tools did after the cursor, subagents' too. A call that is running has no end."""
    running: dict[str, ToolCall] = {}
    for read in reader.turns() if 0 < reader.unread_bytes() <= _MOST_UNREAD_BYTES else ():
        running.clear()
        for event in read.events:
            if isinstance(event, ToolCall):
                running[event.id] = event
            elif isinstance(event, ToolResult):
                running.pop(event.call.id, None)
                yield event
            elif isinstance(event, Subagent) and not depth and Path(event.transcript).is_file():
                cursor = cursors.get(event.transcript, ())
                yield from _results(type(reader)(Path(event.transcript), cursor, reader.session), cursors, 1)
    yield from (ToolResult(call, _STILL_RUNNING, False, "", "") for call in running.values())


class OtherChats:
    """A recorded turn's lines are in its ledger. A turn that goes on is read from its transcript."""

    def __init__(self, workspace: Workspace, places: RepositoryPaths, own_key: str) -> None:
        self._workspace, self._places, self._own_key = workspace, places, own_key
        self._sessions: dict[str, Session | None] = {}
        self._turns: dict[str, list[TurnWork]] = {}
        self._unread: dict[str, list[ToolResult]] = {}
        self._runs: dict[int, Run] = {}

    def _session(self, key: str) -> Session | None:
        if key not in self._sessions:
            self._sessions[key] = None
            with suppress(DamagedError):
                self._sessions[key] = Store(self._workspace).load(key)
        return self._sessions[key]

    @cached_property
    def _chats(self) -> list[Chat]:
        chats = (opened.chat for opened in OpenChats(self._workspace).all() if opened.unread)
        return [chat for chat in chats if chat.id != self._own_key]

    def _unrecorded(self, since: float) -> Iterator[ToolResult]:
        for chat in self._chats:
            key, transcript = chat.id, chat.transcript
            if key not in self._unread and (stamp := files.stamp(transcript)):
                # A database takes its changes in a log beside it.
                if files.modified_at(files.stamp(f"{transcript}-wal") or stamp) < since:
                    continue
                cursors = session.ledger["cursors"] if (session := self._session(key)) else {}
                self._unread[key] = []
                with suppress(OSError, GitmemError):  # that chat's own hook reports it
                    reader = reader_for(chat, cursors.get(transcript, ()))
                    self._unread[key] = list(_results(reader, cursors))
            yield from (result for result in self._unread.get(key, ()) if (result.when or 0) > since)

    def _recorded(self, keys: Iterable[str], path: str) -> Iterator[FileLines]:
        for session in filter(None, map(self._session, keys)):
            entries = session.ledger["turns"].values()
            yield from filter(None, (entry["files"].get(checksum(path)) for entry in entries))

    def part_in(self, worktree: Worktree, path: str, since: float, editors: Iterable[str]) -> Theirs:
        """Return what they did to a file since a moment. `editors` are sessions that have edited it."""
        added, removed, runs = Hashes(), Hashes(), list[Run]()
        for lines in self._recorded({*editors} - {self._own_key}, path):
            if lines["last"] > since:
                plus, minus = (Counter(side.hashes) for side in lines_of(lines))
                added, removed = added + plus, removed + minus
        for result in self._unrecorded(since):
            call = result.call
            if result.change and self._is_file(call, worktree, path):
                added, removed = (
                    added + counted(result.change.added),
                    removed + counted(result.change.removed),
                )
            elif call.command and self._places.worktree_of(call.folder) == worktree:
                spelled = spelled_out([run := self._run(result)], path)
                added += counted(spelled.lines)
                runs += [] if spelled.is_all else [run]
        return Theirs(added, removed, runs)

    def _run(self, result: ToolResult) -> Run:
        """Return the call as a run, so that its script is read once for all files."""
        return self._runs.setdefault(id(result), Run(result))

    def _is_file(self, call: ToolCall, worktree: Worktree, path: str) -> bool:
        if self._places.name(call.path, call.folder) != (path, True):
            return False
        return self._places.worktree_of(str(Path(call.folder, call.path))) == worktree

    def lines_written(self, keys: Sequence[str], path: str) -> dict[int, Line]:
        """Return the fingerprints of what these sessions added to a file, by each line's hash."""
        for key in set(keys) - self._turns.keys():
            session = self._session(key)
            self._turns[key] = list(work_of(session).turns.values()) if session else []
        turns = (turn for key in keys for turn in self._turns[key])
        in_file = filter(None, (turn.files.get(checksum(path)) for turn in turns))
        return {line.hash: line for lines in in_file for line in lines_of(lines)[0].listed()}
