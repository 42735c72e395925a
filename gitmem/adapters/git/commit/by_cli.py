"""A commit by `git commit --only`, which signs, filters and runs hooks."""

import os
from collections.abc import Callable
from functools import partial

from gitmem.adapters.git.command import Git, join_names, literal, split_names
from gitmem.adapters.git.commit.folder_status import FolderStatus
from gitmem.adapters.git.commit.locking import patiently
from gitmem.adapters.git.process import ANY_CODE, GitProcess

IN_BANK_COMMIT = "GITMEM_BANK_COMMIT"
PATHS_ON_STDIN = ("--pathspec-from-file=-", "--pathspec-file-nul")


def commit(status: FolderStatus, paths: list[str], subject: str) -> str:
    git = status.git
    before = _index_rows(status)
    new = [path for path in paths if path not in before and status.exists(path)]
    message = ("--cleanup=whitespace", "-m", subject)
    try:
        if new:
            # Only the intent is recorded, so that a commit of the user's cannot sweep these files up.
            patiently(lambda: git.run("add", "-N", "-f", *PATHS_ON_STDIN, stdin=pathspecs(new)))
        only = ("commit", "-q", "--only", *message, *PATHS_ON_STDIN)
        start = _starter_for_hooks(git)
        patiently(lambda: start(*only, stdin=pathspecs(paths), **{IN_BANK_COMMIT: "1"}).output())
    except BaseException:
        _take_back(status, new, before)
        raise
    return status.engine.resolve("HEAD") or ""


def pathspecs(paths: list[str]) -> bytes:
    return join_names(map(literal, paths))


def _starter_for_hooks(git: Git) -> Callable[..., GitProcess]:
    """Leave --git-dir out if possible: hooks inherit it, even for their commands in other repositories."""
    plain = partial(GitProcess, git.worktree.root)
    found = os.fsdecode(plain("rev-parse", "--absolute-git-dir").output(accept=ANY_CODE))
    return plain if found == f"{git.worktree.git_dir}\n" else git.start


def _index_rows(status: FolderStatus) -> dict[str, str]:
    rows = split_names(status.git.run("ls-files", "-z", "--stage", "--", literal(status.folder)))
    return {row.partition("\t")[2]: row for row in rows}


def _take_back(status: FolderStatus, new: list[str], before: dict[str, str]) -> None:
    """Remove the intents, and return any entry that one displaced when a file became a folder."""
    git, now = status.git, _index_rows(status)
    # An interrupt during a post-commit hook comes too late: the files are in HEAD.
    landed = FolderStatus(status.engine, status.folder)
    added = [p for p in new if p in now and (status.is_committed(p) or not landed.is_committed(p))]
    if added:
        rows = [f"0 {now[path].split()[1]}\t{path}" for path in added]
        rows += [row for path, row in before.items() if path not in now]
        patiently(lambda: git.run("update-index", "-z", "--index-info", stdin=join_names(rows)))
