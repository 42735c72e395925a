"""A git command that only reads, and runs beside the caller's other work. It avoids `subprocess`."""

import os
import select
import time

from gitmem.adapters.git.startup import neutral_environment
from gitmem.base.errors import GitError
from gitmem.base.workspace import Worktree

# Matches nothing. Without a wildcard, `diff-index` on a path in the index's first folder takes quadratic
# time in git 2.39: six seconds for 50,000 files.
AGAINST_SLOW_DIFF = ":(glob).git/*"
_NO_LOCKS_NO_FETCH = {"GIT_OPTIONAL_LOCKS": "0", "GIT_ALLOW_PROTOCOL": ""}
_SIGKILL = 9  # importing `signal` would cost more than the look-up


class Lookup:
    def __init__(self, worktree: Worktree, *arguments: str, index: str | None = None) -> None:
        """`index` is the file that git named to one of its hooks."""
        self.name = arguments[0]
        root = str(worktree.root)
        self.output, sink = os.pipe()
        try:
            self.process = os.posix_spawnp(
                "git",
                ["git", "-C", root, "--git-dir", str(worktree.git_dir), "--work-tree", root, *arguments],
                neutral_environment() | _NO_LOCKS_NO_FETCH | ({"GIT_INDEX_FILE": index} if index else {}),
                file_actions=[
                    (os.POSIX_SPAWN_DUP2, sink, 1),
                    (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
                    (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
                ],
            )
        finally:
            os.close(sink)

    def text(self, seconds: float = 3600, codes: tuple[int, ...] = (0,)) -> str:
        """What it printed. It is killed if that takes longer than `seconds`."""
        deadline, received = time.monotonic() + seconds, bytearray()
        while ready := select.select([self.output], [], [], max(deadline - time.monotonic(), 0))[0]:
            if not (chunk := os.read(self.output, 1 << 16)):
                break
            received += chunk
        os.close(self.output)
        if not ready:
            os.kill(self.process, _SIGKILL)
        code = os.waitstatus_to_exitcode(os.waitpid(self.process, 0)[1])
        if not ready or code not in codes:
            outcome = f"exited with {code}" if ready else f"took over {seconds:g} s"
            raise GitError(f"`git {self.name}` {outcome}; see whether `git status` and `git log` work here")
        return os.fsdecode(bytes(received))
