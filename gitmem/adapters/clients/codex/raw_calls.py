"""Tool calls as the model wrote them, and their output as it read it. Older rollouts have nothing else."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress

from gitmem.adapters.clients.codex import prompts, tools
from gitmem.adapters.clients.codex.patches import files_in_patch
from gitmem.adapters.clients.events import Event, Remark, ToolCall, ToolResult
from gitmem.adapters.clients.jsonl import Record
from gitmem.base.records import FileChange

_SHELLS = ("shell", "shell_command", "exec_command", "container.exec", "local_shell")
_APPLIES_PATCH = r"(?:cd (\S+) && )?apply_?patch\s"
_EXIT_CODE = r"(?m)^(?:Exit code: |Process exited with code )(-?\d{1,9})$"
_STILL_RUNNING = r"(?m)^Process running with session ID (\d+)$"
# The tool `exec` runs JavaScript that calls the other tools. A command is known if it is a string literal.
_SCRIPTED_COMMAND = (
    r"""tools\.(?:exec_command|shell_command)\(\s*\{[^{}]{0,500}?\b(?:cmd|command)["']?\s*:\s*"""
    r"""(["'`])((?:\\.|(?!\1)[^\\])*+)\1"""
)
_UNKNOWN = "no exit code"
_ESCAPES = {"n": "\n", "t": "\t"}


def _object_in(text: object) -> Record:
    with suppress(ValueError, RecursionError):
        if isinstance(found := json.loads(text) if isinstance(text, str) else text, dict):
            return found
    return {}


def changes_in_patch(patch: str, folder: str) -> list[FileChange]:
    return [
        FileChange(
            os.path.join(folder, path),
            *(tuple(line[1:] for line in lines if line[:1] == sign) for sign in "+-"),
        )
        for path, lines in files_in_patch(patch)
    ]


def _scripted_commands(script: ToolCall) -> list[ToolCall]:
    literals = (found[1] for found in re.findall(_SCRIPTED_COMMAND, script.input["input"], re.DOTALL))
    commands = (re.sub(r"(?s)\\(.)", lambda hit: _ESCAPES.get(hit[1], hit[1]), text) for text in literals)
    return [
        script._replace(id=f"{script.id}/{place}", tool="Bash", command=command)
        for place, command in enumerate(commands)
    ]


def _result(call: ToolCall, output: str, when: float | None) -> ToolResult:
    """Read a tool's output, which is JSON, or some header lines and then the text."""
    fields = _object_in(output)
    header, _, text = output.partition("\nOutput:\n")
    stated = re.search(_EXIT_CODE, header)
    code = int(stated[1]) if stated else (fields.get("metadata") or fields).get("exit_code")
    if code is not None:
        outcome = f"exit {code}" if code else "ok"
    elif "rejected" in header[:200].lower():
        outcome = "denied"
    elif "aborted" in header[:200]:
        outcome = "interrupted"
    elif call.command and not re.search("(?i)failed|error", header[:200]):
        outcome = _UNKNOWN
    else:
        outcome = "ok" if output.startswith("Success") else "failed"
    return ToolResult(call, when, outcome not in ("ok", _UNKNOWN), outcome, str(fields.get("output", text)))


def _script_results(script: ToolCall, parts: list[str], when: float | None) -> Iterator[ToolResult]:
    """Yield the results of a script's commands. It prints what it likes, so they may have no exit code."""
    calls, printed = _scripted_commands(script), [part for part in parts if "exit_code" in _object_in(part)]
    broke = "".join(parts[:1]).startswith("Script failed")
    for place, call in enumerate(calls):
        if len(printed) == len(calls):
            yield _result(call, printed[place], when)
        elif broke and call is calls[-1]:
            yield ToolResult(call, when, True, "failed", "")
        else:
            yield ToolResult(call, when, False, _UNKNOWN, "\n".join(parts))


class RawCalls:
    """Pairs each call with its output."""

    def __init__(self) -> None:
        self.waiting: dict[str, ToolCall] = {}
        self._processes: dict[str, ToolCall] = {}  # commands that outlived their call, by Codex's number

    def call(self, raw: Record, when: float | None, folder: str) -> Iterator[ToolCall]:
        """Remember a call, and yield its commands at once, because they may never finish."""
        name = str(raw.get("name") or raw["type"].removesuffix("_call"))
        arguments = _object_in(raw.get("arguments") or raw.get("action")) or {"input": raw.get("input", "")}
        if str(raw.get("namespace")).startswith("mcp__"):
            name = f"{raw['namespace'].removesuffix('__')}__{name}"
        folder = os.path.join(folder, arguments["workdir"]) if arguments.get("workdir") else folder
        call = ToolCall(str(raw.get("call_id") or raw.get("id")), name, arguments, when, folder)
        if name in _SHELLS:
            command = arguments.get("cmd") or arguments.get("command") or ""
            call = call._replace(tool="Bash", command=tools.command_line(command))
            if patching := re.match(_APPLIES_PATCH, call.command):
                patch = call.command if isinstance(command, str) else command[-1]
                folder = os.path.join(folder, patching[1]) if patching[1] else folder
                call = ToolCall(call.id, "apply_patch", {"input": patch}, when, folder)
        self.waiting[call.id] = call
        if call.command:
            yield call
        elif name == "exec":
            yield from _scripted_commands(call)

    def output(self, raw: Record, when: float | None) -> Iterator[Event]:
        if not (call := self.waiting.pop(str(raw.get("call_id")), None)):
            return
        output = raw["output"]
        if isinstance(output, list):
            parts = [str(part.get("text", "")) for part in output]
        else:
            parts = [output if isinstance(output, str) else str(output.get("content", ""))]
        text = "\n".join(parts)
        if call.tool == "write_stdin":
            call = self._processes.pop(str(call.input.get("session_id")), call)
        if call.tool == "request_user_input":
            if said := prompts.answers(call.input["questions"], _object_in(text).get("answers") or {}):
                yield Remark(f"{call.id}/answer", "answer", said)
        elif call.command and (running := re.search(_STILL_RUNNING, text.partition("\nOutput:")[0])):
            self._processes[running[1]] = call
        elif call.command:
            yield _result(call, text, when)
        elif call.tool == "exec":
            yield from _script_results(call, parts, when)
        elif call.tool == "apply_patch":
            changes = changes_in_patch(call.input.get("input") or call.input.get("patch", ""), call.folder)
            for result in tools.patch_results(_result(call, text, when), changes):
                yield from (result.call, result)
        elif call.tool.startswith("mcp__") or call.tool == "view_image":
            yield call

    def spawned(self, raw: Record) -> list[str]:
        """Return the id of the subagent that this output announces, if it does."""
        call = self.waiting.get(str(raw.get("call_id")))
        thread = call and call.tool == "spawn_agent" and _object_in(raw["output"]).get("agent_id")
        return [str(thread)] if thread else []
