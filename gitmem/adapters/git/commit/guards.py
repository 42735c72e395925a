"""When a bank commit would disturb the user. Each reason comes with the way out."""

import tempfile

from gitmem.adapters.git.command import Git, literal, split_names
from gitmem.adapters.git.commit.by_cli import PATHS_ON_STDIN, pathspecs
from gitmem.adapters.git.commit.folder_status import FolderStatus
from gitmem.adapters.git.operations import unfinished_operation
from gitmem.adapters.git.process import ANY_CODE

_MOST_NAMED = 3


def unsettled_head(status: FolderStatus) -> str | None:
    if reason := unfinished_operation(status.worktree):
        return reason
    if not status.branch:
        return "HEAD is detached; switch to a branch"
    if conflicts := [path for path, code in status.codes.items() if "U" in code or code in ("AA", "DD")]:
        return f"there are unresolved conflicts ({_first_names(conflicts)}); resolve them"
    return None


def dirty_outside(status: FolderStatus, ignored: str) -> str | None:
    if paths := [path for path in status.dirty_outside() if path != ignored]:
        return f"files outside the bank have changes ({_first_names(paths)}); commit or stash them first"
    return None


def outside_sparse_cone(status: FolderStatus, paths: list[str]) -> str | None:
    git = status.git
    if not status.engine.reason:  # pygit2 serves no sparse checkout
        return None
    if git.text("config", "--type=bool", "core.sparseCheckout", check=False) != "true":
        return None
    rows = split_names(git.run("ls-files", "-z", "-t", "--", literal(status.folder)))
    left_out = any(row.startswith("S ") and not status.exists(row.removeprefix("S ")) for row in rows)
    if left_out or not _addable(git, list(filter(status.exists, paths))):
        return f"the bank is outside the sparse checkout; run `git sparse-checkout add {status.folder}`"
    return None


def _addable(git: Git, paths: list[str]) -> bool:
    """Git 2.34 has no command that only tests the sparse patterns, so `add` is tried on an empty index."""
    with tempfile.TemporaryDirectory(prefix="gitmem-") as scratch:
        add = ("add", "--dry-run", "-N", "-f", *PATHS_ON_STDIN)
        attempt = git.start(*add, stdin=pathspecs(paths), GIT_INDEX_FILE=f"{scratch}/index")
        attempt.output(accept=ANY_CODE)
    return attempt.exit_code == 0


def _first_names(paths: list[str]) -> str:
    more = f" and {len(paths) - _MOST_NAMED:,} more" if len(paths) > _MOST_NAMED else ""
    return ", ".join(paths[:_MOST_NAMED]) + more
