"""How far the bank is from the code. These are the git CLI's look-ups, which run side by side."""

import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from gitmem.adapters.git.command import AGAINST_SLOW_DIFF, Git, split_names
from gitmem.base import files, layout
from gitmem.base.errors import GitError
from gitmem.base.layout import BANK
from gitmem.base.workspace import Worktree

_BANK_PATHS = ("--", f"{BANK}/", f":(exclude){BANK}/{layout.COPIES}")
_BINARY_PROBE = 8000  # git looks this far for a NUL
_ORIGIN_BRANCHES = 100


class Freshness(NamedTuple):
    behind: int
    dirty: int
    capped: bool = False  # the search gave up, so `behind` is a lower bound
    from_init: int = 0  # the lines of `dirty` that a bank which was never committed had at `init`


def in_rebase(worktree: Worktree) -> bool:
    return any((worktree.git_dir / name).exists() for name in ("rebase-merge", "rebase-apply"))


def record_origin(worktree: Worktree) -> None:
    """Note a new bank's size, and the tips of HEAD and the newest branches. It is behind none of those."""
    git, lines = Git(worktree), UncommittedLines(worktree).count()
    newest = ("--sort=-committerdate", f"--count={_ORIGIN_BRANCHES}", "--format=%(objectname)")
    tips = git.text("for-each-ref", *newest, "refs/heads", "refs/remotes", check=False)
    head = git.text("rev-parse", "-q", "--verify", "HEAD", check=False)
    files.write_atomic(worktree.state / layout.BANK_ORIGIN, f"lines {lines}\n{head}\n{tips}\n")


def origin_of(worktree: Worktree) -> list[str]:
    """Return the commits that `record_origin` noted. Git may have pruned some since."""
    return re.findall(r"(?m)^[0-9a-f]{40,64}$", files.read_or_empty(worktree.state / layout.BANK_ORIGIN))


def _lines_in(path: Path) -> int:
    """Count a new file's lines as `git diff --numstat` would."""
    if path.is_symlink():
        return 1
    content = path.read_bytes() if path.is_file() else b""
    if not content or b"\0" in content[:_BINARY_PROBE]:
        return 0
    return content.count(b"\n") + (not content.endswith(b"\n"))


class UncommittedLines:
    """Only the CLI counts them: libgit2's status takes no pathspec, and runs no filters."""

    def __init__(self, worktree: Worktree, seconds: float | None = None, index: str | None = None) -> None:
        self.git, self.seconds = Git(worktree), seconds
        self.start = partial(self.git.remembered, sources=self._sources)
        if index:
            self.start = partial(self.git.look_up, index=index)
        self.changed = self.start("diff-index", "--numstat", "-z", "HEAD", *_BANK_PATHS, AGAINST_SLOW_DIFF)
        self.is_new_bank, self.from_init = False, 0  # `count` sets these
        self.untracked = self.start("ls-files", "-z", "--others", "--exclude-standard", *_BANK_PATHS)

    def _sources(self) -> Iterator[str]:
        root, git_dir = self.git.worktree.root, self.git.worktree.git_dir
        yield from (*self.git.index_file(), f"{root}/.gitignore", f"{git_dir}/info/exclude", f"{root}/{BANK}")
        for folder, below, names in os.walk(root / BANK):
            if folder == f"{root}/{BANK}" and layout.COPIES in below:
                below.remove(layout.COPIES)
            yield from (os.path.join(folder, name) for name in (*below, *names))

    def count(self) -> int:
        new = split_names(self.untracked.output(seconds=self.seconds))
        try:
            rows = split_names(self.changed.output(seconds=self.seconds))
        except GitError:
            if self.start("rev-parse", "-q", "--verify", "HEAD").output(accept=(0, 1), seconds=self.seconds):
                raise
            rows = []  # before the first commit, staged files are new too
            new += split_names(self.start("ls-files", "-z", *_BANK_PATHS).output(seconds=self.seconds))
        self.is_new_bank = f"{BANK}/{layout.STATUS}" in new
        if self.is_new_bank:
            origin = files.read_or_empty(self.git.worktree.state / layout.BANK_ORIGIN)
            self.from_init = int(found[1]) if (found := re.match(r"lines (\d{1,9})\n", origin)) else 0
        changed = sum(int(field) for row in rows for field in row.split("\t")[:2] if field.isdigit())
        return changed + sum(_lines_in(self.git.worktree.root / name) for name in new)


class CommitsBehind:
    """It counts the commits since the bank was made and since the last to change it, up to `cap`."""

    def __init__(self, worktree: Worktree, seconds: float | None = None, cap: int | None = None) -> None:
        self.worktree, self.seconds, self.cap = worktree, seconds, cap
        self.rev_list = partial(Git(worktree).remembered, "rev-list", "--ignore-missing")
        floor = [f"^HEAD~{cap}"] if cap else []
        self.last = self.rev_list("-1", "HEAD", *floor, *_BANK_PATHS)

    def count(self) -> int:
        last = self.last.output(seconds=self.seconds).decode().split()
        since = [f"^{commit}" for commit in (*last, *origin_of(self.worktree))]
        counting = self.rev_list("--count", f"--max-count={self.cap or -1}", "HEAD", *since, "--")
        return int(counting.output(seconds=self.seconds))


class Probe:
    """A hook's measurement. It starts at once, and `result` collects it."""

    SECONDS = 3.0

    def __init__(self, worktree: Worktree, cap: int, index: str | None = None) -> None:
        self.behind = CommitsBehind(worktree, self.SECONDS, cap)
        self.dirty = UncommittedLines(worktree, self.SECONDS, index)

    def result(self) -> Freshness:
        behind = self.behind.count()
        return Freshness(behind, self.dirty.count(), behind == self.behind.cap, self.dirty.from_init)


def hook_index() -> str | None:
    """Return the index being committed: under `git commit -a` or `git commit PATH`, a temporary one."""
    return os.path.abspath(index) if (index := os.environ.get("GIT_INDEX_FILE")) else None
