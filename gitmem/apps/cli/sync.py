"""The command `sync`."""

import sys

import click

from gitmem.adapters.git.remote import Remote
from gitmem.apps.cli.common import memory_to_write
from gitmem.apps.cli.terminal import confirm, say, warn, yes_option
from gitmem.features.team import sync as team


@click.command()
@click.argument("remote", required=False)
@click.option("--fetch", "only_fetch", is_flag=True, help="Only read: publish nothing.")
@click.option("--all", "everything", is_flag=True, help="Publish imported sessions too.")
@click.option(
    "--reclaim", is_flag=True, help="Make the sessions that you synced from another clone yours here."
)
@yes_option
def sync(remote: str | None, only_fetch: bool, everything: bool, reclaim: bool, yes: bool) -> None:
    """Exchange sessions with your team through a git remote.

    The first time, it shows what would leave this machine, and asks.

    Example: git mem sync --fetch
    """

    def ask(preview: str) -> None:
        say(preview)
        confirm("Publish?", yes)

    def ask_to_reclaim(preview: str) -> bool:
        say(preview)
        if sys.stdin.isatty() and not yes:
            return click.confirm("Are they yours?")
        confirm("Are they yours?", yes)
        return True

    writer = memory_to_write()
    # --yes alone agrees to publishing, and never to taking sessions as one's own.
    asker = ask_to_reclaim if reclaim or (sys.stdin.isatty() and not yes) else None
    chosen = Remote(writer.workspace.worktree, remote)
    for line in team.sync(writer, chosen, only_fetch, everything, ask, asker, reclaim):
        if line.is_warning:
            warn(line.text)
        else:
            say(line.text)
