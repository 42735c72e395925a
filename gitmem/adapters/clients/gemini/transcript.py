"""Gemini CLI's chat records, as events. A record is written again, under its id, whenever it changes."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from gitmem.adapters.clients import jsonl
from gitmem.adapters.clients.diffs import change_in
from gitmem.adapters.clients.events import Call, Event, Remark, Reply, Request, Result
from gitmem.adapters.clients.gemini.home import config_folder, project_of
from gitmem.adapters.clients.gemini.hooks import turn_id, typed
from gitmem.adapters.clients.interface import Origin, Reader, Record
from gitmem.base import files
from gitmem.base.text import parse_time

_OUTCOMES = {"success": "ok", "error": "failed", "cancelled": "interrupted"}
_WRITTEN_BY_THE_CLIENT = r"<session_context>|System: |Please continue\.$"
_USERS_COMMAND = r"(?s)I ran the following shell command:\n```sh\n(.*?)\n```"
_STEERING = r"(?s)User (?:steering update|hints):\n<user_input>(.*?)</user_input>"


def _text_of(content: str | list[Record]) -> str:
    if isinstance(content, str):
        return content
    return "".join(part.get("text", "") for part in content)


def _result(call: Call, details: Record) -> Result:
    outcome, shown = _OUTCOMES[details["status"]], details.get("resultDisplay")
    responses = [
        part["functionResponse"]["response"]
        for part in details.get("result") or ()
        if "functionResponse" in part
    ]
    said = "".join(str(response.get("output", "")) for response in responses)
    # A command that fails still has the status "success".
    if call.command and (code := re.search(r"\nExit Code: (-?\d+)\n(?:.*\n?){0,4}\Z", f"{said[-1000:]}\n")):
        outcome = f"exit {code[1]}"
    diff = shown.get("fileDiff") if isinstance(shown, dict) and outcome == "ok" and call.path else None
    output = shown if isinstance(shown, str) else said.partition("Output: ")[2].partition("\nExit Code: ")[0]
    change = change_in(call.path, diff) if diff else None
    return Result(call, parse_time(details.get("timestamp")), outcome != "ok", outcome, output, change)


class GeminiReader(Reader):
    def __init__(self, transcript: Path, start: int = 0) -> None:
        super().__init__(transcript, start)
        self.folder = project_of(transcript.parent)
        with transcript.open("rb") as stream:
            named = re.search(rb'"sessionId":\s*"([\w-]+)"', stream.readline(4096))
        self.session = named[1].decode() if named else ""
        self.replied = ""

    @staticmethod
    def folders(roots: list[Path]) -> list[Path]:
        projects = config_folder() / "tmp"
        chats = (projects / name / "chats" for name in files.names_in(projects))
        return [
            path for path in chats if path.is_dir() and any(map(Path(project_of(path)).is_relative_to, roots))
        ]

    @staticmethod
    def opens_with(record: Record) -> bool:
        return "sessionId" in record and "projectHash" in record

    def origin(self, records: Iterable[Record]) -> Origin | None:
        header = next(iter(records))
        return (
            None if header.get("kind") == "subagent" else Origin(str(header["sessionId"]), self.folder, False)
        )

    @property
    def settled(self) -> bool:
        return True

    @cached_property
    def _copies(self) -> set[str]:
        """To shorten its history, the client writes what it keeps under new ids, then removes the old ones.

        A new message has a `$set` after it, and a copy has none.
        """
        copies: set[str] = set()
        run: list[str] = []
        with self.transcript.open("rb") as stream:
            stream.seek(self.start)
            for record in (line.record or {} for line in jsonl.read_lines(stream)):
                if isinstance(record.get("content"), list):
                    run.append(str(record.get("id")))
                    continue
                if isinstance(patch := record.get("$patch"), dict) and patch.get("removeIds"):
                    copies.update(run)
                run = []
        return copies

    def events(self, record: Record) -> Iterator[Event]:
        if record.get("type") in ("user", "gemini") and str(record["id"]) not in self._copies:
            yield from self._user(record) if record["type"] == "user" else self._model(record)

    def _user(self, record: Record) -> Iterator[Event]:
        name, stamp = str(record["id"]), str(record.get("timestamp"))
        text = typed(_text_of(record["content"]))
        if steering := re.match(_STEERING, text):
            yield Remark(name, "also", steering[1].strip())
        elif text and not re.match(_WRITTEN_BY_THE_CLIENT, text):
            command = re.match(_USERS_COMMAND, text)
            request = f"!{command[1]}" if command else text
            yield Request(
                name, turn_id(self.session, stamp, text), parse_time(stamp), request, self.folder, ""
            )

    def _model(self, record: Record) -> Iterator[Event]:
        calls = record.get("toolCalls") or ()
        # What the model said is one string; a list of parts is the client's own filling.
        if record["id"] != self.replied and isinstance(text := record["content"], str) and text.strip():
            self.replied = record["id"]
            yield Reply(text, final=not calls)
        for details in calls:
            tool, arguments = str(details["name"]), details.get("args") or {}
            path = "" if tool.startswith("mcp_") else str(arguments.get("file_path") or "")
            command = str(arguments.get("command", "")) if tool == "run_shell_command" else ""
            call = Call(
                str(details["id"]), tool, parse_time(record.get("timestamp")), self.folder, path, command
            )
            yield call
            if details.get("status") in _OUTCOMES:
                yield _result(call, details)


READER = GeminiReader
