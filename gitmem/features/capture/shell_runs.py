"""What a shell command can have done to the worktree, judged by its text."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from gitmem.adapters.clients.events import ToolResult
from gitmem.features.capture.shell_scripts import UNKNOWN, Command, commands_in

# File times come from a coarser clock than the transcript's, and can trail it by a tick.
TICK = 0.01
# Each pattern matches the start of a command. Any other program may write any file.
_READS = (
    r"(ls|cat|head|tail|wc|[ef]?grep|rg|echo|printf|pwd|true|false|test|\[|sleep|diff|nl|cut|tr|stat|which|jq"
    r"|touch|mkdir|chmod|set|export|for|exit|wait|date|ps|tree|seq|uniq|du|file|gh|git|git-mem)( |$)|$"
    r"|sort(?!.* -o)( |$)|find (?!.*-(exec|ok|delete))|sed (?!(.* )?(-[a-zA-Z]*i|--in-place))"
)
_CHECKS = (
    r"(?!.* (-u|-*[a-z-]*(update|fix|write|bless|accept)\S*)( |$))"
    r"(timeout \w+ )?((uv|poetry|pipenv) run |python[\d.]* -m |npx |bunx |bundle exec )*"
    r"(pytest|unittest|mypy|pyright|flake8|pylint|ruff check|jest|vitest|rspec|eslint|tsc .*--noEmit"
    r"|(go|cargo|make|npm|pnpm|yarn|bun|dotnet|mvn|gradlew?)( run)? (test|vet|check|typecheck))( |$)"
)
_WRITES_ITS_ARGUMENTS = r"(sed|cp|mv|rm|ln|tee|truncate|git mv|git rm) "
_GIT_MOVES = r"checkout|switch|restore|reset|stash|pull|merge|rebase|revert|cherry-pick|am"
_NO_COMMIT = {"-n", "--no-commit", "--squash"}


def _targets(command: Command) -> list[str] | None:
    """Return the words that name the files or folders which a command may write, or None if it is any."""
    line = " ".join(["git", *command.git] if command.program == "git" else command.words).replace("\n", " ")
    outputs = [name for name, _ in command.outputs]
    if command.git[:1] == ["apply"]:
        return None
    if not re.match("git (mv|rm) ", line) and re.match(f"{_READS}|{_CHECKS}", line):
        return outputs
    return outputs + command.words[1:] if re.match(_WRITES_ITS_ARGUMENTS, line) else None


def may_name(word: str, path: str) -> bool:
    """Return whether a command's word can stand for a file, or for a folder above it."""
    name = os.path.basename(os.path.normpath(word))
    if UNKNOWN in name and (ending := name.rpartition(UNKNOWN)[2]).startswith("."):
        return path.endswith(ending) or "{" in ending  # as in *.py
    return name in (".", "..", *path.split("/")) or bool({UNKNOWN, "{", "["} & set(name))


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
    def _writers(self) -> list[tuple[Command, list[str] | None]]:
        commands = self.commands if self.result.outcome != "denied" else []
        return [(command, targets) for command in commands if (targets := _targets(command)) != []]

    @property
    def writes(self) -> bool:
        """Whether it may write lines of its own, and not only read files or have git put others in place."""
        return bool(self._writers)

    def writers_of(self, path: str) -> list[Command]:
        """Return the commands that may write lines of their own into a file."""
        return [
            command
            for command, targets in self._writers
            if targets is None or any(may_name(word, path) for word in targets)
        ]

    def aims_at(self, path: str) -> bool:
        """Return whether it may write a file, and says so by its name or by a pattern."""
        by_pattern = any(may_name(word, path) for _, targets in self._writers for word in targets or ())
        return by_pattern or (self.names(path) and bool(self.writers_of(path)))

    @cached_property
    def may_commit(self) -> bool:
        return bool(self.git("commit")) or any(targets is None for _, targets in self._writers)

    @cached_property
    def has_git_write(self) -> bool:
        """Whether git may write files in it, or a hook of git's."""
        return bool(self.git(f"{_GIT_MOVES}|commit"))

    @property
    def touches_files(self) -> bool:
        return self.writes or self.has_git_write

    def covers(self, when: float) -> bool:
        return self.start - TICK <= when <= self.end + TICK / 10

    def names(self, path: str) -> bool:
        name = path.rpartition("/")[2]
        return name in self.script and bool(
            re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w.-])", self.script)
        )

    def sources(self) -> Iterator[str]:
        """Yield what may name a commit whose lines git put into the worktree without committing them."""
        has_stopped = self.result.failed or "CONFLICT" in self.result.output
        for name, *words in self.git("checkout|restore|merge|pull|cherry-pick|revert"):
            words = [word.removeprefix("--source=") for word in words]
            named = [word.rpartition("..")[2] for word in words if not word.startswith("-")]
            if name == "restore" or (name == "checkout" and named[1:] and not {"-b", "-B"} & set(words)):
                yield from named[:1]
            elif name != "checkout" and (has_stopped or _NO_COMMIT & set(words)):
                named = ["FETCH_HEAD"] if name == "pull" else named
                yield from (f"{word}^" if name == "revert" else word for word in named[:10])
        patches = self.git("apply") or any(command.program == "patch" for command in self.commands)
        for _, *words in self.git("show|cat-file|diff|format-patch"):
            named = [word.rpartition("..")[2] for word in words if not word.startswith("-")]
            yield from (word.partition(":")[0] for word in named[:10] if patches or ":" in word)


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
