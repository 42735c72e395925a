"""A commit by `git commit --only`, which signs, filters and runs hooks."""

import os
from collections.abc import Callable

from gitmem.adapters.git.command import Git, join_names, run_git, split_names
from gitmem.adapters.git.commit.locking import patiently
from gitmem.adapters.git.commit.survey import FolderStatus, branch_and_tip, literal

IN_BANK_COMMIT = "GITMEM_BANK_COMMIT"
_PATHS_ON_STDIN = ("--pathspec-from-file=-", "--pathspec-file-nul")


def commit(survey: FolderStatus, paths: list[str], subject: str) -> str:
    git = survey.git
    before = _entries(survey)
    new = [path for path in paths if path not in before and survey.exists(path)]
    message = ("--cleanup=whitespace", "-m", subject)
    run = _as_the_user_would(git)
    try:
        if new:
            # Only the intent is recorded, so that a commit of the user's cannot sweep these files up.
            patiently(lambda: git.run("add", "-N", "-f", *_PATHS_ON_STDIN, stdin=_pathspecs(new)))
        only = ("commit", "-q", "--only", *message, *_PATHS_ON_STDIN)
        patiently(lambda: run(*only, stdin=_pathspecs(paths), **{IN_BANK_COMMIT: "1"}))
    except BaseException:
        _take_back(survey, new, before)
        raise
    return branch_and_tip(git)[1]


def _pathspecs(paths: list[str]) -> bytes:
    return join_names(map(literal, paths))


def _as_the_user_would(git: Git) -> Callable[..., bytes]:
    """Hooks inherit --git-dir, which would turn their commands in other repositories on this one."""
    root = str(git.worktree.root)
    found = os.fsdecode(run_git("-C", root, "rev-parse", "--absolute-git-dir", check=False))
    if found != f"{git.worktree.git_dir}\n":
        return git.run
    return lambda *arguments, **options: run_git("-C", root, *arguments, **options)


def _entries(survey: FolderStatus) -> dict[str, str]:
    rows = split_names(survey.git.run("ls-files", "-z", "--stage", "--", literal(survey.folder)))
    return {row.partition("\t")[2]: row for row in rows}


def _take_back(survey: FolderStatus, new: list[str], before: dict[str, str]) -> None:
    """Remove the intents, and return any entry that one displaced when a file became a folder."""
    git, now = survey.git, _entries(survey)
    # An interrupt during a post-commit hook comes too late: the files are in HEAD.
    landed = FolderStatus(survey.worktree, survey.folder)
    added = [p for p in new if p in now and (survey.is_committed(p) or not landed.is_committed(p))]
    if added:
        rows = [f"0 {now[path].split()[1]}\t{path}" for path in added]
        rows += [row for path, row in before.items() if path not in now]
        patiently(lambda: git.run("update-index", "-z", "--index-info", stdin=join_names(rows)))
