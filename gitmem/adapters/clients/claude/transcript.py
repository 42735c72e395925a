"""Where Claude Code keeps its chats, and their records as events."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from gitmem.adapters.clients.branches import Branches
from gitmem.adapters.clients.claude import messages, tools
from gitmem.adapters.clients.claude.folders import config_folder, slug
from gitmem.adapters.clients.claude.queue import Queue, typed_remark
from gitmem.adapters.clients.events import (
    Event,
    Origin,
    Remark,
    Reply,
    Request,
    Subagent,
    ToolCall,
    Wakeup,
    api_error,
    interruption,
)
from gitmem.adapters.clients.jsonl import JsonlReader, Record
from gitmem.base.files import names_in
from gitmem.base.text import checksum, clip, parse_time

_COMMAND_OUTPUT = ("<local-command-std", "<bash-stdout>", "<bash-stderr>")
_SUBAGENTS = "subagents"  # the folder of a chat's subagents
_WORKFLOWS = "workflows"  # in it, a folder for the agents of each run of a workflow
_TITLE_KEYS = {"custom-title": "customTitle", "ai-title": "aiTitle", "summary": "summary"}
_BOOKKEEPING = ("system", "attachment", "progress", "summary", "queue-operation", "api-request")


def _plan(text: object) -> Iterator[Remark]:
    if isinstance(text, str) and text.strip():
        yield Remark(f"plan/{checksum(text.strip())}", "plan", text)


def _users_request(request: Request, record: Record) -> Iterator[Event]:
    """Yield the request as the user put it, and what came with it. Yield nothing if no word is theirs."""
    command = messages.command_in(request.text)
    written = request.text if command is None else command
    request = request._replace(keyed_text=written, needs_answer=command is not None)
    plan, comment = messages.approved_plan(written, record)
    if plan:
        title = clip(plan.partition("\n")[0].strip("# "), 200)
        stand_in = f"[approved plan] {title}"
        yield request._replace(text=stand_in, pasted=(stand_in,))
        yield from _plan(plan)
        yield from typed_remark(f"{request.id}/comment", comment, {})
    elif (words := messages.words_in(written)).text:
        yield request._replace(text=words.text, pasted=words.pasted)


class ClaudeReader(JsonlReader):
    """Most records are bookkeeping, so types are allow-listed."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.unanswered: dict[str, ToolCall] = {}
        self.queue = Queue()
        self.schedule_fired = False  # older versions announce a scheduled prompt, and do not mark it

    @cached_property
    def branches(self) -> Branches:
        return Branches(self)

    def is_settled(self) -> bool:
        # A result can only be read after its call, and a queued message only from where it was typed.
        return not (self.unanswered or self.queue.waiting or self.schedule_fired)

    @staticmethod
    def folders(roots: list[Path]) -> list[Path]:
        spellings = [*roots, *(unicodedata.normalize("NFC", str(root)) for root in roots)]
        projects, slugs = config_folder() / "projects", tuple(map(slug, spellings))
        return [projects / name for name in names_in(projects) if slug(name).startswith(slugs)]

    def is_subagent(self) -> bool:
        folders = self.transcript.parent.parts
        return folders[-1:] == (_SUBAGENTS,) or folders[-3:-1] == (_SUBAGENTS, _WORKFLOWS)

    def is_bookkeeping(self, record: Record) -> bool:
        if record.get("isSidechain") or record["type"].startswith(_BOOKKEEPING):
            return True
        message = record["message"]
        if record["type"] == "user":  # its text is either a prompt or known to be none
            return bool(tools.text_of(message["content"]))
        return bool(message.get("model") == "<synthetic>")

    def origin(self, records: Iterable[Record]) -> Origin | None:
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
        elif kind == "attachment" and (attached := record["attachment"]).get("type") == "queued_command":
            text = tools.text_of(attached.get("prompt"))
            yield from typed_remark(str(record.get("uuid", text)), text, record | attached)
        elif kind == "queue-operation":
            yield from self.queue.follow(record)
        elif kind == "progress" and record.get("data", {}).get("type") == "agent_progress":
            # A copy of a subagent's record. If its own transcript is there too, the calls have the same ids.
            if (inner := record["data"].get("message") or {}).get("type") in ("user", "assistant"):
                yield from self.events({"cwd": record.get("cwd"), **inner, "isSidechain": True})
        elif kind in _TITLE_KEYS:
            self._note_title(record)
        elif record.get("subtype") == "scheduled_task_fire":
            self.schedule_fired = True
        self.branches.add(record)

    def _note_title(self, record: Record) -> None:
        kind = record["type"]
        # The client also files the summaries of other chats here.
        is_own = kind != "summary" or record.get("leafUuid") in self.branches.turn_of
        is_users, title = kind == "custom-title", record.get(_TITLE_KEYS[kind])
        if is_own and isinstance(title, str) and (is_users or not self.title_is_users):
            self.title, self.title_is_users = title, is_users

    def _assistant(self, record: Record) -> Iterator[Event]:
        message, self.schedule_fired = record["message"], False
        if record.get("isApiErrorMessage"):
            status = record.get("apiErrorStatus") or ""
            yield api_error(str(record.get("uuid")), status)
            return
        text = tools.text_of(message["content"])
        if text.strip() and not record.get("isSidechain") and message.get("model") != "<synthetic>":
            yield Reply(text, final=message.get("stop_reason") != "tool_use")
        for block in tools.blocks_of(message["content"], "tool_use"):
            call = tools.read_call(block, record)
            # Some model back ends number each agent's calls from zero.
            if self.transcript.parent.parent.name == _WORKFLOWS:
                call = call._replace(id=f"{self.transcript.stem}/{call.id}")
            self.unanswered[str(block["id"])] = call
            yield call
            if call.tool == "ExitPlanMode" and not record.get("isSidechain"):
                yield from _plan(call.input.get("plan"))

    def _user(self, record: Record) -> Iterator[Event]:
        content = record["message"]["content"]
        text, results = tools.text_of(content), tools.blocks_of(content, "tool_result")
        name = str(record.get("uuid") or checksum(f"{record.get('timestamp')}{messages.keyed_text(text)}"))
        for block in results:
            yield from self._result(block, record)
        if record.get("isCompactSummary") or record.get("isSidechain"):
            return
        if text.lstrip().startswith("[Request interrupted by user"):
            yield interruption(name)
        elif results:
            if not any(tools.blocks_of(block.get("content"), "tool_reference") for block in results):
                yield from typed_remark(name, text, record)  # beside a loaded tool, the text is the client's
        else:
            image = "[image]" if tools.blocks_of(content, "image") else ""
            yield from self._prompt(name, messages.keyed_text(text) or image, record)

    def _result(self, block: Record, record: Record) -> Iterator[Event]:
        call, details = self.unanswered.pop(block["tool_use_id"], None), tools.details_of(record)
        if call:
            yield tools.read_result(call, block, record)
        if said := tools.users_answer(block, record, call.tool if call else ""):
            yield from typed_remark(f"{block['tool_use_id']}/answer", said, {}, label="answer")
        if call and call.tool == "ExitPlanMode" and not record.get("isSidechain"):
            yield from _plan(details.get("plan"))  # as approved: the user may have edited it
        if call and re.fullmatch(r"[\w-]+", agent := str(details.get("agentId", ""))):
            yield Subagent(str(self._subagents_folder / f"agent-{agent}.jsonl"))
        if call and call.tool == "Workflow" and re.fullmatch(r"[\w-]+", run := str(details.get("runId", ""))):
            yield Subagent(str(self._subagents_folder / _WORKFLOWS / run))

    @property
    def _subagents_folder(self) -> Path:
        around = (folder for folder in self.transcript.parents[:3] if folder.name == _SUBAGENTS)
        return next(around, self.transcript.with_suffix("") / _SUBAGENTS)

    def _prompt(self, name: str, text: str, record: Record) -> Iterator[Event]:
        author = messages.author_of(text, record)
        if self.schedule_fired and author == messages.USER and not record.get("promptSource"):
            author = messages.SCHEDULE
        if not text or text.startswith(_COMMAND_OUTPUT) or (author == messages.USER and record.get("isMeta")):
            return
        self.schedule_fired = False
        self.queue.note_prompt(text)
        # A fork rewrites promptId in the records that it copies, but not turnPromptId.
        prompt_id = str(record.get("turnPromptId") or record.get("promptId") or "")
        when, folder = parse_time(record.get("timestamp")), str(record.get("cwd") or "")
        headless = str(record.get("entrypoint")).startswith("sdk") or record.get("promptSource") == "sdk"
        branch = str(record.get("gitBranch") or "")
        request = Request(name, prompt_id, when, text, folder, branch, headless=headless)
        events = list(_users_request(request, record)) if author == messages.USER else []
        # With no word of the user's, their message or the client's carries on the open turn, if there is one.
        carries_on = author in (messages.USER, messages.CLIENT) and self.branches.latest
        if not (events or carries_on):
            stand_in = messages.STAND_INS.get(author, author)
            events = [request._replace(text=stand_in, keyed_text=text, needs_answer=True)]
        if not events:
            yield Wakeup(prompt_id)
            return
        self.unanswered.clear()
        if rewind := self.branches.begin_turn(name, record):
            yield rewind
        yield from events
