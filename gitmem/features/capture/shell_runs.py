"""What a shell command can have done to the worktree, judged by its text."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from gitmem.adapters.clients.events import ToolResult
from gitmem.features.capture.shell_scripts import Command, commands_in

# File times come from a coarser clock than the transcript's, and can trail it by a tick.
TICK = 0.01
_WRITES_NO_FILE = (
    r"ls|cat|head|tail|wc|[ef]?grep|rg|echo|printf|pwd|true|false|test|\[|sleep|diff|nl|cut|tr|stat|which"
    r"|touch|mkdir|chmod|set|export|gh|git-mem|"
)
_GIT_EDITS = ("apply", "mv", "rm")
_GIT_MOVES = r"checkout|switch|restore|reset|stash|pull|merge|rebase|revert|cherry-pick|am"
_NO_COMMIT = {"-n", "--no-commit", "--squash"}


def _writes(command: Command) -> bool:
    if command.outputs:
        return True
    if command.program == "git":
        return "".join(command.git[:1]) in _GIT_EDITS
    return not re.fullmatch(_WRITES_NO_FILE, command.program)


class Run:
    """One finished call of the shell tool."""

    def __init__(self, result: ToolResult) -> None:
        self.result, self.script = result, result.call.command
        self.start, self.end = result.call.when or 0.0, result.when or 0.0

    @cached_property
    def commands(self) -> list[Command]:
        return list(commands_in(self.script))

    def git(self, subcommands: str) -> list[list[str]]:
        """Return the words of each git command whose name matches the pattern."""
        return [each.git for each in self.commands if each.git and re.fullmatch(subcommands, each.git[0])]

    @cached_property
    def writes(self) -> bool:
        """Whether it may write lines of its own, and not only read files or have git put others in place."""
        return self.result.outcome != "denied" and any(map(_writes, self.commands))

    @cached_property
    def touches_files(self) -> bool:
        return self.writes or bool(self.git(f"{_GIT_MOVES}|commit"))

    def covers(self, when: float) -> bool:
        return self.start - TICK <= when <= self.end + TICK / 10

    def names(self, path: str) -> bool:
        name = path.rpartition("/")[2]
        return name in self.script and bool(
            re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w.-])", self.script)
        )

    def sources(self) -> Iterator[str]:
        """Yield what may name a commit whose lines git put into the worktree without committing them."""
        for name, *words in self.git("checkout|restore|merge|cherry-pick|revert"):
            words = [word.removeprefix("--source=") for word in words]
            named = [word.rpartition("..")[2] for word in words if not word.startswith("-")]
            if name == "restore" or (name == "checkout" and named[1:] and not {"-b", "-B"} & set(words)):
                yield from named[:1]
            elif name != "checkout" and (self.result.failed or _NO_COMMIT & set(words)):
                yield from (f"{word}^" if name == "revert" else word for word in named[:10])


def stash_balance(runs: Sequence[Run]) -> tuple[bool, bool]:
    """Return whether the runs took out a stash that was made before them, and whether they left one."""
    took_older, own = False, 0
    for _, *words in (command for run in runs for command in run.git("stash")):
        action = "".join(words[:1])
        if action in ("pop", "apply", "branch"):
            took_older |= not own
            own = max(own - 1, 0)
        elif action not in ("list", "show", "drop", "clear"):
            own += 1
    return took_older, bool(own)
