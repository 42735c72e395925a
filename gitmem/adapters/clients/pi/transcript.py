"""pi's session entries, as events."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from gitmem.adapters.clients.branches import Branches
from gitmem.adapters.clients.claude_shaped import objects_in, text_in
from gitmem.adapters.clients.events import Event, Origin, Reply, Request, api_error, interruption
from gitmem.adapters.clients.jsonl import Record
from gitmem.adapters.clients.pi.hooks import PiHookCall, split_exit_code, typed
from gitmem.adapters.clients.tool_events import CallReader, call_of, outcome_of, results_of
from gitmem.adapters.clients.typed_prompts import turn_id
from gitmem.base.files import names_in
from gitmem.base.text import parse_time

_STOPS = {"aborted": interruption, "error": api_error}


class PiReader(CallReader):
    @staticmethod
    def folders(roots: list[Path]) -> list[Path]:
        chats = Path(PiHookCall.user_folder(), "sessions")
        starts = tuple(re.sub(r"[/\\:]", "-", f"-{root}") for root in roots)
        found = [chats / name for name in names_in(chats) if name.startswith(starts)]
        chosen = os.path.expanduser(os.environ.get("PI_CODING_AGENT_SESSION_DIR", ""))
        return [*found, Path(chosen)] if os.path.isdir(chosen) else found

    @cached_property
    def _branches(self) -> Branches:
        return Branches(self, "id", "parentId")

    def is_own_format(self) -> bool:
        return self.header.get("type") == "session" and {"id", "cwd"} <= self.header.keys()

    def origin(self, records: Iterable[Record]) -> Origin | None:
        return Origin(str(self.header["id"]), str(self.header["cwd"]), "parentSession" in self.header)

    def is_bookkeeping(self, record: Record) -> bool:
        if record["type"] == "message":
            return record["message"]["role"] in ("system", "bashExecution", "custom")
        return record["type"] in ("custom_message", "custom")

    def events(self, record: Record) -> Iterator[Event]:
        message, when = record.get("message") or {}, parse_time(record.get("timestamp"))
        role, name = message.get("role"), str(record.get("id") or record.get("timestamp"))
        if role == "user":
            self.unanswered.clear()
            if rewind := self._branches.begin_turn(name, record):
                yield rewind
            text = typed(text_in(message["content"])) or "[attachment]"
            prompt_id = turn_id(str(self.header["id"]), str(record.get("timestamp")), text)
            yield Request(name, prompt_id, when, text, str(self.header["cwd"]), "")
        elif role == "assistant":
            yield from self._assistant(name, message, when)
        elif role == "toolResult" and (call := self.unanswered.pop(message["toolCallId"], None)):
            said = text_in(message["content"][:1])  # what a hook added is a further block
            output, code = split_exit_code(said) if call.command and message["isError"] else (said, None)
            outcome = outcome_of(code, "failed" if message["isError"] else "ok")
            yield from results_of(call, when, outcome, output, (message.get("details") or {}).get("patch"))
        elif record["type"] == "session_info" and record.get("name"):
            self.title, self.title_is_users = str(record["name"]), True
        self._branches.add(record)

    def _assistant(self, name: str, message: Record, when: float | None) -> Iterator[Event]:
        calls = [block for block in objects_in(message["content"]) if block.get("type") == "toolCall"]
        if (said := text_in(message["content"])).strip():
            yield Reply(said, final=not calls)
        if stop := _STOPS.get(str(message.get("stopReason"))):
            yield stop(name)
            return  # none of its calls ran
        for each in calls:
            folder = str(self.header["cwd"])
            yield self.began(call_of(str(each["id"]), str(each["name"]), each.get("arguments"), when, folder))
