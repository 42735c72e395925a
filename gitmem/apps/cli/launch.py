"""The commands `browse`, `mcp` and `exec`, which hand over to another front end or program."""

import os
import sys
from collections.abc import Callable
from functools import partial
from itertools import dropwhile, takewhile

import click

from gitmem.adapters.clients.interface import hook_call_of
from gitmem.adapters.clients.table import CLIENTS, server_bypass
from gitmem.apps.cli.common import current_location
from gitmem.base.errors import GitmemError
from gitmem.stores.sessions.launches import switches_in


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


def _keep_from_servers(command: tuple[str, ...]) -> None:
    """Have each client run its chats itself, since a background server would not get this run's variables.

    That is done with variables, which reach a client through any wrapper. The refusal only explains sooner.
    """
    os.environ.update(server_bypass())
    for client, title in CLIENTS.items():
        call_type = hook_call_of(client)
        from_client = list(dropwhile(partial(_does_not_name, client), command))
        words = [word.partition("=")[0] for word in takewhile(lambda word: word != "--", from_client[1:])]
        for word in words[:1] + [word for word in words if word.startswith("-")]:
            if word in call_type.SERVER_ARGUMENTS:
                raise GitmemError(
                    f"`{word}` hands the chat to {title}'s background server, which would not "
                    f"keep it off the record; run it without `{word}`"
                )


def _does_not_name(client: str, word: str) -> bool:
    return not os.path.basename(word).startswith(client)


@click.command("exec", context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True)
def exec_command(command: tuple[str, ...]) -> None:
    """Run a command, such as an agent, under --no-memory or --ephemeral.

    The agent is kept from its background server, which would not get the setting.

    Example: git mem --ephemeral exec -- claude
    """
    if switches_in(os.environ):
        _keep_from_servers(command)
    try:
        os.execvp(command[0], command)
    except OSError as error:
        raise GitmemError(f"cannot run {command[0]!r}: {error.strerror}; check its name and PATH") from None
