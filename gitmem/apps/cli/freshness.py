"""The command `freshness`."""

import click

from gitmem.adapters.git.discovery import find_workspace
from gitmem.adapters.git.engine import open_engine
from gitmem.adapters.git.freshness import Freshness
from gitmem.apps.cli.common import require_reading
from gitmem.apps.cli.terminal import json_option, say, say_json, warn
from gitmem.base.errors import GitmemError
from gitmem.stores.bank.freshness import describe, has_bank, is_stale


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
        say(describe(found, workspace.settings))
    else:
        say("There is no bank in this worktree; `git mem init` creates one.")
