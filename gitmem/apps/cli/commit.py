"""The commands `commit` and `freshness`."""

import os
from pathlib import Path

import click

from gitmem.adapters.git.discovery import find_workspace
from gitmem.adapters.git.engine import open_engine
from gitmem.adapters.git.freshness import Freshness
from gitmem.apps.cli.common import require_reading, require_writing
from gitmem.apps.cli.terminal import json_option, say, say_json, warn
from gitmem.base import layout
from gitmem.base.errors import GitmemError, UsageError
from gitmem.base.layout import BANK
from gitmem.base.settings import AUTO_COMMIT
from gitmem.base.workspace import NO_BANK
from gitmem.features.bankwork.bank_commit import CommitOutcome, commit_bank
from gitmem.stores.bank.freshness import describe, has_bank, is_stale, remedy

_CORE_FILES = (layout.STATUS, layout.CHECKLIST, layout.PROGRESS)


def say_commit(outcome: CommitOutcome) -> None:
    warn(*outcome.warnings)
    if outcome.skipped:
        warn(f"the bank was not committed: {outcome.skipped}")
    elif outcome.commit:
        say(f"Committed {outcome.commit[:8]} {outcome.subject}")
    else:
        say("The bank has nothing to commit")


def _bank_at(given: str, root: Path) -> str:
    """Return the bank's path from the root. A symlink above the root, like /tmp on macOS, is allowed."""
    path = Path(os.path.abspath(given))
    top = next((above for above in reversed(path.parents) if os.path.realpath(above) == str(root)), None)
    if top is None:
        raise UsageError(f"--mb {given} is not a folder inside {root}; name the bank's folder")
    name = path.relative_to(top)
    folder = root / name
    if os.path.realpath(folder) != str(folder):
        raise UsageError(f"--mb {given} leads through a symlink; name the folder itself")
    if ".git" in name.parts or any((root / above / ".git").exists() for above in name.parents[:-1]):
        raise UsageError(f"--mb {given} is not part of this worktree; run this where it is tracked")
    if not any((folder / core).is_file() for core in _CORE_FILES):
        raise UsageError(f"--mb {given} is not a bank; name a folder with one of {', '.join(_CORE_FILES)}")
    return name.as_posix()


@click.command()
@click.option("--force", is_flag=True, help="Commit even though auto-commit is off. No guard is lifted.")
@click.option("--mb", "path", metavar="PATH", help=f"The bank's folder, if it is not {BANK}.")
@json_option
def commit(force: bool, path: str | None, as_json: bool) -> None:
    """Commit the bank, and nothing else.

    It skips with a warning when other files have changes, on a detached HEAD, and during a rebase, merge or
    the like. It never pushes.

    Example: git mem commit --force
    """
    workspace = require_writing(find_workspace())
    warn(*workspace.settings.problems)
    bank = BANK if path is None else _bank_at(path, workspace.root)
    if workspace.worktree.bankless:
        outcome = CommitOutcome(skipped=NO_BANK)
    elif force or workspace.settings[AUTO_COMMIT]:
        outcome = commit_bank(workspace, bank=bank)
    else:
        outcome = CommitOutcome(skipped=f"auto-commit is off; add --force, or set {AUTO_COMMIT.variable}=1")
    if as_json:
        say_json(outcome._asdict())
    else:
        say_commit(outcome)


@click.command()
@click.option("--porcelain", is_flag=True, help="Print behind=N dirty=M.")
@json_option
def freshness(porcelain: bool, as_json: bool) -> None:
    """Show how far the bank has fallen behind the code.

    It counts the commits since the last one that changed the bank, and the bank's uncommitted lines. Session
    files count for neither. It always exits 0.

    Example: git mem freshness --porcelain
    """
    try:
        workspace = require_reading(find_workspace())
        bank = has_bank(workspace.worktree)
        found = open_engine(workspace.worktree).measure_freshness() if bank else Freshness(0, 0)
    except (GitmemError, OSError) as error:
        warn(str(error))
        return
    warn(*workspace.settings.problems)
    if as_json:
        stale = bank and is_stale(found, workspace.settings)
        say_json({"behind": found.behind, "dirty": found.dirty, "stale": stale, "bank": bank})
    elif porcelain:
        say(f"behind={found.behind} dirty={found.dirty}")
    elif bank:
        advice = f" {remedy(found, workspace.settings)}" if is_stale(found, workspace.settings) else ""
        say(describe(found, workspace.settings) + advice)
    elif workspace.worktree.bankless:
        say(f"There is nothing to measure: {NO_BANK}.")
    else:
        say("There is no bank in this worktree; `git mem init` creates one.")
