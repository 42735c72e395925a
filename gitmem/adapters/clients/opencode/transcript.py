"""One chat in OpenCode's database, as events. Messages change in place, so the last turn is read again."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gitmem.adapters.clients.claude_shaped import object_at, text_in
from gitmem.adapters.clients.events import (
    Event,
    Origin,
    Remark,
    Reply,
    Request,
    TurnEvents,
    api_error,
    interruption,
)
from gitmem.adapters.clients.interface import TranscriptReader
from gitmem.adapters.clients.jsonl import ODD_RECORD, SQLITE_MAGIC
from gitmem.adapters.clients.opencode import database
from gitmem.adapters.clients.opencode.database import Database, Message, Record, StoredChat
from gitmem.adapters.clients.opencode.hooks import typed
from gitmem.adapters.clients.tool_events import call_of, outcome_of, results_of

_DEEPEST_SUBAGENT = 5
_WITHOUT_CONVERSATION = (
    *("synthetic", "system", "idle", "compaction", "shell", "skill"),
    *("agent-switched", "model-switched", "location-switched"),
)
_USERS_COMMAND = {"type": "text", "text": "The following tool was executed by the user", "synthetic": True}


class _Position(NamedTuple):
    """What a cursor holds: times, in milliseconds."""

    last_turn: int = 0
    last_change: int = 0


def _seconds(times: Record, *names: str) -> float | None:
    return next((times[name] / 1000 for name in names if isinstance(times.get(name), int | float)), None)


def _prompt_in(message: Message) -> str:
    parts = message.data["content"]
    if text := typed([part for part in parts if part.get("type") == "text"]):
        return text
    commands = (
        f"/{part.get('command') or part.get('agent')}" for part in parts if part.get("type") == "subtask"
    )
    has_file = message.data.get("files") or any(part.get("type") == "file" for part in parts)
    return next(commands, "[attachment]" if has_file else "")


def _without_users_commands(messages: Iterable[Message]) -> Iterator[Message]:
    """Version 1 stores a `!command` as a stock prompt, and then as a tool call of the agent's."""
    follows_mark = False
    for message in messages:
        is_mark = message.kind == "user" and message.data["content"] == [_USERS_COMMAND]
        if not (is_mark or (follows_mark and message.kind == "assistant")):
            yield message
        follows_mark = is_mark


def _tool(part: Record, folder: str) -> Iterator[Event]:
    state = part["state"]
    details, times = state.get("metadata") or {}, state.get("time") or part.get("time") or {}
    if not isinstance(state.get("input"), dict) or state["status"] in ("pending", "streaming"):
        return  # its arguments are still coming
    name, tool = part.get("callID") or part["id"], part.get("tool") or part["name"]
    yield (
        call := call_of(str(name), tool, state["input"], _seconds(times, "start", "ran", "created"), folder)
    )
    if state["status"] not in ("completed", "error"):
        return
    outcome = (
        "ok" if state["status"] == "completed" else "interrupted" if details.get("interrupted") else "failed"
    )
    # A hook's note is in `state["output"]`, or in a further block of the content.
    output = str(details.get("output") or text_in((state.get("content") or [])[:1]))
    diff = details.get("diff") or next((each.get("patch") for each in details.get("files") or ()), None)
    ended = _seconds(times, "end", "completed")
    yield from results_of(call, ended, outcome_of(details.get("exit"), outcome), output, diff)
    for place, inner in enumerate(details.get("toolCalls") or ()):  # version 2 calls MCP tools from a script
        yield (own := call_of(f"{name}/{place}", inner["tool"], inner.get("input"), call.when, folder))
        yield from results_of(own, ended, "failed" if inner.get("status") == "error" else "ok")
    if tool == "question" and details.get("answers"):
        pairs = zip(call.input["questions"], details["answers"], strict=False)
        said = "; ".join(f"{asked['question']} → {', '.join(chosen)}" for asked, chosen in pairs)
        yield Remark(f"{name}/answer", "answer", said)


