"""The results of Codex's tools, from the items and events in which it reports a finished call."""

import shlex
from collections.abc import Iterator
from urllib.parse import unquote

from gitmem.adapters.clients.events import ToolCall, ToolResult
from gitmem.adapters.clients.jsonl import Record
from gitmem.adapters.git.patches import read_patch
from gitmem.base.records import FileChange

# The type of item that each event of the older format stands for.
ITEM_OF_EVENT = {
    "exec_command_end": "CommandExecution",
    "patch_apply_end": "FileChange",
    "mcp_tool_call_end": "McpToolCall",
    "web_search_end": "WebSearch",
    "view_image_tool_call": "ImageView",
    "sub_agent_activity": "SubAgentActivity",
    "collab_agent_spawn_end": "SubAgentActivity",
    "entered_review_mode": "EnteredReviewMode",
    "exited_review_mode": "ExitedReviewMode",
}
_OUTCOMES = {"completed": "ok", "declined": "denied"}
_OTHER_TOOLS = {"WebSearch": "web_search", "ImageView": "view_image"}


def as_item(event: Record) -> Record:
    result = event.get("result") or {}
    failed = event.get("success") is False or "Err" in result or (result.get("Ok") or {}).get("isError")
    item = {"id": event.get("call_id"), "status": "failed" if failed else "completed", **event}
    return item | (event.get("invocation") or {}) | {"type": ITEM_OF_EVENT[event["type"]]}


def command_line(command: str | list[str]) -> str:
    """Return the command line without the shell that it was handed to."""
    if isinstance(command, str):
        return command
    return str(command[2]) if command[1:-1] in (["-lc"], ["-c"]) else shlex.join(command)


def subagents_in(item: Record) -> list[str]:
    named = (item.get("agent_thread_id"), item.get("new_thread_id"), *(item.get("receiver_thread_ids") or ()))
    return [str(thread) for thread in named if thread]


def _change(path: str, change: Record) -> FileChange:
    path = str(change.get("move_path") or path)
    if change["type"] == "update":
        return read_patch(path, change["unified_diff"])
    lines = tuple(change.get("content", "").splitlines())
    return FileChange(path, added=lines) if change["type"] == "add" else FileChange(path, removed=lines)


def patch_results(result: ToolResult, changes: list[FileChange]) -> Iterator[ToolResult]:
    """Yield a result for each file of a patch. One that fails is one error, however many files it names."""
    for place, change in enumerate(changes):
        edit = result.call._replace(
            id=f"{result.call.id}/{place}", tool="apply_patch", path=change.path, command=""
        )
        if result.failed:
            yield result._replace(call=edit, failed=place == 0)
        else:
            yield result._replace(call=edit, change=change)


def results(item: Record, call: ToolCall, ended: float | None) -> Iterator[ToolResult]:
    kind, outcome = item["type"], _OUTCOMES.get(item.get("status", "completed"), "failed")
    result = ToolResult(call, ended, outcome != "ok", outcome, "")
    if kind == "CommandExecution":
        folder = unquote(item.get("cwd", "").removeprefix("file://")) or call.folder
        call = call._replace(tool="Bash", folder=folder, command=command_line(item["command"]))
        if outcome != "denied" and item.get("exit_code"):
            result = result._replace(failed=True, outcome=f"exit {item['exit_code']}")
        yield result._replace(call=call, output=str(item.get("aggregated_output") or ""))
    elif kind == "FileChange":
        yield from patch_results(result, [_change(*entry) for entry in item["changes"].items()])
    elif kind == "McpToolCall":
        tool = f"mcp__{item['server']}__{item['tool']}"
        yield result._replace(call=call._replace(tool=tool, input=item.get("arguments") or {}))
    elif kind in _OTHER_TOOLS:
        yield result._replace(call=call._replace(tool=_OTHER_TOOLS[kind]))
