"""Codex CLI's rollout records, as events. Only completed items count: the rest is the model's raw input."""

import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote

from gitmem.adapters.clients.codex.home import config_folder
from gitmem.adapters.clients.codex.hooks import typed
from gitmem.adapters.clients.diffs import change_in
from gitmem.adapters.clients.events import Call, Event, Remark, Reply, Request, Result
from gitmem.adapters.clients.interface import Origin, Reader, Record
from gitmem.base.records import FileChange
from gitmem.base.text import parse_time

_OUTCOMES = {"completed": "ok", "declined": "denied"}
_OTHER_TOOLS = {"WebSearch": "web_search", "ImageView": "view_image"}


def _text_of(item: Record) -> str:
    return "\n".join(part["text"] for part in item["content"] if part["type"].lower() == "text").strip()


def _seconds(milliseconds: object) -> float | None:
    return milliseconds / 1000 if isinstance(milliseconds, int) and 0 < milliseconds < 2**43 else None


def _command(words: list[str]) -> str:
    """Without the shell that it was handed to."""
    return str(words[2]) if words[1:-1] in (["-lc"], ["-c"]) else shlex.join(words)


def _change(path: str, change: Record) -> FileChange:
    if change["type"] == "update":
        return change_in(path, change["unified_diff"])
    lines = tuple(change.get("content", "").splitlines())
    return FileChange(path, added=lines) if change["type"] == "add" else FileChange(path, removed=lines)


class CodexReader(Reader):
    def __init__(self, transcript: Path, start: int = 0) -> None:
        super().__init__(transcript, start)
        self.folder = self.branch = self.turn = ""
        self.running = False
        self.called: float | None = None

    @staticmethod
    def folders(roots: list[Path]) -> list[Path]:
        return [
            path for name in ("sessions", "archived_sessions") if (path := config_folder() / name).is_dir()
        ]

    @staticmethod
    def opens_with(record: Record) -> bool:
        return record.get("type") == "session_meta"

    def origin(self, records: Iterable[Record]) -> Origin | None:
        meta = next(iter(records))["payload"]
        if isinstance(meta.get("source"), dict) and "subagent" in meta["source"]:
            return None
        return Origin(str(meta["id"]), str(meta.get("cwd") or ""), copied=bool(meta.get("forked_from_id")))

    @property
    def settled(self) -> bool:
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
            call = Call(
                str(item["id"]), "", min(filter(None, (self.called, began)), default=None), self.folder
            )
            for result in self._results(item, call, ended):
                yield from (result.call, result)

    def _results(self, item: Record, call: Call, ended: float | None) -> Iterator[Result]:
        kind, outcome = item["type"], _OUTCOMES.get(item.get("status", "completed"), "failed")
        result = Result(call, ended, outcome != "ok", outcome, "")
        if kind == "CommandExecution":
            folder = unquote(item.get("cwd", "").removeprefix("file://")) or call.folder
            call = call._replace(tool="Bash", folder=folder, command=_command(item["command"]))
            if outcome != "denied" and item.get("exit_code"):
                result = result._replace(failed=True, outcome=f"exit {item['exit_code']}")
            yield result._replace(call=call, output=str(item.get("aggregated_output") or ""))
        elif kind == "FileChange":
            for place, (path, change) in enumerate(item["changes"].items()):
                path = str(change.get("move_path") or path)
                edit = result._replace(
                    call=call._replace(id=f"{call.id}/{place}", tool="apply_patch", path=path)
                )
                # A patch that fails is one error, however many files it names.
                yield (
                    edit._replace(failed=not place)
                    if result.failed
                    else edit._replace(change=_change(path, change))
                )
        elif kind == "McpToolCall":
            yield result._replace(call=call._replace(tool=f"mcp__{item['server']}__{item['tool']}"))
        elif kind in _OTHER_TOOLS:
            yield result._replace(call=call._replace(tool=_OTHER_TOOLS[kind]))


READER = CodexReader
