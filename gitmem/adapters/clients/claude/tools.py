"""Claude Code's tool calls and results."""

import re

from gitmem.adapters.clients.events import ToolCall, ToolResult
from gitmem.adapters.clients.jsonl import Record
from gitmem.adapters.clients.tool_events import change_between
from gitmem.base.records import FileChange
from gitmem.base.text import parse_time

_SHELLS = ("Bash", "PowerShell")
_EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
# The client's words around the reason that the user gave for refusing a call.
_REFUSAL = (
    r"(?s)(?:Error: )?(?:The user doesn't want|Permission for this tool use).{0,400}?[Tt]he user said:"
    r"(?!\s*The user (?:wants to clarify|has indicated))(.*)"
)
_AFTER_REFUSAL = "\n\nNote: The user's next message"


def blocks_of(content: object, kind: str) -> list[Record]:
    return [block for block in content if block["type"] == kind] if isinstance(content, list) else []


def text_of(content: object) -> str:
    return content if isinstance(content, str) else "\n".join(b["text"] for b in blocks_of(content, "text"))


def details_of(record: Record) -> Record:
    """Return a result's structured half. Failures hold a string there, and subagents nothing."""
    details = record.get("toolUseResult")
    return details if isinstance(details, dict) else {}


def read_call(block: Record, record: Record) -> ToolCall:
    tool, arguments = str(block["name"]), block.get("input") or {}
    path = arguments.get("file_path") or arguments.get("notebook_path") or arguments.get("path")
    path = path if isinstance(path, str) and not tool.startswith("mcp__") else ""
    command = str(arguments.get("command", "")) if tool in _SHELLS else ""
    when, folder = parse_time(record.get("timestamp")), str(record.get("cwd") or "")
    return ToolCall(str(block["id"]), tool, arguments, when, folder, path, command)


def read_result(call: ToolCall, block: Record, record: Record) -> ToolResult:
    failed, output, details = bool(block.get("is_error")), text_of(block.get("content")), details_of(record)
    if record.get("toolCallEnded") == "stopped_during_run" or details.get("interrupted"):
        outcome, output = "interrupted", ""
    elif record.get("toolDenialKind"):
        outcome = "denied"
    elif failed and (code := re.match(r"Exit code (\d+)", output)):
        outcome, output = f"exit {code[1]}", output[code.end() :]
    else:
        outcome = "failed" if failed else "ok"
    change = _change(call, details) if call.tool in _EDITORS and call.path and not failed else None
    return ToolResult(call, parse_time(record.get("timestamp")), failed, outcome, output, change)


def _change(call: ToolCall, details: Record) -> FileChange:
    # Claude Code hands over hunks that it has already parsed, so there is no text for unidiff to read.
    if patch := [str(line) for hunk in details.get("structuredPatch") or () for line in hunk["lines"]]:
        added, removed = (tuple(line[1:] for line in patch if line.startswith(sign)) for sign in "+-")
        return FileChange(call.path, added, removed)
    if details.get("type") == "update":
        return FileChange(call.path)
    # A new file has an empty patch and a subagent's edit has none, so the call's arguments must tell.
    before: list[str] = []
    after: list[str] = []
    for edit in call.input.get("edits") or [details | call.input]:
        before += (edit.get("old_string") or "").splitlines()
        after += (edit.get("new_string") or edit.get("content") or edit.get("new_source") or "").splitlines()
    return change_between(call.path, before, after)


def users_answer(block: Record, record: Record, tool: str) -> str:
    """Return the user's own words in a result: a choice that they made, or why they refused a call."""
    output, details = text_of(block.get("content")), details_of(record)
    if block.get("is_error"):
        refusal = re.match(_REFUSAL, output)
        return refusal[1].partition(_AFTER_REFUSAL)[0].strip() if refusal else ""
    if tool not in ("AskUserQuestion", ""):  # the tool is unknown if its call lies before the cursor
        return ""
    answers, notes = details.get("answers"), details.get("annotations") or {}
    if not isinstance(answers, dict):
        answers = dict(re.findall(r'"([^"]*)"="([^"]*)"', output)) if tool else {}
        if tool and not answers:
            return output
    said = []
    for question, answer in answers.items():
        chosen = answer if isinstance(answer, list) else [answer]
        parts = [*chosen, notes.get(question, {}).get("notes")]
        said.append(f"{question} → {', '.join(map(str, filter(None, parts)))}")
    return "; ".join(said)
