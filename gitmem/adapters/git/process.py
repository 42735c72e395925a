"""The one place that starts git. Every hook loads it, so it does without the slow `subprocess`."""

import io
import os
import select
import time

from gitmem.base.errors import GitError
from gitmem.base.fast_start import SIGKILL, SIGPIPE, SIGTERM, TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Container, Iterator

# Git sets these for its own hooks; they would point a command elsewhere at the hook's repository.
REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
# Editors set these, and they would change what gitmem's own pathspecs mean.
_PATHSPEC_VARIABLES = tuple(f"GIT_{kind}_PATHSPECS" for kind in ("LITERAL", "GLOB", "NOGLOB", "ICASE"))
_CHUNK = 1 << 16
ANY_CODE = range(-255, 256)  # a negative one is the signal that ended git
Folder = str | os.PathLike[str] | None


class GitProcess:
    """Git starts at once and runs beside the caller, until `output` or `lines` collects what it printed.

    Without a folder, git finds the repository as the user's own command would, with its variables.
    """

    _is_detached = False

    def __init__(self, folder: Folder, /, *arguments: str, stdin: bytes = b"", **variables: str) -> None:
        dropped = REPOSITORY_VARIABLES + _PATHSPEC_VARIABLES if folder else ()
        environment = {name: value for name, value in os.environ.items() if name not in dropped}
        environment["GIT_OPTIONAL_LOCKS"] = "0"  # or even a read can make the user's own `git add` fail
        self.name = next(f"git {word}" for word in arguments if not word.startswith("-") and "=" not in word)
        self.exit_code, self.errors, self._unsent = 0, b"", memoryview(stdin)
        its_stdin, self._stdin = os.pipe()
        self._stdout, its_stdout = os.pipe()
        self._stderr, its_stderr = os.pipe()
        its_ends = (its_stdin, its_stdout, its_stderr)
        try:
            self._id = os.posix_spawnp(
                "git",
                ["git", "-C", folder or ".", *arguments],
                environment | variables,
                file_actions=[(os.POSIX_SPAWN_DUP2, end, number) for number, end in enumerate(its_ends)],
                setsid=self._is_detached,
                setsigdef=[SIGPIPE],  # Python ignores it, which the user's hooks do not expect
            )
        except FileNotFoundError:
            raise GitError("git is not on PATH; install git 2.34 or newer") from None
        finally:
            for end in its_ends:
                os.close(end)

    def output(self, *, accept: "Container[int]" = (0,), seconds: float | None = None) -> bytes:
        """Return what git printed. Raises GitError after `seconds`, or unless its exit code is accepted."""
        printed = b"".join(self._chunks(seconds))
        if self.exit_code not in accept:
            said = (printed[-2000:] + self.errors).decode(errors="replace").strip()
            raise GitError(f"{self.name} failed: {said or f'exit code {self.exit_code}'}")
        return printed

    def lines(self) -> "Iterator[bytes]":
        """Yield each complete line as git prints it, however git ends."""
        unfinished = bytearray()
        for chunk in self._chunks(None):
            complete, newline, rest = chunk.rpartition(b"\n")
            if newline:
                yield from io.BytesIO(unfinished + complete + newline)
                unfinished.clear()
            unfinished += rest

    def _chunks(self, seconds: float | None) -> "Iterator[bytes]":
        """Serve the three pipes together, since git stops when any one of them is full."""
        reading, writing, began = [self._stdout, self._stderr], [self._stdin], time.monotonic()
        os.set_blocking(self._stdin, False)
        try:
            while reading:
                left = None if seconds is None else max(began + seconds - time.monotonic(), 0)
                readable, writable, _ = select.select(reading, writing, [], left)
                if not (readable or writable) or (self._is_detached and left == 0):
                    self._signal(SIGKILL)
                    advice = "" if self._is_detached else "; see whether `git status` works here"
                    raise GitError(f"{self.name} took over {seconds:g} s{advice}")
                if writable and not self._send_more():
                    os.close(writing.pop())
                for pipe in readable:
                    if not (chunk := os.read(pipe, _CHUNK)):
                        reading.remove(pipe)
                        os.close(pipe)
                    elif pipe == self._stderr:
                        self.errors += chunk
                    else:
                        yield chunk
        finally:
            if reading:  # the caller gave up; on this signal git removes its lock files
                self._signal(SIGTERM)
            for pipe in reading + writing:
                os.close(pipe)
            self.exit_code = os.waitstatus_to_exitcode(os.waitpid(self._id, 0)[1])

    def _signal(self, number: int) -> None:
        os.kill(self._id, number)

    def _send_more(self) -> bool:
        """Write what the pipe takes, and return whether input is left for git to read."""
        try:
            self._unsent = self._unsent[os.write(self._stdin, self._unsent) :]
        except BrokenPipeError:
            return False
        return bool(self._unsent)


class DetachedGitProcess(GitProcess):
    """Git without a terminal, so that neither it nor ssh can ask anything. Its children end with it."""

    _is_detached = True

    def _signal(self, number: int) -> None:
        try:  # noqa: SIM105, because contextlib is slow to load
            os.killpg(self._id, number)
        except (ProcessLookupError, PermissionError):
            pass  # all have ended
