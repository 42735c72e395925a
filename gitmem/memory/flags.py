"""What the index records of its own freshness, so that a hook can tell without scanning."""

from gitmem import files
from gitmem.workspace import Worktree

COMPLETE = "complete"


def notes_flag(worktree: Worktree) -> str:
    return f"notes of {worktree.name}"


def notes_folder_stamp(worktree: Worktree) -> str:
    return files.stamp(worktree.bank / "notes")
