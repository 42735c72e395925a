"""Codex CLI's rollout records, as events. Only completed items count: the rest is the model's raw input."""

import os
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote

from gitmem.adapters.clients.codex.hooks import typed
from gitmem.adapters.clients.events import Event, Origin, Remark, Reply, Request, ToolCall, ToolResult
from gitmem.adapters.clients.jsonl import JsonlReader, Record
from gitmem.adapters.git.patches import read_patch
from gitmem.base.records import FileChange
from gitmem.base.text import parse_time

_OUTCOMES = {"completed": "ok", "declined": "denied"}
_OTHER_TOOLS = {"WebSearch": "web_search", "ImageView": "view_image"}


def config_folder() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def _text_of(item: Record) -> str:
    return "\n".join(part["text"] for part in item["content"] if part["type"].lower() == "text").strip()


def _seconds(milliseconds: object) -> float | None:
    return milliseconds / 1000 if isinstance(milliseconds, int) and 0 < milliseconds < 2**43 else None


def _command(words: list[str]) -> str:
    """Return the command line without the shell that it was handed to."""
    return str(words[2]) if words[1:-1] in (["-lc"], ["-c"]) else shlex.join(words)


def _change(path: str, change: Record) -> FileChange:
    if change["type"] == "update":
        return read_patch(path, change["unified_diff"])
    lines = tuple(change.get("content", "").splitlines())
    return FileChange(path, added=lines) if change["type"] == "add" else FileChange(path, removed=lines)


class CodexReader(JsonlReader):
    folder = branch = turn = ""
    running = False
    called: float | None = None  # when the model last asked for a tool

    @staticmethod
    def folders(roots: list[Path]) -> list[Path]:
        folders = (config_folder() / "sessions", config_folder() / "archived_sessions")
        return [folder for folder in folders if folder.is_dir()]

    def is_own_format(self) -> bool:
        return self.record_at(0).get("type") == "session_meta"

    def origin(self, records: Iterable[Record]) -> Origin | None:
        meta = next(iter(records))["payload"]
        if isinstance(meta.get("source"), dict) and "subagent" in meta["source"]:
            return None
        return Origin(str(meta["id"]), str(meta.get("cwd") or ""), copied=bool(meta.get("forked_from_id")))

    def is_settled(self) -> bool:
        """Only a turn's first records name its folder and tell its prompt from a later remark."""
        return not self.running

    def events(self, record: Record) -> Iterator[Event]:
        payload, when = record.get("payload") or {}, parse_time(record.get("timestamp"))
        kind = payload.get("type") if record["type"] == "event_msg" else record["type"]
        if kind in ("session_meta", "turn_context"):
            self.folder = str(payload.get("cwd") or self.folder)
            self.branch = str((payload.get("git") or {}).get("branch") or self.branch)
        elif kind == "response_item" and payload["type"].endswith("_call"):
            self.called = when
        elif kind == "task_started":
            self.running, self.called = True, None
        elif kind == "item_completed":
            yield from self._item(payload["item"], payload, when)
        elif kind in ("task_complete", "turn_aborted"):
            self.running, name = False, f"{payload.get('turn_id')}/stopped"
            if kind == "turn_aborted":
                yield Remark(name, "stopped", "interrupted by the user")
            elif payload.get("error"):
                yield Remark(name, "stopped", "API error", failed=True)

    def _item(self, item: Record, payload: Record, when: float | None) -> Iterator[Event]:
        # The item's own times, because a fork stamps the records that it copies anew.
        began, ended = (_seconds(payload.get(key)) or when for key in ("started_at_ms", "completed_at_ms"))
        if item["type"] == "UserMessage":
            text, turn = typed(_text_of(item)) or "[image]", str(payload.get("turn_id") or "")
            if turn and turn == self.turn:
                yield Remark(str(item["id"]), "also", text)
            else:
                self.turn = turn
                yield Request(str(item["id"]), turn, began, text, self.folder, self.branch)
        elif item["type"] == "AgentMessage":
            yield Reply(_text_of(item), final=item.get("phase") != "commentary")
        else:
            # A quick command is over before the start that its item gives.
            asked = min(filter(None, (self.called, began)), default=None)
            call = ToolCall(str(item["id"]), "", item, asked, self.folder)  # the item holds the input
            for result in self._results(item, call, ended):
                yield from (result.call, result)

    def _results(self, item: Record, call: ToolCall, ended: float | None) -> Iterator[ToolResult]:
        kind, outcome = item["type"], _OUTCOMES.get(item.get("status", "completed"), "failed")
        result = ToolResult(call, ended, outcome != "ok", outcome, "")
        if kind == "CommandExecution":
            folder = unquote(item.get("cwd", "").removeprefix("file://")) or call.folder
            call = call._replace(tool="Bash", folder=folder, command=_command(item["command"]))
            if outcome != "denied" and item.get("exit_code"):
                result = result._replace(failed=True, outcome=f"exit {item['exit_code']}")
            yield result._replace(call=call, output=str(item.get("aggregated_output") or ""))
        elif kind == "FileChange":
            for place, (path, change) in enumerate(item["changes"].items()):
                path = str(change.get("move_path") or path)
                edit = call._replace(id=f"{call.id}/{place}", tool="apply_patch", path=path)
                if result.failed:  # a patch that fails is one error, however many files it names
                    yield result._replace(call=edit, failed=place == 0)
                else:
                    yield result._replace(call=edit, change=_change(path, change))
        elif kind == "McpToolCall":
            tool = f"mcp__{item['server']}__{item['tool']}"
            yield result._replace(call=call._replace(tool=tool, input=item.get("arguments") or {}))
        elif kind in _OTHER_TOOLS:
            yield result._replace(call=call._replace(tool=_OTHER_TOOLS[kind]))
