"""The commands `browse`, `mcp` and `exec`, which hand over to another front end or program."""

import os
import sys
from collections.abc import Callable

import click

from gitmem.apps.cli.common import current_location
from gitmem.base.errors import GitmemError


@click.command()
@click.pass_obj
def browse(launch: Callable[[str], None]) -> None:
    """Browse and edit memory in the terminal.

    Example: git mem browse
    """
    current_location().settings.require_reading()
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise GitmemError("browse needs a terminal; `git mem recall`, `log` and `status` need none")
    launch("tui")


@click.command()
@click.pass_obj
def mcp(launch: Callable[[str], None]) -> None:
    """Serve the memory tools to an agent, over MCP on stdio.

    `git mem init` registers it; a client starts it by itself.

    Example: git mem mcp
    """
    launch("mcp")


@click.command("exec", context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True)
def exec_command(command: tuple[str, ...]) -> None:
    """Run a command, such as an agent, under --no-memory or --ephemeral.

    Example: git mem --ephemeral exec -- claude
    """
    try:
        os.execvp(command[0], command)
    except OSError as error:
        raise GitmemError(f"cannot run {command[0]!r}: {error.strerror}; check its name and PATH") from None
