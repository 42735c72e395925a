"""Where Claude Code keeps its chats, and their records as events."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from gitmem.adapters.clients.claude import tools
from gitmem.adapters.clients.claude.hooks import WAKEUP
from gitmem.adapters.clients.claude_shaped import without_blocks
from gitmem.adapters.clients.events import Event, Origin, Remark, Reply, Request, Subagent, ToolCall, Wakeup
from gitmem.adapters.clients.jsonl import JsonlReader, Record
from gitmem.base.files import names_in
from gitmem.base.text import checksum, parse_time

# Blocks that the client or a hook adds to what the user typed.
_ADDED = ("system-reminder", "hook_context", "ide_opened_file", "ide_selection", "local-command-caveat")
_COMMAND_OUTPUT = ("<local-command-std", "<bash-stdout>", "<bash-stderr>")
_SUBAGENTS = "subagents"  # the folder of a chat's subagents
_LONGEST_SLUG = 200


def config_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def _slug(path: object) -> str:
    """Return the name of a project's folder of chats. Several paths may share one."""
    return re.sub(r"[^A-Za-z0-9]", "-", str(path))[:_LONGEST_SLUG]


def _tagged(name: str, text: str) -> str:
    return text.partition(f"<{name}>")[2].partition(f"</{name}>")[0].strip()


def _typed(text: str) -> str:
    for name in _ADDED:
        text = without_blocks(name, text)
    return text.strip()


class ClaudeReader(JsonlReader):
    """Most records are bookkeeping, so types are allow-listed."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.unanswered: dict[str, ToolCall] = {}

    def is_settled(self) -> bool:
        return not self.unanswered  # a result can only be read after its call

    @staticmethod
    def folders(roots: list[Path]) -> list[Path]:
        projects, slugs = config_folder() / "projects", tuple(map(_slug, roots))
        return [projects / name for name in names_in(projects) if _slug(name).startswith(slugs)]

    def origin(self, records: Iterable[Record]) -> Origin | None:
        if self.transcript.parent.name == _SUBAGENTS:
            return None
        origin = None
        for record in records:
            if record.get("type") not in ("user", "assistant") or record.get("isSidechain"):
                continue
            session = str(record.get("sessionId") or self.transcript.stem)
            origin = origin or Origin(session, str(record.get("cwd") or ""))
            if record["type"] == "assistant":
                return origin._replace(copied=record.get("requestSessionId", session) != session)
        return origin

    def events(self, record: Record) -> Iterator[Event]:
        kind = record.get("type")
        if kind == "assistant":
            yield from self._assistant(record)
        elif kind == "user":
            yield from self._user(record)
        elif kind == "attachment" and record["attachment"].get("type") == "queued_command":
            text = _typed(tools.text_of(record["attachment"].get("prompt")))
            if text and not text.startswith(WAKEUP):
                yield Remark(str(record.get("uuid", text)), "also", text)

    def _assistant(self, record: Record) -> Iterator[Event]:
        message = record["message"]
        if record.get("isApiErrorMessage"):
            status = record.get("apiErrorStatus") or ""
            yield Remark(str(record.get("uuid")), "stopped", f"API error {status}", failed=True)
            return
        text = tools.text_of(message["content"])
        if text.strip() and not record.get("isSidechain") and message.get("model") != "<synthetic>":
            yield Reply(text, final=message.get("stop_reason") != "tool_use")
        for block in tools.blocks_of(message["content"], "tool_use"):
            call = tools.read_call(block, record)
            self.unanswered[call.id] = call
            yield call

    def _user(self, record: Record) -> Iterator[Event]:
        content = record["message"]["content"]
        results = tools.blocks_of(content, "tool_result")
        for block in results:
            if call := self.unanswered.pop(block["tool_use_id"], None):
                yield from self._result(call, block, record)
        if not (results or any(record.get(flag) for flag in ("isMeta", "isCompactSummary", "isSidechain"))):
            image = "[image]" if tools.blocks_of(content, "image") else ""
            yield from self._prompt(_typed(tools.text_of(content)) or image, record)

    def _result(self, call: ToolCall, block: Record, record: Record) -> Iterator[Event]:
        result = tools.read_result(call, block, record)
        yield result
        if said := tools.users_answer(result, record):
            yield Remark(f"{call.id}/answer", "answer", said)
        agent = str(tools.details_of(record).get("agentId", ""))
        if re.fullmatch(r"[\w-]+", agent):
            nested = self.transcript.parent.name == _SUBAGENTS
            folder = self.transcript.parent if nested else self.transcript.with_suffix("") / _SUBAGENTS
            yield Subagent(str(folder / f"agent-{agent}.jsonl"))

    def _prompt(self, text: str, record: Record) -> Iterator[Event]:
        record_id = str(record.get("uuid") or checksum(f"{record.get('timestamp')}{text}"))
        # A fork rewrites promptId in the records that it copies, but not turnPromptId.
        prompt_id = str(record.get("turnPromptId") or record.get("promptId") or "")
        if text.startswith(WAKEUP):
            yield Wakeup(prompt_id)
        elif text.startswith("[Request interrupted by user"):
            yield Remark(record_id, "stopped", "interrupted by the user")
        elif text and not text.startswith(_COMMAND_OUTPUT):
            is_command = text.startswith(("<command-name>", "<command-message>", "<bash-input>"))
            if text.startswith("<bash-input>"):
                text = "!" + _tagged("bash-input", text)
            elif is_command:
                text = f"{_tagged('command-name', text)} {_tagged('command-args', text)}".strip()
            self.unanswered.clear()
            folder, branch = str(record.get("cwd") or ""), str(record.get("gitBranch") or "")
            when = parse_time(record.get("timestamp"))
            yield Request(record_id, prompt_id, when, text, folder, branch, needs_answer=is_command)