class OpencodeReader(TranscriptReader):
    SUFFIXES = (".db",)
    SHARED_FOLDERS = True

    @staticmethod
    def folders(roots: list[Path]) -> list[Path]:
        """Return the databases themselves."""
        return list(map(Path, database.paths()))

    def is_own_format(self) -> bool:
        with self.transcript.open("rb") as stream:
            return stream.read(len(SQLITE_MAGIC)) == SQLITE_MAGIC

    def chats(self, roots: Sequence[Path] = ()) -> list[Origin]:
        with database.opened(str(self.transcript)) as db:
            return [Origin(chat.id, chat.folder) for chat in db.chats() if not chat.parent]

    def unread_bytes(self) -> int:
        with database.opened(str(self.transcript)) as db:
            chat = db.chat(self.session)
            return int(bool(chat and db.last_change(chat) != _Position(*self.cursor).last_change))

    def private_messages(self) -> Iterator[str]:
        with database.opened(str(self.transcript)) as db:
            for chat in db.chats(self.session):
                marked = (each for each in db.messages(chat, holding="<private>") if each.kind == "user")
                yield from (_prompt_in(each) for each in marked if each.created < self._start(chat))

    def _start(self, chat: StoredChat) -> int:
        """Return the time to read from. Messages older than their chat are a fork's copies of another's."""
        return max(_Position(*self.cursor).last_turn, chat.created)

    def turns(self) -> Iterator[TurnEvents]:
        current, is_settled = TurnEvents("", "", None, []), True
        with database.opened(str(self.transcript)) as db:
            if not (chat := db.chat(self.session)):
                yield current  # the user has deleted the chat
                return
            reached = _Position(self._start(chat), db.last_change(chat))
            # A fork's title is that of a chat which may have been private.
            if chat.title and not (chat.title.startswith("New session - ") or db.is_fork(chat)):
                self.title = chat.title
            for message in _without_users_commands(db.messages(chat, reached.last_turn)):
                self.has_content |= message.kind not in _WITHOUT_CONVERSATION
                for event in self._events_in(db, chat, message):
                    if isinstance(event, Request):
                        yield current
                        current = TurnEvents(event.key, event.prompt_id, event, [])
                        self.found_turn = True
                        if is_settled:
                            reached = reached._replace(last_turn=message.created)
                    else:
                        current.events.append(event)
                # A prompt that is typed in mid-turn comes after a message that will still change.
                is_settled &= message.kind != "assistant" or "completed" in object_at(message.data, "time")
        yield current
        self.cursor = reached

    def _events_in(self, db: Database, chat: StoredChat, message: Message, depth: int = 0) -> list[Event]:
        with suppress(*ODD_RECORD):
            if message.kind == "assistant":
                return list(self._assistant(db, chat, message, depth))
            if message.kind == "user" and not depth and (text := _prompt_in(message)):
                when = message.created / 1000
                return [
                    Request(message.id, message.id, when, text, chat.folder, "", keys=(f"{message.id}/0",))
                ]
            return []
        self.broken_lines += 1
        return []

    def _assistant(self, db: Database, chat: StoredChat, message: Message, depth: int) -> Iterator[Event]:
        parts, error = message.data["content"], message.data.get("error")
        tools = [part for part in parts if part.get("type") == "tool"]
        said = text_in([part for part in parts if part.get("type") == "text" and not part.get("synthetic")])
        # The text of a message that is not complete may still grow.
        if said.strip() and not depth and (tools or error or "completed" in message.data["time"]):
            yield Reply(said, final=not tools)
        for part in tools:
            yield from _tool(part, chat.folder)
            details = part["state"].get("metadata") or {}
            child = db.chat(str(details.get("sessionId") or details.get("sessionID")))
            if child and child.parent == chat.id and depth < _DEEPEST_SUBAGENT:
                # A later call may take the same subagent up again.
                for each in db.messages(child, message.created):
                    yield from self._events_in(db, child, each, depth + 1)
        if error and not depth:
            is_abort = "abort" in str(error.get("name") or error.get("type")).lower()
            yield interruption(message.id) if is_abort else api_error(message.id)
