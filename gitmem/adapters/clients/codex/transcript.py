"""Codex CLI's rollout records, as events.

A rollout holds the model's raw input and output, and reports of what happened. The reports are completed
*items* in a thread that a current Codex began, *events* such as `user_message` in an older one, even after
it is resumed, and absent in the oldest. Raw records count only for what no report tells.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from gitmem.adapters.clients.codex import prompts, rollouts, tools
from gitmem.adapters.clients.codex.hooks import typed
from gitmem.adapters.clients.codex.raw_calls import RawCalls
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
    TurnEvents,
    Wakeup,
    api_error,
    interruption,
    key_of,
)
from gitmem.adapters.clients.jsonl import JsonlReader, Record
from gitmem.base.text import checksum, parse_time

_ORDERED_ID = r"[0-9a-f]{8}-[0-9a-f]{4}-7"  # a UUID of version 7 starts with its time
_REPLY_TAG = r"</?(?:proposed_plan|oai-mem-citation)>"
_BOOKKEEPING = ("session_meta", "turn_context", "world_state", "compacted", "error", "warning")


def _seconds(milliseconds: object) -> float | None:
    return milliseconds / 1000 if isinstance(milliseconds, int) and 0 < milliseconds < 2**43 else None


def _unwrapped(record: Record) -> tuple[str, Record]:
    """Return a record's kind and its content. The earliest rollouts hold raw records with no wrapper."""
    if "payload" not in record:
        is_header = record.keys() >= {"id", "timestamp", "instructions"} and "type" not in record
        return "session_meta" if is_header else "response_item", record
    payload = record["payload"] or {}
    return str(payload["type"] if record["type"] == "event_msg" else record["type"]), payload


