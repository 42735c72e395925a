"""The events of a call to one of the tools in `common_tools.py`, for readers."""

import os
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from gitmem.adapters.clients.common_tools import as_arguments, command_of, edits_of, path_of, workdir_of
from gitmem.adapters.clients.events import ToolCall, ToolResult
from gitmem.adapters.clients.jsonl import JsonlReader
from gitmem.adapters.git.patches import read_patch
from gitmem.base.records import FileChange

UNKNOWN_OUTCOME = "no exit code"


class CallReader(JsonlReader):
    """The reader of a file in which a tool's call and its result are separate records."""

    @cached_property
    def unanswered(self) -> dict[str, ToolCall]:
        return {}

    def began(self, call: ToolCall) -> ToolCall:
        self.unanswered[call.id] = call
        return call

    def is_settled(self) -> bool:
        return not self.unanswered  # a result can only be read after its call


def call_of(name: str, tool: str, arguments: object, when: float | None, folder: str) -> ToolCall:
    given = as_arguments(arguments)
    if (command := command_of(tool, given)) and (workdir := workdir_of(given)):
        folder = os.path.normpath(os.path.join(folder, workdir))
    return ToolCall(name, tool, given, when, folder, path_of(tool, given), command)


def outcome_of(exit_code: object, otherwise: str) -> str:
    return f"exit {exit_code}".replace("exit 0", "ok") if isinstance(exit_code, int) else otherwise


def _without(lines: list[str], others: list[str]) -> Iterator[str]:
    """Yield the lines in order, leaving each out as often as `others` has it."""
    left = Counter(others)
    for line in lines:
        left[line] -= 1
        if left[line] < 0:
            yield line


def change_between(path: str, before: list[str], after: list[str]) -> FileChange:
    return FileChange(path, tuple(_without(after, before)), tuple(_without(before, after)))


def results_of(
    call: ToolCall, when: float | None, outcome: str, output: str = "", diff: object = None
) -> Iterator[ToolCall | ToolResult]:
    """Yield a call's result. A patch gives a call and a result for each of its files.

    `diff` is the client's own account of a one-file edit. Without it, the call's arguments must tell.
    """
    result = ToolResult(call, when, outcome not in ("ok", UNKNOWN_OUTCOME), outcome, output)
    edits = edits_of(call.tool, call.input) if outcome == "ok" else []
    changes = [change_between(each.path, each.before.splitlines(), each.after.splitlines()) for each in edits]
    if changes and call.path:
        shown = read_patch(call.path, diff) if diff and isinstance(diff, str) else FileChange(call.path)
        yield result._replace(change=shown if shown.added or shown.removed else changes[0])
        return
    yield result
    for place, change in enumerate(changes):
        yield (of_file := call._replace(id=f"{call.id}/{place}", path=change.path))
        yield result._replace(call=of_file, change=change)
