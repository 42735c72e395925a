"""Copilot CLI's session events, as gitmem's. A subagent's are in the same file, with its id."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from gitmem.adapters.clients.claude_shaped import object_at
from gitmem.adapters.clients.copilot.hooks import CopilotHookCall, split_exit_code
from gitmem.adapters.clients.events import (
    Event,
    Origin,
    Remark,
    Reply,
    Request,
    ToolCall,
    api_error,
    interruption,
)
from gitmem.adapters.clients.jsonl import Record
from gitmem.adapters.clients.tool_events import UNKNOWN_OUTCOME, CallReader, call_of, outcome_of, results_of
from gitmem.adapters.clients.typed_prompts import turn_id
from gitmem.base.text import parse_time

_PLAN_FILE = r"[/\\]session-state[/\\][^/\\]+[/\\]plan\.md$"
_STOPS = {"abort": interruption, "session.error": api_error}
_REFUSALS = ("denied", "rejected")


class CopilotReader(CallReader):
    SHARED_FOLDERS = True

    @staticmethod
    def folders(roots: list[Path]) -> list[Path]:
        """Return the transcripts themselves: a chat's folder also holds files that its agent made."""
        chats = Path(CopilotHookCall.user_folder(), "session-state")
        return [*chats.glob("*/events.jsonl"), *chats.glob("*.jsonl")]

    @cached_property
    def _place(self) -> Record:
        """The chat's folder and branch, as last seen."""
        return object_at(self.header["data"], "context").copy()

    def is_own_format(self) -> bool:
        return self.header.get("type") == "session.start" and isinstance(self.header.get("data"), dict)

    def origin(self, records: Iterable[Record]) -> Origin | None:
        return Origin(str(self.header["data"]["sessionId"]), str(self._place.get("cwd", "")))

    def is_bookkeeping(self, record: Record) -> bool:
        kind = record["type"].partition(".")[0]
        return kind in ("session", "system", "hook", "model", "skill") or record["data"].get(
            "isUserRequested"
        )

    def events(self, record: Record) -> Iterator[Event]:
        kind, data, when = record["type"], record["data"], parse_time(record.get("timestamp"))
        name, is_own = str(record["id"]), not (record.get("agentId") or data.get("parentToolCallId"))
        if kind == "tool.execution_start":
            folder = str(self._place.get("cwd", ""))
            yield self.began(
                call_of(str(data["toolCallId"]), data["toolName"], data.get("arguments"), when, folder)
            )
        elif kind == "tool.execution_complete" and (call := self.unanswered.pop(data["toolCallId"], None)):
            yield from self._result(call, data, when)
        elif not is_own:
            return
        elif kind == "user.message" and not data.get("source"):  # or else a skill or the client wrote it
            yield from self._user(name, record)
        elif kind == "assistant.message" and data["content"].strip():
            yield Reply(data["content"], final=not data.get("toolRequests"))
        elif kind == "session.task_complete" and data.get("summary"):
            yield Reply(str(data["summary"]), final=True)
        elif kind in _STOPS:
            yield _STOPS[kind](name)
        elif kind in ("session.resume", "session.context_changed"):
            self._place.update(object_at(data, "context") or data.items())
        elif kind == "session.title_changed":
            self.title = str(data["title"])

    def _user(self, name: str, record: Record) -> Iterator[Event]:
        data, stamp = record["data"], str(record.get("timestamp"))
        text = data["content"].strip() or ("[attachment]" if data.get("attachments") else "")
        if text and data.get("delivery") == "steering":
            yield Remark(name, "also", text)
        elif text:
            self.unanswered.clear()
            prompt_id = turn_id(str(self.header["data"]["sessionId"]), stamp, text)
            # Only a reading from the start knows whether the branch is still the header's.
            branch = "" if self.position.offset else str(self._place.get("branch") or "")
            yield Request(name, prompt_id, parse_time(stamp), text, str(self._place.get("cwd", "")), branch)

    def _result(self, call: ToolCall, data: Record, when: float | None) -> Iterator[Event]:
        result = data.get("result") or {}
        # `content` also has what hooks added.
        said = str(result.get("detailedContent") or result.get("content") or "")
        if not data["success"]:
            outcome = "denied" if (data.get("error") or {}).get("code") in _REFUSALS else "failed"
        elif call.command:
            said, code = split_exit_code(said)
            outcome = outcome_of((data.get("shellExecution") or {}).get("exitCode", code), UNKNOWN_OUTCOME)
        else:
            outcome = "ok"
        for event in results_of(call, when, outcome, said, diff=said):
            yield event
            if not isinstance(event, ToolCall) and event.change and re.search(_PLAN_FILE, event.call.path):
                yield Remark(f"{event.call.id}/plan", "plan", "\n".join(event.change.added))
        if call.tool == "ask_user" and (answer := re.match(r"(?s)User (?:responded|selected): (.*)", said)):
            yield Remark(f"{call.id}/answer", "answer", f"{call.input.get('question', '')} → {answer[1]}")
