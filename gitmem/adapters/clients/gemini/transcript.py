"""Gemini CLI's chat records, as events. A record is written again, under its id, whenever it changes."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cache, cached_property
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from gitmem.adapters.clients.claude_shaped import without_blocks
from gitmem.adapters.clients.events import (
    Event,
    Origin,
    Remark,
    Reply,
    Request,
    Rewind,
    Subagent,
    ToolCall,
    ToolResult,
    api_error,
    interruption,
)
from gitmem.adapters.clients.gemini import prompts
from gitmem.adapters.clients.gemini.folders import config_folder
from gitmem.adapters.clients.gemini.hooks import typed
from gitmem.adapters.clients.jsonl import JsonlReader, Record, open_bytes
from gitmem.adapters.clients.typed_prompts import turn_id
from gitmem.adapters.git.patches import read_patch
from gitmem.base import files
from gitmem.base.text import parse_time

_OUTCOMES = {"success": "ok", "error": "failed", "cancelled": "interrupted"}
_DOCUMENT_LIMIT = 256 * 1024 * 1024
_HASHED_DEPTH = 3  # how far below a root to look for the folder that a hash stands for
_PLAN_FILE = r"/\.gemini/tmp/.+/plans/"


@cache
def _folders_by_hash(root: Path) -> dict[str, str]:
    from hashlib import sha256

    found = {}
    for folder, below, _ in os.walk(root):
        found[sha256(os.fsencode(folder)).hexdigest()] = folder
        may_descend = len(Path(folder).parts) - len(root.parts) < _HASHED_DEPTH
        below[:] = [name for name in below if may_descend and name[0] != "." and name != "node_modules"]
    return found


def _project_of(chats: Path, roots: Sequence[Path]) -> str:
    """Return the folder in which the chats of a `chats` folder began. Older versions keep only its hash."""
    named, name = files.read_or_empty(chats.parent / ".project_root").strip(), chats.parent.name
    if named or not re.fullmatch("[0-9a-f]{64}", name):
        return named
    return next(filter(None, (_folders_by_hash(root).get(name) for root in roots)), "")


def _as_lines(transcript: Path) -> bytes | None:
    """Return an older version's chat, which is one JSON document, as a header line and a line per message."""
    with open_bytes(transcript) as stream:
        start = stream.read(2000)
        if not re.match(rb'[^{]{0,20}\{[^{}]*"messages":\s*\[', start):
            return None
        document = start + stream.read(_DOCUMENT_LIMIT)
        if stream.read(1):
            raise OSError(f"it is one JSON document of over {_DOCUMENT_LIMIT >> 20} MB")
    try:
        header = json.loads(document.decode("utf-8-sig", "replace"))
        messages = header.pop("messages")
        return "".join(json.dumps(record) + "\n" for record in (header, *messages)).encode()
    except (ValueError, RecursionError, KeyError, TypeError):
        return None


def _output(details: Record) -> str:
    parts = prompts.parts_of(details.get("result") or [])
    answers = [part["functionResponse"] for part in parts if "functionResponse" in part]
    said = "".join(str(answer["response"].get("output", "")) for answer in answers)
    return without_blocks("hook_context", said).rstrip()  # which follows the exit code


def _result(call: ToolCall, details: Record) -> ToolResult:
    outcome, shown = _OUTCOMES[details["status"]], details.get("resultDisplay")
    said = _output(details)
    # A command that fails still has the status "success".
    if call.command and (code := re.search(r"\nExit Code: (-?\d+)\n(?:.*\n?){0,4}\Z", f"{said[-1000:]}\n")):
        outcome = outcome if code[1] == "0" else f"exit {code[1]}"
    diff = shown.get("fileDiff") if isinstance(shown, dict) and outcome == "ok" and call.path else None
    output = shown if isinstance(shown, str) else said.partition("Output: ")[2].partition("\nExit Code: ")[0]
    change = read_patch(call.path, diff) if diff else None
    return ToolResult(call, parse_time(details.get("timestamp")), outcome != "ok", outcome, output, change)


