"""How far the bank is from the code. Hooks make capped CLI look-ups; the command walks with pygit2."""

import os
from pathlib import Path
from typing import NamedTuple

from gitmem.adapters.git.lookup import AGAINST_SLOW_DIFF, Lookup
from gitmem.base import layout
from gitmem.base.errors import GitError
from gitmem.base.layout import BANK
from gitmem.base.workspace import Worktree

_BANK_PATHS = ("--", f"{BANK}/", f":(exclude){BANK}/{layout.COPIES}")
_BINARY_PROBE = 8000  # git looks this far for a NUL


class Freshness(NamedTuple):
    behind: int
    dirty: int
    capped: bool = False  # the search gave up, so `behind` is a lower bound


def in_rebase(worktree: Worktree) -> bool:
    return any((worktree.git_dir / name).exists() for name in ("rebase-merge", "rebase-apply"))


def _lines_in(path: Path) -> int:
    """As `git diff --numstat` would count a new file."""
    if path.is_symlink():
        return 1
    content = path.read_bytes() if path.is_file() else b""
    if not content or b"\0" in content[:_BINARY_PROBE]:
        return 0
    return content.count(b"\n") + (not content.endswith(b"\n"))


class UncommittedLines:
    """Always by the CLI: libgit2's status takes no pathspec, and runs no filters."""

    def __init__(self, worktree: Worktree, seconds: float = 3600, index: str | None = None) -> None:
        self.worktree, self.seconds, self.index = worktree, seconds, index
        self.changed = Lookup(
            worktree, "diff-index", "--numstat", "-z", "HEAD", *_BANK_PATHS, AGAINST_SLOW_DIFF, index=index
        )
        self.untracked = self._git("ls-files", "-z", "--others", "--exclude-standard")

    def _git(self, *arguments: str) -> Lookup:
        return Lookup(self.worktree, *arguments, *_BANK_PATHS, index=self.index)

    def count(self) -> int:
        new = self.untracked.text(self.seconds)
        try:
            rows = self.changed.text(self.seconds).split("\0")
        except GitError:
            if Lookup(self.worktree, "rev-parse", "-q", "--verify", "HEAD").text(self.seconds, (0, 1)):
                raise
            rows = []  # before the first commit, staged files are new too
            new += self._git("ls-files", "-z").text(self.seconds)
        changed = sum(int(field) for row in rows for field in row.split("\t")[:2] if field.isdigit())
        return changed + sum(_lines_in(self.worktree.root / name) for name in new.split("\0") if name)


class CommitsBehind:
    """Those since the last to change the bank, or all if none did. A cap bounds the search."""

    def __init__(self, worktree: Worktree, seconds: float = 3600, cap: int | None = None) -> None:
        self.worktree, self.seconds, self.cap = worktree, seconds, cap
        floor = [f"^HEAD~{cap}"] if cap else []
        self.last = Lookup(worktree, "rev-list", "--ignore-missing", "-1", "HEAD", *floor, *_BANK_PATHS)

    def count(self) -> int:
        since = [f"^{commit}" for commit in self.last.text(self.seconds).split()]
        options = ("--ignore-missing", "--count", f"--max-count={self.cap or -1}")
        return int(Lookup(self.worktree, "rev-list", *options, "HEAD", *since, "--").text(self.seconds))


class Probe:
    """A hook's measurement. It starts at once, and `result` collects it."""

    SECONDS = 3.0

    def __init__(self, worktree: Worktree, cap: int, index: str | None = None) -> None:
        self.behind = CommitsBehind(worktree, self.SECONDS, cap)
        self.dirty = UncommittedLines(worktree, self.SECONDS, index)

    def result(self) -> Freshness:
        behind = self.behind.count()
        return Freshness(behind, self.dirty.count(), behind == self.behind.cap)


def measure(worktree: Worktree) -> Freshness:
    """Exact, however long the history."""
    from gitmem.adapters.git.engine import reason_for_cli  # these imports are too slow for a hook

    dirty, behind = UncommittedLines(worktree), None
    if not reason_for_cli(worktree):
        from gitmem.adapters.git.pygit2_freshness import commits_behind

        behind = commits_behind(worktree, layout.COPIES)
    return Freshness(CommitsBehind(worktree).count() if behind is None else behind, dirty.count())


def hook_index() -> str | None:
    """Under `git commit -a` or `git commit PATH`, what is being committed is not in the usual index."""
    return os.path.abspath(index) if (index := os.environ.get("GIT_INDEX_FILE")) else None
