"""Qwen Code's chat records, as events. They have Claude Code's frame and Gemini CLI's parts."""

import glob
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from gitmem.adapters.clients.branches import Branches
from gitmem.adapters.clients.claude.folders import slug
from gitmem.adapters.clients.events import Event, Origin, Remark, Reply, Request, Rewind, Subagent, ToolCall
from gitmem.adapters.clients.gemini.prompts import text_of
from gitmem.adapters.clients.jsonl import Record
from gitmem.adapters.clients.qwen.hooks import QwenHookCall, output_in, typed
from gitmem.adapters.clients.tool_events import CallReader, call_of, outcome_of, results_of
from gitmem.adapters.clients.typed_prompts import turn_id
from gitmem.base.files import names_in
from gitmem.base.text import parse_time

_OUTCOMES = {"error": "failed", "cancelled": "interrupted"}
_ALL_TURNS = 10**9


class QwenReader(CallReader):
    command = ""  # one that the user typed, and that the next prompt is the text of

    @staticmethod
    def folders(roots: list[Path]) -> list[Path]:
        projects, slugs = Path(QwenHookCall.user_folder(), "projects"), tuple(map(slug, roots))
        chats = (projects / name / "chats" for name in names_in(projects) if name.startswith(slugs))
        return list(filter(Path.is_dir, chats))

    @cached_property
    def _branches(self) -> Branches:
        return Branches(self)

    def is_settled(self) -> bool:
        return super().is_settled() and not self.command

    def is_own_format(self) -> bool:
        message = self.header.get("message")
        has_parts = isinstance(message, dict) and "parts" in message
        return "sessionId" in self.header and (has_parts or "systemPayload" in self.header)

    def is_subagent(self) -> bool:
        return self.transcript.parent.parent.name == "subagents"

    def origin(self, records: Iterable[Record]) -> Origin | None:
        return Origin(str(self.header["sessionId"]), str(self.header["cwd"]), "forkedFrom" in self.header)

    def is_bookkeeping(self, record: Record) -> bool:
        return bool(record["type"] == "system")

    def events(self, record: Record) -> Iterator[Event]:
        kind, when = record["type"], parse_time(record.get("timestamp"))
        if kind == "assistant":
            yield from self._assistant(record, when)
        elif kind == "tool_result":
            for answer in (
                part["functionResponse"] for part in record["message"]["parts"] if "functionResponse" in part
            ):
                if call := self.unanswered.pop(answer["id"], None):
                    yield from self._result(call, answer["response"], record, when)
        elif self.is_subagent():
            return  # its prompts are another agent's words
        elif kind == "user" and record.get("provenance", "real_user") == "real_user":
            yield from self._user(record, when)
        elif (
            record.get("subtype") == "slash_command" and record["systemPayload"].get("phase") == "invocation"
        ):
            called = record["systemPayload"]
            self.command = str(called["rawCommand"]) if called.get("sentToModel") else ""
        elif record.get("subtype") == "custom_title":
            self.title = str(record["systemPayload"]["customTitle"])
            self.title_is_users = record["systemPayload"].get("titleSource") != "auto"
        elif record.get("subtype") == "rewind" and not record["parentUuid"]:
            yield Rewind(last=_ALL_TURNS)  # any other shows in the next prompt's parent
        self._branches.add(record)

    def _user(self, record: Record, when: float | None) -> Iterator[Event]:
        name, shown = str(record["uuid"]), (record.get("systemPayload") or {}).get("displayText") or ""
        if record.get("subtype") == "mid_turn_user_message":
            yield Remark(name, "also", shown)
        elif not record.get("subtype"):
            text = typed(text_of(record["message"]["parts"]), self.command or shown) or "[attachment]"
            self.command = ""
            self.unanswered.clear()
            if rewind := self._branches.begin_turn(name, record):
                yield rewind
            prompt_id = turn_id(str(record["sessionId"]), str(record.get("timestamp")), text)
            yield Request(name, prompt_id, when, text, str(record["cwd"]), str(record.get("gitBranch") or ""))

    def _assistant(self, record: Record, when: float | None) -> Iterator[Event]:
        parts = record["message"]["parts"]
        calls = [part["functionCall"] for part in parts if "functionCall" in part]
        if (said := text_of(parts)).strip() and not self.is_subagent():
            yield Reply(said, final=not calls)
        for each in calls:
            call = call_of(str(each["id"]), each["name"], each.get("args"), when, str(record.get("cwd", "")))
            yield self.began(call)
            if call.tool == "exit_plan_mode" and call.input.get("plan"):
                yield Remark(f"{call.id}/plan", "plan", str(call.input["plan"]))

    def _result(
        self, call: ToolCall, response: Record, record: Record, when: float | None
    ) -> Iterator[Event]:
        details = record.get("toolCallResult") or {}
        shown = details["resultDisplay"] if isinstance(details.get("resultDisplay"), dict) else {}
        outcome = _OUTCOMES.get(str(details.get("status")), "failed" if "error" in response else "ok")
        # The response also has what hooks added.
        output = shown.get("output") or output_in(str(response.get("output") or response.get("error") or ""))
        outcome = outcome_of(shown.get("exitCode"), outcome)
        yield from results_of(call, when, outcome, str(output), shown.get("fileDiff"))
        if call.tool == "ask_user_question" and outcome == "ok":
            answers = str(response["output"]).partition("answers:")[2].strip()
            yield from [Remark(f"{call.id}/answer", "answer", answers)] if answers else []
        if shown.get("type") == "task_execution" and not self.is_subagent():
            folder = self.transcript.parent.parent / "subagents" / self.transcript.stem
            yield from map(Subagent, glob.glob(f"{glob.escape(str(folder))}/*{glob.escape(call.id)}.jsonl"))
