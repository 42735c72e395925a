"""What the index records of its own freshness, so that a hook can tell without reading any file."""

from gitmem.base.text import checksum

COMPLETE = "complete"
WORKTREES = "worktrees with notes"


def notes_flag(worktree: str) -> str:
    return f"notes of {worktree}"


def state_of(stamps: dict[str, str]) -> str:
    return checksum(repr(sorted(stamps.items())))
