"""The lines that shell commands spell out as they write them, which a transcript shows without a worktree."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gitmem.adapters.clients.codex.raw_calls import changes_in_patch
from gitmem.base.records import FileChange
from gitmem.features.capture.cleaning import RepositoryPaths
from gitmem.features.capture.shell_runs import Run, may_name
from gitmem.features.capture.shell_scripts import UNKNOWN, Command

_ESCAPES = {"n": "\n", "t": "\t", "\\": "\\"}


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], UNKNOWN), text)


def _operands(command: Command) -> list[str]:
    return [word for word in command.words[1:] if not word.startswith("-")]


def _printed(command: Command, stdin: str | None) -> str | None:
    """Return what the command prints, if its words and its input tell."""
    program, arguments = command.program, command.words[1:]
    if program == "tee" or (program == "cat" and arguments in ([], ["-"])):
        return stdin
    if program == "echo":
        option = arguments.pop(0) if arguments[:1] in (["-e"], ["-n"]) else ""
        return _unescaped(" ".join(arguments)) if option == "-e" else " ".join(arguments)
    if program == "printf" and arguments:
        if arguments[0] in ("%s", r"%s\n"):
            return _unescaped(arguments[0][2:]).join(arguments[1:])
        return _unescaped(arguments[0]).replace("%", UNKNOWN)
    return None


def _with_streams(run: Run) -> Iterator[tuple[Command, str | None, str | None]]:
    """Yield each command with its input and its output, as far as the script tells them."""
    printed = None
    for command in run.commands:
        stdin = printed if command.stdin is None and command.after == "|" else command.stdin
        printed = _printed(command, stdin)
        yield command, stdin, printed


class Spelled(NamedTuple):
    """What some runs' own text says that they wrote to one file."""

    lines: list[str]
    is_all: bool  # they can have added no other line
    only_appends: bool


def spelled_out(runs: Iterable[Run], path: str) -> Spelled:
    lines, is_all, only_appends = list[str](), True, True
    for run in runs:
        writers = set(map(id, run.writers_of(path)))
        for command, _, printed in _with_streams(run) if writers else ():
            if id(command) in writers:
                lines += (printed or "").split("\n")
                is_all &= printed is not None and UNKNOWN not in printed
                modes = [appends for name, appends in command.outputs if may_name(name, path)]
                only_appends &= bool(modes) and all(modes)
    return Spelled(lines, is_all, is_all and only_appends)


def _writes_of(run: Run) -> Iterator[tuple[FileChange, bool]]:
    """Yield each write, and whether it keeps what the file held."""
    for command, stdin, printed in _with_streams(run):
        if command.after == "||":
            continue  # nothing tells whether it ran
        if command.program in ("apply_patch", "applypatch"):
            patch = stdin or "".join(command.words[1:2])
            yield from ((change, True) for change in changes_in_patch(patch, command.folder))
        files = list(command.outputs)
        if command.program in ("tee", "rm"):
            files += [(name, bool({"-a", "--append"} & set(command.words))) for name in _operands(command)]
        lines = tuple(line for line in (printed or "").splitlines() if UNKNOWN not in line)
        for name, appends in files:
            yield FileChange(os.path.join(command.folder, name), lines), appends


def shown_writes(runs: Iterable[Run], places: RepositoryPaths) -> list[tuple[FileChange, float]]:
    """Return what the runs that succeeded wrote to each file of the repository, and when they last did."""
    written: dict[str, tuple[FileChange, float]] = {}
    for run in runs:
        if run.result.failed or not re.search(">|tee|apply_?patch|rm", run.script):
            continue
        for change, appends in _writes_of(run):
            if UNKNOWN in change.path or change.path.startswith("~"):
                continue
            path, inside = places.name(change.path, run.result.call.folder)
            if inside and path.partition("/")[0] not in (".git", ".."):
                before = written[path][0] if appends and path in written else FileChange(path)
                whole = FileChange(path, before.added + change.added, before.removed + change.removed)
                written[path] = whole, run.end
    return [(change, when) for change, when in written.values() if change.added or change.removed]