class CodexReader(JsonlReader):
    SUFFIXES = (".jsonl", ".jsonl.zst")
    VERSION = 1
    SHARED_FOLDERS = True

    folder = branch = ""
    turn = ""  # Codex's id of the running turn, which earlier versions do not give
    running = False
    opened = False  # the running turn has begun a turn of gitmem's, or joined one
    called: float | None = None  # when the model last asked for a tool
    prompt_count = 0
    command = ""  # a /goal or /review that the next turn carries out, with no message
    reviewing = False  # the client writes the prompts of a review
    unreported = ""  # the user's words in a raw record, until a report repeats them
    last_report = ("", "")  # the form and text of the user's last message
    form = ""  # how that message was told: "item", "event" or "raw"
    reports_replies = False
    last_reply = ""
    inherited = False  # a subagent's file starts with a copy of its parent's turns

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.raw_calls = RawCalls()
        self._subagents: dict[str, list[Path]] = {}

    @staticmethod
    def folders(roots: list[Path]) -> list[Path]:
        return rollouts.all_folders()

    @cached_property
    def _meta(self) -> Record:
        first = self.record_at(0)
        meta = first.get("payload") if first.get("type") == "session_meta" else None
        if "payload" not in first and _unwrapped(first)[0] == "session_meta":
            return first
        return meta if isinstance(meta, dict) else {}

    def is_own_format(self) -> bool:
        return bool(self._meta)

    def is_subagent(self) -> bool:
        source = self._meta.get("source")
        return isinstance(source, dict) and not source.keys().isdisjoint(("subagent", "internal"))

    def origin(self, records: Iterable[Record]) -> Origin | None:
        named = (self._folder_in(_unwrapped(record)[1]) for record in records)
        folder = next(filter(None, named), "")
        return Origin(str(self._meta["id"]), folder, copied=bool(self._meta.get("forked_from_id")))

    @staticmethod
    def _folder_in(payload: Record) -> str:
        text = prompts.text_of(payload["content"]) if payload.get("role") == "user" else ""
        if text.startswith("<environment_context>"):
            named = re.search(r"(?:<cwd>|Current working directory: )([^<\n]+)", text)
            return named[1] if named else ""
        return str(payload.get("cwd") or "")

    def is_bookkeeping(self, record: Record) -> bool:
        kind, payload = _unwrapped(record)
        if kind == "response_item" and payload.get("role") == "user":
            return bool(prompts.text_of(payload["content"]))
        return kind in _BOOKKEEPING or payload.get("role") in ("developer", "system")

    def is_settled(self) -> bool:
        """Only a turn's first records name its folder and tell its prompt from a later remark."""
        return not (self.running or self.command or self.unreported)

    def turns(self) -> Iterator[TurnEvents]:
        self.title = rollouts.name_of(str(self._meta.get("id")), self.transcript)
        return super().turns()

    def events(self, record: Record) -> Iterator[Event]:
        if not self.is_subagent():
            yield from self._events(record)
        else:
            work = [
                event for event in self._events(record) if isinstance(event, ToolCall | ToolResult | Subagent)
            ]
            own_from = self._meta.get("subagent_history_start_ordinal") or 0
            if not self.inherited and (record.get("ordinal") or own_from) >= own_from:
                yield from work

    def _events(self, record: Record) -> Iterator[Event]:
        kind, payload = _unwrapped(record)
        when = parse_time(record.get("timestamp") or self._meta.get("timestamp"))
        if kind in ("session_meta", "turn_context"):
            self.folder = str(payload.get("cwd") or self.folder)
            self.branch = str((payload.get("git") or {}).get("branch") or self.branch)
            if kind == "session_meta" and (taken_back := self._left_behind()):
                yield Rewind(keys=taken_back)
        elif kind in ("task_started", "turn_started"):
            self._start(str(payload.get("turn_id") or ""))
        elif kind in ("task_complete", "turn_complete", "turn_aborted"):
            yield from self._stop(payload, when)
        elif kind == "response_item":
            yield from self._raw(payload, when)
        elif kind == "item_completed":
            if payload.get("turn_id") and not self.running:
                self.opened &= self.turn == payload["turn_id"]
                self.turn = str(payload["turn_id"])
            yield from self._item(payload["item"], payload, when)
        elif kind == "user_message":
            yield from self._message("event", payload["message"].strip(), when)
        elif kind == "agent_message":
            self.reports_replies = True
            yield from self._reply(payload["message"].strip(), payload, when)
        elif kind in tools.ITEM_OF_EVENT:
            yield from self._item(tools.as_item(payload), payload, when)
        elif kind == "thread_goal_updated":
            yield from self._goal(payload)
        elif kind == "thread_rolled_back" and isinstance(turns := payload["num_turns"], int):
            yield Rewind(last=turns)

    def _left_behind(self) -> tuple[str, ...]:
        """Return the keys of the turns that were rewound by moving the thread to this file."""
        thread, name = str(self._meta.get("id")), self.transcript.name
        if f"{thread}_" not in name:
            return ()
        base, keys = self._meta.get("history_base") or {}, []
        for earlier in reversed(rollouts.rollouts_of(thread, self.transcript)):
            if earlier.name.partition(".")[0] < name.partition(".")[0]:
                is_base = rollouts.rollout_id(earlier) == base.get("thread_id")
                reader = CodexReader(earlier)
                events = reader.events_from(base["end_byte_offset"] if is_base else 0)
                keys += [event.key for event in events if isinstance(event, Request)]
                if is_base:
                    break
        return tuple(keys)

    def _start(self, turn: str) -> None:
        self.turn, self.running, self.opened = turn, True, False
        self.called, self.unreported, self.last_report = None, "", ("", "")
        thread = str(self._meta.get("id"))
        are_ordered = all(re.match(_ORDERED_ID, each) for each in (turn, thread))
        self.inherited = are_ordered and turn[:13] < thread[:13]

    def _stop(self, payload: Record, when: float | None) -> Iterator[Event]:
        name = f"{payload.get('turn_id') or when}/stopped"
        if payload["type"] == "turn_aborted":
            yield from self._agent_acts(when)
            yield interruption(name)
        elif payload.get("error"):
            yield from self._agent_acts(when)
            yield api_error(name)
        # Turns with no id are numbered from the file's start, so the cursor must stay before them.
        self.running = self.running and not self.turn
        self.turn, self.opened, self.reviewing = "", False, False
        self.raw_calls.waiting.clear()

    def _request(self, text: str, when: float | None) -> Request:
        """Name a turn without its time, because a fork stamps the records that it copies anew."""
        self.prompt_count += 1
        self.last_reply = ""
        self.opened, self.running = True, self.running or not self.turn
        name = self.turn or f"{self._meta.get('id')}-{self.prompt_count}"
        headless = self._meta.get("source") == "exec" or self._meta.get("originator") == "codex_exec"
        keys = (key_of(name, None, text),)
        return Request(name, self.turn, when, text, self.folder, self.branch, keys=keys, headless=headless)

    def _message(self, form: str, message: str, when: float | None, item_id: str = "") -> Iterator[Event]:
        """Yield the events of a message that stands in the user's name, whoever wrote it."""
        (last_form, last_message), self.unreported = self.last_report, ""
        if message == last_message and form != last_form:
            self.last_report = ("", "")
            return
        self.form, self.last_report = form, (form, message)
        answer = prompts.late_answers(message)
        if self.reviewing:
            text, self.command = self.command, ""
        else:
            text = "" if answer else prompts.own_words(message) if message else "[image]"
        name = item_id or f"{self.turn}/{checksum(message)}"
        if not (self.opened and self.turn):
            request = self._request(text or ("[answer]" if answer else "[automatic message]"), when)
            if item_id:  # Codex can rewrite events as items, so the turn may be stored under either key
                keys = (key_of(item_id, when, typed(message) or "[image]"), request.key)
                request = request._replace(id=item_id, keys=keys)
            yield request
            yield from self._command_as_remark()
        elif text:
            yield Remark(name, "also", text)
        if answer:
            yield Remark(name, "answer", answer)

    def _goal(self, payload: Record) -> Iterator[Event]:
        # An update that names a turn is the agent's own, or a count of tokens.
        if not (payload.get("turnId") or payload.get("turn_id")):
            goal = payload["goal"]
            self.command = f"/goal {goal['objective']}" if goal.get("status", "active") == "active" else ""
            if self.opened:
                yield from self._command_as_remark()

    def _command_as_remark(self) -> Iterator[Remark]:
        command, self.command = self.command, ""
        if command:
            yield Remark(command, "also", command)

    def _agent_acts(self, when: float | None) -> Iterator[Event]:
        """Yield the start of a turn that no message has reported, which is known once the agent acts."""
        if self.unreported:
            yield from self._message("raw", self.unreported, when)
        elif self.command:
            command, self.command = self.command, ""
            yield self._request(command, when)
        elif self.running and self.turn and not self.opened:
            self.opened, self.last_reply = True, ""
            yield Wakeup(self.turn)

    def _reply(self, text: str, details: Record, when: float | None) -> Iterator[Event]:
        yield from self._agent_acts(when)
        if text != self.last_reply:
            self.last_reply = text
            yield Reply(text, final=details.get("phase") != "commentary")

    def _subagent_files(self, threads: list[str]) -> Iterator[Subagent]:
        for thread in threads:
            if thread not in self._subagents:
                self._subagents[thread] = rollouts.rollouts_of(thread, self.transcript)
            if thread != self.session:  # a subagent also writes to its parent
                yield from (Subagent(str(path)) for path in self._subagents[thread])

    def _item(self, item: Record, payload: Record, when: float | None) -> Iterator[Event]:
        # The item's own times, because a fork stamps the records that it copies anew.
        began, ended = (_seconds(payload.get(key)) or when for key in ("started_at_ms", "completed_at_ms"))
        kind = item["type"]
        if kind == "UserMessage":
            yield from self._message("item", prompts.text_of(item["content"]), began, str(item["id"]))
        elif kind == "AgentMessage":
            yield from self._reply(prompts.text_of(item["content"]), item, began)
        elif kind == "Plan":
            yield from self._agent_acts(began)
            yield Remark(f"plan/{checksum(item['text'])}", "plan", item["text"].strip())
        elif kind == "EnteredReviewMode":
            self.command, self.reviewing = f"/review {item.get('user_facing_hint') or ''}".strip(), True
        elif kind == "ExitedReviewMode":
            self.reviewing = False
        elif threads := tools.subagents_in(item):
            yield from self._subagent_files(threads)
        else:
            # A quick command is over before the start that its item gives.
            asked = min(filter(None, (self.called, began)), default=None)
            call = ToolCall(str(item.get("id")), "", item, asked, self.folder)  # the item holds the input
            for result in tools.results(item, call, ended):
                if item.get("source") != "user_shell":
                    yield from self._agent_acts(began)
                elif self.turn and not self.opened:
                    yield Wakeup(self.turn)  # the user's own command joins the last turn
                self.raw_calls.waiting.pop(call.id, None)
                yield from (result.call, result)

    def _raw(self, raw: Record, when: float | None) -> Iterator[Event]:
        kind = str(raw.get("type"))
        has_items = self.form == "item" or self._meta.get("history_mode") == "paginated"
        if raw.get("role") == "user":
            self._raw_message(raw)
        elif raw.get("role") == "assistant":
            yield from self._agent_acts(when)
            text = prompts.text_of(raw["content"])
            # A report would give the text without its tags, and so as another reply.
            if self.form == "raw" or not (has_items or self.reports_replies or re.search(_REPLY_TAG, text)):
                yield from self._reply(re.sub(_REPLY_TAG, "", text), raw, when)
        elif kind.endswith("_call"):
            self.called = when
            yield from self._agent_acts(when)
            if not has_items or raw.get("name") == "request_user_input":
                yield from self.raw_calls.call(raw, when, self.folder)
        elif kind.endswith("_call_output"):
            yield from self._subagent_files(self.raw_calls.spawned(raw))
            yield from self.raw_calls.output(raw, when)

    def _raw_message(self, raw: Record) -> None:
        """Hold the user's words, in case no report follows. Most raw "user" records are the client's."""
        self.folder = self.folder or self._folder_in(raw)
        message = prompts.text_of(raw["content"])
        kinds = (raw.get("internal_chat_message_metadata_passthrough") or {}).get("content_item_kinds")
        if kinds:
            is_typed = "user.text" in kinds
        else:
            is_typed = self.form in ("", "raw") and not message.startswith(("<", "Warning: "))
        if is_typed and prompts.own_words(message) and not self.reviewing:
            self.unreported = message
