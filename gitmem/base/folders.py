"""Finding a clone's folders, and reading its small files, without git or `pathlib`, which start slowly."""

import os

from gitmem.base import layout


class Folders:
    """A worktree's root, its git folder, and the git folder that all of the clone's worktrees share."""

    def __init__(self, root: str, git_dir: str, common_dir: str) -> None:
        self.root, self.git_dir, self.common_dir = root, git_dir, common_dir
        self.state, self.worktree = (
            os.path.join(common_dir, layout.STATE),
            os.path.relpath(git_dir, common_dir),
        )

    def root_of(self, worktree: str) -> str:
        """Return the root of the clone's worktree of this name, or "" if git's files name none."""
        if worktree == ".":
            return os.path.dirname(self.common_dir)
        git_dir = os.path.join(self.common_dir, worktree)
        if not os.path.isfile(pointer := os.path.join(git_dir, "gitdir")):
            return ""
        return os.path.dirname(os.path.normpath(os.path.join(git_dir, _first_line(pointer))))


def guess_folders(folder: str) -> Folders | None:
    """Find the worktree around a folder without waiting for git. Whoever acts on the guess checks it."""
    while not os.path.exists(git_dir := os.path.join(folder, ".git")):
        if folder == os.path.dirname(folder):
            return None
        folder = os.path.dirname(folder)
    if os.path.isfile(git_dir):
        git_dir = os.path.realpath(os.path.join(folder, _first_line(git_dir).removeprefix("gitdir: ")))
    common_dir = git_dir
    if os.path.isfile(pointer := os.path.join(git_dir, "commondir")):
        common_dir = os.path.normpath(os.path.join(git_dir, _first_line(pointer)))
    return Folders(folder, git_dir, common_dir)


def start_of_file(path: str) -> str:
    """Return up to a megabyte of a file's text, or "" for what cannot be read."""
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return ""
    with open(path, "rb") as stream:
        return stream.read(1 << 20).decode(errors="replace").removeprefix("\ufeff")


def _first_line(path: str) -> str:
    with open(path, "rb") as stream:
        return os.fsdecode(stream.readline(4096).strip())