class GeminiReader(JsonlReader):
    SUFFIXES = (".jsonl", ".json")

    replied = ""  # the id of the last record that gave a reply
    answering = False  # the last prompt has no final reply yet

    @cached_property
    def folder(self) -> str:
        return _project_of(self.transcript.parent, self.roots)

    @cached_property
    def _document(self) -> bytes | None:
        return _as_lines(self.transcript)

    def open(self) -> AbstractContextManager[BinaryIO]:
        return BytesIO(self._document) if self._document else super().open()

    def is_settled(self) -> bool:
        # The client changes a document's messages in place, and an error belongs to a turn with no reply.
        return not self._document and (self.is_subagent() or not self.answering)

    @staticmethod
    def folders(roots: list[Path]) -> list[Path]:
        projects = config_folder() / "tmp"
        chats = filter(Path.is_dir, (projects / name / "chats" for name in files.names_in(projects)))
        return [path for path in chats if any(map(Path(_project_of(path, roots)).is_relative_to, roots))]

    def is_own_format(self) -> bool:
        return "sessionId" in self.header and "projectHash" in self.header

    def is_subagent(self) -> bool:
        return self.header.get("kind") == "subagent"

    def is_bookkeeping(self, record: Record) -> bool:
        if record.get("type") == "user":  # its text is either a prompt or known to be none
            return bool(prompts.text_of(record["content"]))
        if isinstance(snapshot := record.get("$set", {}).get("messages"), list):
            return all(map(self.is_bookkeeping, snapshot))
        return record.get("type") in ("info", "warning", "error") or "$set" in record or "$patch" in record

    def origin(self, records: Iterable[Record]) -> Origin | None:
        return Origin(str(self.header["sessionId"]), self.folder)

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
        kind = record.get("type")
        if not kind and isinstance(summary := record.get("$set", record).get("summary"), str):
            self.title = summary
        if "$rewindTo" in record:
            yield Rewind(to=str(record["$rewindTo"]))
        elif kind == "gemini" and str(record["id"]) not in self._copies:
            yield from self._model(record)
        elif self.is_subagent():
            return  # its prompts are another agent's words
        elif kind == "user" and str(record["id"]) not in self._copies:
            yield from self._user(record)
        elif self.answering and kind == "error":
            yield api_error(str(record["id"]))
        elif self.answering and kind == "info" and record["content"] == "Request cancelled.":
            yield interruption(str(record["id"]))

    def _user(self, record: Record) -> Iterator[Event]:
        name, stamp = str(record["id"]), str(record.get("timestamp"))
        if steering := prompts.steering(record["content"]):
            yield Remark(name, "also", steering)
        elif prompt := prompts.prompt_in(record):
            # The turn is named after the message as it was sent, which is what a hook sees.
            sent, when = typed(prompts.text_of(record["content"])), parse_time(stamp)
            prompt_id = turn_id(str(self.header.get("sessionId", "")), stamp, sent)
            keyed = prompt if prompt.startswith("!") else sent
            self.answering = True
            # Only under `-p` does the client put the start hook's text in front of the prompt.
            headless = prompts.text_of(record["content"]).startswith("<hook_context>")
            yield Request(name, prompt_id, when, prompt, self.folder, "", keyed_text=keyed, headless=headless)

    def _model(self, record: Record) -> Iterator[Event]:
        calls, when = record.get("toolCalls") or (), parse_time(record.get("timestamp"))
        # What the model said is one string; a list of parts is the client's own filling.
        said = record["content"] if isinstance(record["content"], str) else ""
        self.answering = bool(calls) or not said.strip()
        if record["id"] != self.replied and said.strip() and not self.is_subagent():
            self.replied = record["id"]
            yield Reply(said, final=not calls)
        for place, details in enumerate(calls):
            tool, arguments = str(details["name"]), details.get("args") or {}
            named = arguments.get("file_path") or arguments.get("absolute_path") or ""
            path = "" if tool.startswith("mcp_") else str(named)
            command = str(arguments.get("command", "")) if tool == "run_shell_command" else ""
            name = str(details.get("id") or f"{record['id']}/{place}")
            call = ToolCall(name, tool, arguments, when, self.folder, path, command)
            yield call
            if details.get("status") in _OUTCOMES:
                yield _result(call, details)
                yield from self._besides_result(call, details)

    def _besides_result(self, call: ToolCall, details: Record) -> Iterator[Event]:
        if answer := prompts.answer_in(call.tool, call.input, _output(details)):
            yield Remark(f"{call.id}/answer", "answer", answer)
        if call.tool == "write_file" and re.search(_PLAN_FILE, call.path):
            yield Remark(f"{call.id}/plan", "plan", str(call.input["content"]))
        agent, chat = str(details.get("agentId") or ""), str(self.header.get("sessionId"))
        if re.fullmatch(r"[\w-]+/[\w-]+", f"{chat}/{agent}"):
            chats = self.transcript.parents[1] if self.is_subagent() else self.transcript.parent
            yield Subagent(str(chats / chat / f"{agent}.jsonl"))
