"""Whether git is in the middle of something, such as a rebase, that a change to tracked files would upset."""

from gitmem.adapters.git.command import Git
from gitmem.base.errors import GitmemError
from gitmem.base.workspace import Worktree

_UNFINISHED = "{0} is in progress; finish it, or run `git {1}`"
_REBASE = _UNFINISHED.format("a rebase", "rebase --abort")
_STATE_FILES = (
    ("rebase-apply/applying", _UNFINISHED.format("`git am`", "am --abort")),
    ("rebase-apply", _REBASE),
    ("rebase-merge", _REBASE),
    ("MERGE_HEAD", _UNFINISHED.format("a merge", "merge --abort")),
    ("BISECT_LOG", _UNFINISHED.format("a bisect", "bisect reset")),
    ("SQUASH_MSG", "a squash is pending; commit it, or run `git reset --merge`"),
    ("sequencer", _UNFINISHED.format("a cherry-pick or revert of several commits", "cherry-pick --quit")),
)
_STATE_REFS = (
    ("CHERRY_PICK_HEAD", _UNFINISHED.format("a cherry-pick", "cherry-pick --abort")),
    ("REVERT_HEAD", _UNFINISHED.format("a revert", "revert --abort")),
)
# These can lie about for weeks while the user goes on working, so they stop only what gitmem does unasked.
_LINGERING = ("BISECT_LOG", "SQUASH_MSG", "sequencer")


def unfinished_operation(worktree: Worktree, ignored: tuple[str, ...] = ()) -> str | None:
    """Return what is in progress in this worktree and the way out of it, or None."""
    for name, reason in _STATE_FILES + _STATE_REFS:
        if name not in ignored and (worktree.git_dir / name).exists():
            return reason
    if (worktree.git_dir / "reftable").exists():  # where refs are not files
        for name, reason in _STATE_REFS:
            if Git(worktree).run("rev-parse", "-q", "--verify", name, check=False):
                return reason
    return None


def require_no_operation(worktree: Worktree) -> None:
    """Refuse a command of the user's while git has stopped half way through a rebase, a merge or the like."""
    reason = unfinished_operation(worktree, _LINGERING)
    if reason == _REBASE and Git(worktree).branch() != "HEAD":
        # A rebase detaches HEAD, so this one was abandoned. To abort it would throw away later commits.
        reason = unfinished_operation(worktree, (*_LINGERING, "rebase-apply", "rebase-merge"))
    if reason:
        raise GitmemError(f"the bank was not changed, because {reason}. Then run this command again")
