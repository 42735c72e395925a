"""Cursor's agent transcripts, as events.

Their records have no ids and no results, so each is named by its place, and a file is always read whole.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from functools import cached_property
from pathlib import Path

from gitmem.adapters.clients.claude_shaped import object_at, objects_in, text_in
from gitmem.adapters.clients.common_tools import as_arguments, command_of
from gitmem.adapters.clients.cursor import outcomes
from gitmem.adapters.clients.cursor.folders import project_named
from gitmem.adapters.clients.cursor.hooks import CursorHookCall
from gitmem.adapters.clients.events import Event, Origin, Remark, Reply, Request, Subagent
from gitmem.adapters.clients.jsonl import JsonlReader, Record
from gitmem.adapters.clients.tool_events import UNKNOWN_OUTCOME, call_of, results_of
from gitmem.adapters.clients.typed_prompts import turn_id
from gitmem.base.files import names_in
from gitmem.base.text import checksum

_CHATS = "agent-transcripts"
_TIME = r"<timestamp>\w+, (\w{3})\w* (\d+, \d+, \d+:\d+)\s([AP]M) \(UTC(?:([+-])(\d+)(?::(\d+))?)?\)"
_STOPS = {"error": ("API error", True), "aborted": ("interrupted by the user", False)}
_HIDDEN_THOUGHT = r"(?m)^\[REDACTED\]$"


def _time_in(text: str) -> float | None:
    if found := re.search(_TIME, text):
        month, rest, half, sign, hours, minutes = found.groups("0")
        offset = timedelta(hours=int(hours[:2]), minutes=int(minutes[:2])) * (-1 if sign == "-" else 1)
        with suppress(ValueError):
            local = datetime.strptime(f"{month} {rest} {half}", "%b %d, %Y, %I:%M %p")
            return local.replace(tzinfo=timezone(offset)).timestamp()
    return None


def _calls_in(record: Record) -> list[Record]:
    blocks = objects_in(object_at(record, "message").get("content"))
    return [block for block in blocks if block.get("type") == "tool_use"]


class CursorReader(JsonlReader):
    place = 0  # of the record that is being read
    prompts = 0
    when: float | None = None  # of the latest prompt, to the minute

    @staticmethod
    def folders(roots: list[Path]) -> list[Path]:
        projects = Path(CursorHookCall.user_folder(), "projects")
        own = (name for name in names_in(projects) if any(project_named(name, str(root)) for root in roots))
        return [folder for name in own if (folder := projects / name / _CHATS).is_dir()]

    @cached_property
    def _folder(self) -> str:
        name = next((each.parent.name for each in self.transcript.parents if each.name == _CHATS), "")
        return next(filter(None, (project_named(name, str(root)) for root in self.roots)), "")

    @cached_property
    def _outcomes(self) -> Iterator[outcomes.Outcome | None]:
        calls = (call for line in self.lines() for call in _calls_in(line.record or {}))
        commands = (command_of(str(call.get("name")), as_arguments(call.get("input"))) for call in calls)
        return iter(outcomes.of_calls(self.transcript.stem, list(filter(None, commands))))

    def is_own_format(self) -> bool:
        return {"role", "message"} <= self.header.keys() and "uuid" not in self.header

    def is_subagent(self) -> bool:
        return self.transcript.parent.name == "subagents"

    def is_settled(self) -> bool:
        return False

    def origin(self, records: Iterable[Record]) -> Origin | None:
        return Origin(self.transcript.stem, self._folder)

    def is_bookkeeping(self, record: Record) -> bool:
        return record.get("type") == "turn_ended"

    def events(self, record: Record) -> Iterator[Event]:
        self.place += 1
        name, role = f"{self.transcript.stem}.{self.place}", record.get("role")
        if role == "assistant":
            yield from self._assistant(name, record)
        elif self.is_subagent():
            return  # its prompts are another agent's words
        elif role == "user":
            yield from self._user(text_in(record["message"]["content"]))
        elif record.get("type") == "turn_ended" and record["status"] in _STOPS:
            yield Remark(name, "stopped", *_STOPS[record["status"]])

    def _user(self, sent: str) -> Iterator[Event]:
        # Around the query are attached files, rules and the like. A message with only those is the client's.
        before, has_query, query = sent.partition("<user_query>")
        text = (query.rpartition("</user_query>")[0] or query).strip() if has_query else sent.strip()
        if text and (has_query or not text.startswith("<")):
            self.prompts, self.when, session = self.prompts + 1, _time_in(before), self.transcript.stem
            name = f"{session}.{self.prompts}"
            keys = (f"{name}/{checksum(text)}",)
            yield Request(name, turn_id(session, "", text), self.when, text, self._folder, "", keys=keys)

    def _assistant(self, name: str, record: Record) -> Iterator[Event]:
        calls, said = _calls_in(record), re.sub(_HIDDEN_THOUGHT, "", text_in(record["message"]["content"]))
        if said.strip() and not self.is_subagent():
            yield Reply(said.strip(), final=not calls)
        for place, block in enumerate(calls):
            tool, given = str(block.get("name")), as_arguments(block.get("input"))
            if tool == "CallMcpTool":
                tool = f"{given.get('server')}-{given.get('toolName')}"
            call = call_of(f"{name}.{place}", tool, given, self.when, self._folder)
            if not call.command:
                yield call
                yield from results_of(call, self.when, "ok")
            elif ran := next(self._outcomes, None):
                yield (call := call._replace(when=ran.start))
                yield from results_of(call, ran.end, ran.outcome)
            else:
                yield call
                yield from results_of(call._replace(when=None), self.when, UNKNOWN_OUTCOME)
            if tool == "CreatePlan" and given.get("plan"):
                yield Remark(f"{call.id}/plan", "plan", str(given["plan"]))
            if tool in ("Task", "Subagent"):
                yield Subagent(str(self.transcript.parent / "subagents"))
