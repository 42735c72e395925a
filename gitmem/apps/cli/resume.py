"""The command `resume`."""

import sys

import click

from gitmem.adapters.clients.table import CLIENTS, calling_session
from gitmem.apps.cli.common import memory_to_read, naming_other_clone
from gitmem.apps.cli.terminal import say, warn
from gitmem.base import skipped
from gitmem.base.errors import GitmemError


@click.command()
@click.argument("wanted", metavar="[ID]", required=False)
@click.option(
    "--agent",
    type=click.Choice(list(CLIENTS), case_sensitive=False),
    help="Start a new chat in this client, with a brief.",
)
@click.option("--print", "only_print", is_flag=True, help="Print the brief, and start nothing.")
def resume(wanted: str | None, agent: str | None, only_print: bool) -> None:
    """Reopen a chat, or hand it to another agent.

    The chat opens in its own client and folder. Without ID, it is this worktree's latest. With --agent, or
    if the client cannot reopen it, a new chat starts with a brief: the goal, decisions, dead ends, files,
    the state of the branch and what is left. No branch is ever switched.

    Example: git mem resume 3f9a1c07 --agent codex
    """
    from gitmem.features.resume import resuming  # which `git mem help` does without

    reader = memory_to_read()
    resuming.record_unread_turns(reader)
    with naming_other_clone(wanted or ""):
        entry = resuming.choose_session(reader, wanted)
    if only_print:
        say(resuming.printed_brief(reader, entry, agent))
        return
    if calling_session() and not sys.stdin.isatty():
        raise GitmemError(
            f"this would start one agent inside another; `git mem resume {entry.id} --print` prints its brief"
        )
    resumption = resuming.resumption(reader, entry, agent)
    warn(*skipped.take(), *resumption.warnings)
    say(resumption.action)
    resuming.hand_over(resumption)
