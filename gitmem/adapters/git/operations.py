"""Whether git is in the middle of something, such as a rebase, that a change to tracked files would upset."""

from gitmem.adapters.git.command import Git
from gitmem.base.errors import GitmemError
from gitmem.base.workspace import Worktree

_UNFINISHED = "{0} is in progress; finish it, or run `git {1}`"
_STATE_FILES = (
    ("rebase-apply/applying", _UNFINISHED.format("`git am`", "am --abort")),
    ("rebase-apply", _UNFINISHED.format("a rebase", "rebase --abort")),
    ("rebase-merge", _UNFINISHED.format("a rebase", "rebase --abort")),
    ("MERGE_HEAD", _UNFINISHED.format("a merge", "merge --abort")),
    ("BISECT_LOG", _UNFINISHED.format("a bisect", "bisect reset")),
    ("SQUASH_MSG", "a squash is pending; commit it, or run `git reset --merge`"),
    ("sequencer", _UNFINISHED.format("a cherry-pick or revert of several commits", "cherry-pick --quit")),
)
_STATE_REFS = (
    ("CHERRY_PICK_HEAD", _UNFINISHED.format("a cherry-pick", "cherry-pick --abort")),
    ("REVERT_HEAD", _UNFINISHED.format("a revert", "revert --abort")),
)


def unfinished_operation(worktree: Worktree) -> str | None:
    """Return what is in progress in this worktree and the way out of it, or None."""
    for name, reason in _STATE_FILES + _STATE_REFS:
        if (worktree.git_dir / name).exists():
            return reason
    if (worktree.git_dir / "reftable").exists():  # where refs are not files
        for name, reason in _STATE_REFS:
            if Git(worktree).run("rev-parse", "-q", "--verify", name, check=False):
                return reason
    return None


def require_no_operation(worktree: Worktree) -> None:
    if reason := unfinished_operation(worktree):
        raise GitmemError(f"the bank was not changed, because {reason}")
