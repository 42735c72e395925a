"""The bank's plans."""

from typing import NamedTuple

from gitmem.base import files, frontmatter, layout, skipped
from gitmem.base.private import hide_private
from gitmem.base.workspace import Worktree
from gitmem.stores.bank.textfile import bank_file
from gitmem.stores.bank.yaml_header import read_fields

DONE = f"{layout.PLANS}/done"
OPEN_STATUSES = ("queued", "in_progress")
STATUSES = (*OPEN_STATUSES, "done", "blocked", "paused")


class PlanFile(NamedTuple):
    path: str  # within the bank
    status: str  # from its frontmatter, spelled as in STATUSES; empty without one


def active_paths(worktree: Worktree) -> list[str]:
    """Return the paths of the plans that have not moved to a subfolder such as done/, sorted."""
    names = files.markdown_stamps(worktree.bank / layout.PLANS) if worktree.in_bank(layout.PLANS) else {}
    return [f"{layout.PLANS}/{name}" for name in sorted(names) if "/" not in name]


def active_plans(worktree: Worktree) -> list[PlanFile]:
    return [PlanFile(path, _status(worktree, path)) for path in active_paths(worktree)]


def unfinished_paths(worktree: Worktree) -> list[str]:
    return [plan.path for plan in active_plans(worktree) if plan.status != "done"]


def _status(worktree: Worktree, path: str) -> str:
    text = ""
    with skipped.if_unreadable():
        text = files.read_text(bank_file(worktree, path))
    header, _ = frontmatter.split_header(hide_private(text))
    return read_fields(header).get("status", "").lower().replace("-", "_").replace(" ", "_")
