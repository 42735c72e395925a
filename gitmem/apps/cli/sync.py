"""The command `sync`."""

import click

from gitmem.apps.cli.common import memory_to_write
from gitmem.apps.cli.terminal import confirm, say, warn, yes_option
from gitmem.features.team import sync as team


@click.command()
@click.argument("remote", required=False)
@click.option("--fetch", "only_fetch", is_flag=True, help="Only read: publish nothing.")
@click.option("--all", "everything", is_flag=True, help="Publish imported sessions too.")
@yes_option
def sync(remote: str | None, only_fetch: bool, everything: bool, yes: bool) -> None:
    """Exchange sessions with your team through a git remote.

    The first time, it shows what would leave this machine, and asks.

    Example: git mem sync --fetch
    """

    def ask(preview: str) -> None:
        say(preview)
        confirm("Publish?", yes)

    for line in team.sync(memory_to_write(), remote, only_fetch, everything, ask):
        if line.is_warning:
            warn(line.text)
        else:
            say(line.text)
