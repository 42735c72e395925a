"""The commands `config get`, `config set` and `config list`."""

import click

from gitmem.adapters.git.config import set_config
from gitmem.adapters.git.discovery import find_workspace, read_settings
from gitmem.apps.cli.terminal import json_option, say, say_json, warn
from gitmem.base import settings as table
from gitmem.base.errors import UsageError

_name_argument = click.argument(
    "name", shell_complete=lambda _, __, start: [s.name for s in table.TABLE if s.name.startswith(start)]
)


@click.group()
def config() -> None:
    """Read and change settings.

    An MB_* variable beats git config, which beats the default. A setting goes by any of its names.

    Example: git mem config set memory_use off
    """


@config.command()
@_name_argument
def get(name: str) -> None:
    """Print the value in force.

    Example: git mem config get summaryBackend
    """
    settings = read_settings()
    warn(*settings.problems)
    say(table.spell(settings[table.find(name)]))


@config.command("set", context_settings={"ignore_unknown_options": True})
@click.option("--global", "for_user", is_flag=True, help="For every repository, not just this clone.")
@_name_argument
@click.argument("value")
def set_command(for_user: bool, name: str, value: str) -> None:
    """Store a value in git config.

    Example: git mem config set --global recentKeep 3
    """
    setting = table.find(name)
    try:
        parsed = setting.parse(value.strip())
    except ValueError as expected:
        raise UsageError(f"{setting.name} must be {expected}, not {value!r}") from None
    stored = str(parsed).lower() if isinstance(parsed, bool) else str(parsed)
    set_config(None if for_user else find_workspace().worktree, setting.key, stored)
    say(f"{setting.key} = {table.spell(parsed)}")
    if read_settings().origin(setting) == "environment":
        warn(f"{setting.variable} is set, and beats it")


@config.command("list")
@json_option
def list_command(as_json: bool) -> None:
    """Print every setting, its value and where that comes from.

    Example: git mem config list --json
    """
    settings = read_settings()
    warn(*settings.problems)
    if as_json:
        say_json([
            {"name": s.name, "variable": s.variable, "value": settings[s], "default": s.default,
             "origin": settings.origin(s), "meaning": s.meaning}
            for s in table.TABLE
        ])  # fmt: skip
        return
    for s in table.TABLE:
        say(f"{s.key:28} {s.variable:28} {table.spell(settings[s]):10} {settings.origin(s)}")
