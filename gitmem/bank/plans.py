"""The bank's plans."""

import re
from typing import NamedTuple

from gitmem import files, frontmatter
from gitmem.bank.textfile import bank_file
from gitmem.private import hide_private
from gitmem.workspace import Worktree

FOLDER = "plans"
DONE = f"{FOLDER}/done"
OPEN_STATUSES = ("queued", "in_progress")
STATUSES = (*OPEN_STATUSES, "done", "blocked", "paused")


class Plan(NamedTuple):
    path: str  # within the bank
    status: str  # as its frontmatter has it; empty without one


def active_paths(worktree: Worktree) -> list[str]:
    """The plans that have not moved to a subfolder such as done/, by name."""
    names = files.markdown_stamps(worktree.bank / FOLDER) if worktree.in_bank(FOLDER) else {}
    return [f"{FOLDER}/{name}" for name in sorted(names) if "/" not in name]


def active_plans(worktree: Worktree) -> list[Plan]:
    return [
        Plan(path, _status(files.read_text(bank_file(worktree, path)))) for path in active_paths(worktree)
    ]


def unfinished_paths(worktree: Worktree) -> list[str]:
    return [plan.path for plan in active_plans(worktree) if plan.status != "done"]


def _status(text: str) -> str:
    value = frontmatter.split(hide_private(text))[0].get("status", "")
    return re.sub(r"(?:^|\s)#.*", "", value).strip(" \t\"'")
