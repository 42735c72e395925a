"""Cursor's agent transcripts, as events.

Their records have no ids and no results, so each is named by its place in its turn. The client writes a file
anew now and then, with other marks between the messages, so it is always read whole.
"""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from functools import cached_property
from pathlib import Path

from gitmem.adapters.clients.claude_shaped import object_at, objects_in, text_in
from gitmem.adapters.clients.common_tools import as_arguments, command_of, path_of, workdir_of
from gitmem.adapters.clients.cursor import outcomes
from gitmem.adapters.clients.cursor.folders import projects_named
from gitmem.adapters.clients.cursor.hooks import CursorHookCall, typed
from gitmem.adapters.clients.events import (
    Event,
    Origin,
    Remark,
    Reply,
    Request,
    Subagent,
    api_error,
    interruption,
)
from gitmem.adapters.clients.jsonl import JsonlReader, Record
from gitmem.adapters.clients.tool_events import UNKNOWN_OUTCOME, call_of, results_of
from gitmem.adapters.clients.typed_prompts import turn_id
from gitmem.base.files import names_in
from gitmem.base.text import checksum

_CHATS = "agent-transcripts"
_TIME = r"<timestamp>\w+, (\w{3})\w* (\d+, \d+, \d+:\d+)\s([AP]M) \(UTC(?:([+-])(\d+)(?::(\d+))?)?\)"
_STOPS = {"error": api_error, "aborted": interruption}
_MARKS = ("metadata", "turn_ended")  # the kinds of record that are no messages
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
    prompts = 0
    steps = 0  # the agent's messages since the latest prompt
    when: float | None = None  # of the latest prompt, to the minute

    @staticmethod
    def folders(roots: list[Path]) -> list[Path]:
        projects = Path(CursorHookCall.user_folder(), "projects")
        own = (name for name in names_in(projects) if any(projects_named(name, str(root)) for root in roots))
        return [folder for name in own if (folder := projects / name / _CHATS).is_dir()]

    @cached_property
    def _folder(self) -> str:
        """The chat's project. Of several with its slug, it is the one that the agent worked in most."""
        name = next((each.parent.name for each in self.transcript.parents if each.name == _CHATS), "")
        if not name:
            return ""
        # A folder above the roots may be closed to the user.
        found = {each for top in ("/", *self.roots) for each in projects_named(name, str(top))}
        if len(found) < 2:
            return "".join(found)
        uses: Counter[str] = Counter()
        for tool, given in self._calls():
            path = f"{path_of(tool, given) or workdir_of(given)}/"
            if around := [each for each in found if path.startswith(f"{each}/")]:
                uses[max(around, key=len)] += 1
        outermost = os.path.commonpath(list(found))
        return max(uses, key=uses.__getitem__, default=outermost if outermost in found else "")

    def _calls(self) -> Iterator[tuple[str, Record]]:
        blocks = (block for line in self.lines() for block in _calls_in(line.record or {}))
        return ((str(block.get("name")), as_arguments(block.get("input"))) for block in blocks)

    @cached_property
    def _outcomes(self) -> Iterator[outcomes.Outcome | None]:
        commands = (command_of(tool, given) for tool, given in self._calls())
        return iter(outcomes.of_calls(self.transcript.stem, list(filter(None, commands))))

    def is_own_format(self) -> bool:
        has_overview = "overview" in object_at(self.header, "metadata")
        is_message = {"role", "message"} <= self.header.keys() and "uuid" not in self.header
        return is_message or has_overview or self.header.get("type") == "turn_ended"

    def is_subagent(self) -> bool:
        return self.transcript.parent.name == "subagents"

    def is_settled(self) -> bool:
        return False

    def origin(self, records: Iterable[Record]) -> Origin | None:
        return Origin(self.transcript.stem, self._folder)

    def is_bookkeeping(self, record: Record) -> bool:
        return record.get("type") in _MARKS

    def events(self, record: Record) -> Iterator[Event]:
        name, role = f"{self.transcript.stem}.{self.prompts}.{self.steps}", record.get("role")
        if role == "assistant":
            self.steps += 1
            yield from self._assistant(name, record)
        elif self.is_subagent():
            return  # its prompts are another agent's words
        elif role == "user":
            yield from self._user(text_in(record["message"]["content"]))
        elif record.get("type") == "turn_ended" and record["status"] in _STOPS:
            yield _STOPS[record["status"]](f"{name}/end")

    def _user(self, sent: str) -> Iterator[Event]:
        if text := typed(sent):
            self.prompts, self.steps, session = self.prompts + 1, 0, self.transcript.stem
            self.when = _time_in(sent.partition("<user_query>")[0])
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
