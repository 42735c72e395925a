"""When a bank commit would disturb the user. Each reason comes with the way out."""

import os
import tempfile

from gitmem.adapters.git.command import Git, join_names, split_names
from gitmem.adapters.git.commit.survey import FolderStatus, literal
from gitmem.base.errors import GitError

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
# Under reftable these are not files.
_STATE_REFS = (
    ("CHERRY_PICK_HEAD", _UNFINISHED.format("a cherry-pick", "cherry-pick --abort")),
    ("REVERT_HEAD", _UNFINISHED.format("a revert", "revert --abort")),
)
_NAMED = 3


def unfinished_operation(git: Git) -> str | None:
    for name, reason in _STATE_FILES:
        if (git.worktree.git_dir / name).exists():
            return reason
    for name, reason in _STATE_REFS:
        if git.run("rev-parse", "-q", "--verify", name, check=False):
            return reason
    return None


def unsettled_head(survey: FolderStatus) -> str | None:
    if reason := unfinished_operation(survey.git):
        return reason
    if not survey.branch:
        return "HEAD is detached; switch to a branch"
    if conflicts := [path for path, code in survey.status.items() if "U" in code or code in ("AA", "DD")]:
        return f"there are unresolved conflicts ({_some(conflicts)}); resolve them"
    return None


def dirty_outside(survey: FolderStatus) -> str | None:
    if paths := survey.dirty_outside():
        return f"files outside the bank have changes ({_some(paths)}); commit or stash them first"
    return None


def outside_sparse_cone(survey: FolderStatus, paths: list[str]) -> str | None:
    git = survey.git
    if git.text("config", "--type=bool", "core.sparseCheckout", check=False) != "true":
        return None
    rows = split_names(git.run("ls-files", "-z", "-t", "--", literal(survey.folder)))
    if any(row.startswith("S ") and not survey.exists(row[2:]) for row in rows) or not _addable(
        git, [path for path in paths if survey.exists(path)]
    ):
        return f"the bank is outside the sparse checkout; run `git sparse-checkout add {survey.folder}`"
    return None


def _addable(git: Git, paths: list[str]) -> bool:
    """Git 2.39 has no command that only tests the sparse patterns, so `add` is tried on an empty index."""
    with tempfile.TemporaryDirectory(prefix="gitmem-") as scratch:
        try:
            git.run(
                "add", "--dry-run", "-N", "-f", "--pathspec-from-file=-", "--pathspec-file-nul",
                stdin=join_names(map(literal, paths)), GIT_INDEX_FILE=os.path.join(scratch, "index"),
            )  # fmt: skip
        except GitError:
            return False
    return True


def _some(paths: list[str]) -> str:
    more = f" and {len(paths) - _NAMED:,} more" if len(paths) > _NAMED else ""
    return ", ".join(paths[:_NAMED]) + more
