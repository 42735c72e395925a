"""Refs that lack some of their objects. One such ref makes the user's own `git fetch` and `git gc` fail."""

import os

from gitmem.adapters.git.command import Git
from gitmem.adapters.git.process import ANY_CODE
from gitmem.base.workspace import Workspace


def is_broken(workspace: Workspace, ref: str) -> bool:
    """Return whether the ref exists, but is unreadable or leads to an object that is gone."""
    git = Git(workspace.worktree)
    walk = git.look_up("rev-list", "--objects", "--quiet", "--missing=allow-promisor", ref, "--")
    walk.output(accept=ANY_CODE)
    if walk.exit_code <= 0:  # a git that was killed says nothing about the ref
        return False
    is_loose = (workspace.common_dir / ref).is_file()
    return is_loose or bool(git.run("rev-parse", "-q", "--verify", ref, check=False))


def broken_under(workspace: Workspace, prefix: str) -> list[str]:
    listed = Git(workspace.worktree).run("for-each-ref", "--format=%(refname)", prefix, check=False)
    # Git does not list a ref whose own file is damaged.
    loose = (path for path in (workspace.common_dir / prefix).rglob("*") if path.suffix != ".lock")
    names = {str(path.relative_to(workspace.common_dir)) for path in loose if path.is_file()}
    return [ref for ref in sorted(names.union(os.fsdecode(listed).split())) if is_broken(workspace, ref)]


def delete(workspace: Workspace, ref: str) -> None:
    git = Git(workspace.worktree)
    git.run("update-ref", "-d", ref, check=False)
    if (loose := workspace.common_dir / ref).is_file():  # git refuses to touch a ref that it cannot read
        loose.unlink()
        git.run("update-ref", "-d", ref)
