"""What a commit of one folder would start from. Nothing here writes or takes a lock."""

import os
from functools import cached_property

from gitmem.adapters.git.command import Git, split_names
from gitmem.base.workspace import Worktree

_STATUS = ("status", "--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules=dirty")
_SUBMODULE = "160000"


def literal(path: str) -> str:
    return f":(literal){path}"


def branch_and_tip(git: Git) -> tuple[str, str]:
    """The branch is empty on a detached HEAD, and the tip on an unborn branch."""
    branch = os.fsdecode(git.run("symbolic-ref", "-q", "HEAD", check=False)).removesuffix("\n")
    return branch, git.text("rev-parse", "-q", "--verify", "HEAD", check=False)


class FolderStatus:
    """Paths are relative to the root of the worktree."""

    def __init__(self, worktree: Worktree, folder: str) -> None:
        self.worktree, self.folder = worktree, folder
        self.git = Git(worktree)
        self.branch, self.tip = branch_and_tip(self.git)

    @cached_property
    def status(self) -> dict[str, str]:
        """Git's two letters for each path; four for one that is both staged as deleted and untracked."""
        codes: dict[str, str] = {}
        for row in split_names(self.git.run(*_STATUS)):
            codes[row[3:]] = codes.get(row[3:], "") + row[:2]
        return codes

    @cached_property
    def _in_head(self) -> dict[str, list[str]]:
        listing = self.git.run("ls-tree", "-r", "-z", self.tip, literal(self.folder)) if self.tip else b""
        rows = (row.partition("\t") for row in split_names(listing))
        return {path: details.split() for details, _, path in rows}

    def is_committed(self, path: str) -> bool:
        return path in self._in_head

    def committed_text(self, path: str) -> str:
        if not self.is_committed(path):
            return ""
        return self.git.run("cat-file", "--filters", f"{self.tip}:{path}").decode("utf-8-sig", "replace")

    def exists(self, path: str) -> bool:
        """As git sees it: a file or a symlink, and not behind a symlink."""
        file = self.worktree.root / path
        return (file.is_file() or file.is_symlink()) and file.parent.resolve() == file.parent

    def dirty_outside(self) -> list[str]:
        return [path for path in self.status if not path.startswith(f"{self.folder}/")]

    def changes(self) -> set[str]:
        """The folder's files that differ from HEAD, without new ones that git is told to ignore."""
        staged_by_force = ("ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
        ignored = set(split_names(self.git.run(*staged_by_force, "--", literal(self.folder))))
        return {
            path
            for path, code in self.status.items()
            if path.startswith(f"{self.folder}/")
            and (self._differs(path, code) if self.is_committed(path) else self._is_new(path, ignored))
        }

    def _is_new(self, path: str, ignored: set[str]) -> bool:
        return self.exists(path) and path not in ignored

    def _differs(self, path: str, code: str) -> bool:
        mode, _, blob = self._in_head[path]
        if mode == _SUBMODULE:
            return False
        if not self.exists(path):
            return True
        if code == "D ":  # the user is untracking an ignored file
            return False
        # The file may have undone what is staged.
        return (" " in code and "?" not in code) or self.git.text("hash-object", "--", path) != blob
