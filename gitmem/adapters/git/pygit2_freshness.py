"""Counting the commits since the bank's last, with pygit2."""

import pygit2

from gitmem.base.layout import BANK
from gitmem.base.workspace import Worktree


def _bank_entries(commit: pygit2.Commit, without: str) -> list[tuple[object, ...]]:
    tree = commit.tree
    bank = tree[BANK] if BANK in tree else None  # noqa: SIM401 (a Tree has no get)
    if not isinstance(bank, pygit2.Tree):
        return []
    return [(item.raw_name, item.id, item.filemode) for item in bank if item.name != without]


def _last_change(commit: pygit2.Commit, without: str) -> pygit2.Commit | None:
    """As in `git log -1 -- PATH`, a merge leads to the first parent that has the same bank."""
    bank = _bank_entries(commit, without)
    while parents := commit.parents:
        same = next((parent for parent in parents if _bank_entries(parent, without) == bank), None)
        if same is None:
            return commit
        commit = same
    return commit if bank else None


def commits_behind(worktree: Worktree, without: str) -> int | None:
    """None where libgit2 cannot tell, as at the end of a shallow history in a linked worktree."""
    try:
        repository = pygit2.Repository(str(worktree.git_dir))
        if repository.head_is_unborn:
            return 0
        head = repository.head.peel(pygit2.Commit)
        walker = repository.walk(head.id)
        if last := _last_change(head, without):
            walker.hide(last.id)
        return sum(1 for _ in walker)
    except (KeyError, pygit2.GitError):
        return None
