"""Gemini CLI's chat records, as events. A record is written again, under its id, whenever it changes."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from gitmem.adapters.clients.events import Event, Origin, Remark, Reply, Request, ToolCall, ToolResult
from gitmem.adapters.clients.gemini.hooks import turn_id, typed
from gitmem.adapters.clients.jsonl import JsonlReader, Record
from gitmem.adapters.git.patches import read_patch
from gitmem.base import files
from gitmem.base.text import parse_time

_OUTCOMES = {"success": "ok", "error": "failed", "cancelled": "interrupted"}
_WRITTEN_BY_THE_CLIENT = r"<session_context>|System: |Please continue\.$"
_USERS_COMMAND = r"(?s)I ran the following shell command:\n```sh\n(.*?)\n```"
_STEERING = r"(?s)User (?:steering update|hints):\n<user_input>(.*?)</user_input>"


def config_folder() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()) / ".gemini"


def _project_of(chats: Path) -> str:
    """Return the folder in which the chats of a `chats` folder began. No record names it."""
    return files.read_or_empty(chats.parent / ".project_root").strip()


def _text_of(content: str | list[Record]) -> str:
    if isinstance(content, str):
        return content
    return "".join(part.get("text", "") for part in content)


def _result(call: ToolCall, details: Record) -> ToolResult:
    outcome, shown = _OUTCOMES[details["status"]], details.get("resultDisplay")
    answers = [part["functionResponse"] for part in details.get("result") or () if "functionResponse" in part]
    said = "".join(str(answer["response"].get("output", "")) for answer in answers)
    # A command that fails still has the status "success".
    if call.command and (code := re.search(r"\nExit Code: (-?\d+)\n(?:.*\n?){0,4}\Z", f"{said[-1000:]}\n")):
        outcome = f"exit {code[1]}"
    diff = shown.get("fileDiff") if isinstance(shown, dict) and outcome == "ok" and call.path else None
    output = shown if isinstance(shown, str) else said.partition("Output: ")[2].partition("\nExit Code: ")[0]
    change = read_patch(call.path, diff) if diff else None
    return ToolResult(call, parse_time(details.get("timestamp")), outcome != "ok", outcome, output, change)


class GeminiReader(JsonlReader):
    replied = ""  # the id of the last record that gave a reply

    @cached_property
    def folder(self) -> str:
        return _project_of(self.transcript.parent)

    @cached_property
    def _header(self) -> Record:
        return self.record_at(0)

    @staticmethod
    def folders(roots: list[Path]) -> list[Path]:
        projects = config_folder() / "tmp"
        chats = filter(Path.is_dir, (projects / name / "chats" for name in files.names_in(projects)))
        return [path for path in chats if any(map(Path(_project_of(path)).is_relative_to, roots))]

    def is_own_format(self) -> bool:
        return "sessionId" in self._header and "projectHash" in self._header

    def origin(self, records: Iterable[Record]) -> Origin | None:
        is_subagent = self._header.get("kind") == "subagent"
        return None if is_subagent else Origin(str(self._header["sessionId"]), self.folder)

    @cached_property
    def _copies(self) -> set[str]:
        """Return the ids of messages that the client wrote again, under new ids, to shorten its history.

        It then removes the old ones. A new message has a `$set` after it, and a copy has none.
        """
        copies: set[str] = set()
        run: list[str] = []
        for record in (line.record or {} for line in self.lines(self.position.offset)):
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
            prompt_id = turn_id(str(self._header.get("sessionId", "")), stamp, text)
            yield Request(name, prompt_id, parse_time(stamp), request, self.folder, branch="")

    def _model(self, record: Record) -> Iterator[Event]:
        calls, when = record.get("toolCalls") or (), parse_time(record.get("timestamp"))
        # What the model said is one string; a list of parts is the client's own filling.
        if record["id"] != self.replied and isinstance(text := record["content"], str) and text.strip():
            self.replied = record["id"]
            yield Reply(text, final=not calls)
        for details in calls:
            tool, arguments = str(details["name"]), details.get("args") or {}
            path = "" if tool.startswith("mcp_") else str(arguments.get("file_path") or "")
            command = str(arguments.get("command", "")) if tool == "run_shell_command" else ""
            call = ToolCall(str(details["id"]), tool, arguments, when, self.folder, path, command)
            yield call
            if details.get("status") in _OUTCOMES:
                yield _result(call, details)
