"""The root of the command line: the table of commands, the global flags, and the wording of errors."""

import importlib
import io
import os
import sys
from collections.abc import Callable
from contextlib import redirect_stdout, suppress

import click

from gitmem.adapters.clients.table import calling_session
from gitmem.adapters.git.discovery import find_workspace
from gitmem.base import faults, layout, log, skipped
from gitmem.base.errors import GitmemError
from gitmem.base.settings import EPHEMERAL, NO_MEMORY
from gitmem.base.text import printable
from gitmem.features.capture.chat_switches import adopt_for_command

EVERYDAY = "Everyday"  # the only group that `git mem` alone lists
# Each command's module is imported only when it runs.
GROUPS = {
    EVERYDAY: {
        "init": "install", "recall": "recall", "why": "why", "log": "recall", "show": "recall",
        "resume": "resume", "remember": "curated", "facts": "curated", "forget": "curated",
        "browse": "launch", "sync": "sync", "status": "doctor",
    },
    "Sessions and the bank": {
        "search": "bank", "context": "bank", "summarize": "summaries", "recent": "summaries",
        "recap": "summaries", "conflicts": "hygiene", "consolidate": "hygiene", "drift": "hygiene",
        "prune": "hygiene", "index": "bank", "pitfalls": "curated",
    },
    "Git workflow": {
        "update": "updates", "done": "updates", "work": "work", "freshness": "commit", "commit": "commit",
        "notes": "why",
    },
    "Set-up": {
        "import": "store", "config": "config", "doctor": "doctor", "demo": "install",
        "completion": "completion", "exec": "launch", "mcp": "launch", "uninstall": "install",
    },
    "Upkeep": {"export": "store", "flush": "store", "restore": "store", "reindex": "store", "help": "app"},
}  # fmt: skip
MODULES = {name: module for group in GROUPS.values() for name, module in group.items()}
_LISTS_ALL = "gitmem.lists_all"


class Root(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in MODULES:
            return None
        members = vars(importlib.import_module(f"gitmem.apps.cli.{MODULES[cmd_name]}")).values()
        return next(item for item in members if isinstance(item, click.Command) and item.name == cmd_name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in MODULES and not ctx.resilient_parsing:
            from difflib import get_close_matches

            if close := get_close_matches(args[0], MODULES, 1):
                ctx.fail(f"No such command {args[0]!r}. Did you mean {close[0]!r}?")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        lists_all = ctx.meta.get(_LISTS_ALL)
        for title in GROUPS if lists_all else [EVERYDAY]:
            commands = [(name, self.get_command(ctx, name)) for name in GROUPS[title]]
            with formatter.section(title):
                formatter.write_dl([(name, item.get_short_help_str(100)) for name, item in commands if item])
        if not lists_all:
            formatter.write_paragraph()
            formatter.write_text(
                "`git mem help --all` lists every command, and `git mem help NAME` explains one."
            )


@click.group(cls=Root, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--no-memory", is_flag=True, help="Read nothing and write nothing in this run.")
@click.option("--ephemeral", is_flag=True, help="Read, but write nothing in this run.")
@click.version_option(package_name="git-mem", prog_name="git-mem")
@click.pass_context
def root(context: click.Context, no_memory: bool, ephemeral: bool) -> None:
    """A memory for coding agents that lives in git."""
    adopt_for_command(calling_session())
    for chosen, setting in ((no_memory, NO_MEMORY), (ephemeral, EPHEMERAL)):
        if chosen:
            os.environ[setting.variable] = "1"
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


@click.command("help")
@click.argument("command", nargs=-1)
@click.option("-a", "--all", "lists_all", is_flag=True, help="List every command.")
@click.pass_context
def help_command(context: click.Context, command: tuple[str, ...], lists_all: bool) -> None:
    """List the everyday commands, or explain one.

    Example: git mem help recall
    """
    if command:
        root.main([*command, "--help"], prog_name="git mem")
    context.meta[_LISTS_ALL] = lists_all
    click.echo(context.find_root().get_help())


def _report_bug(error: Exception, arguments: list[str]) -> GitmemError:
    message = f"unexpected {type(error).__name__}: {error}; this is a bug in gitmem"
    with suppress(GitmemError, OSError):
        if (workspace := find_workspace()).set_up:
            command = next((word for word in arguments if word in MODULES), "")
            log.report(workspace, f"command {command}", error)
            message += f", and {workspace.state / layout.LOG} has the trace"
    return GitmemError(message)


def _drop_unwritten_output() -> None:
    """Keep Python from failing on a full disk once more, when it flushes its output at exit."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _run(arguments: list[str], launch: Callable[[str], None] | None, color: bool | None = None) -> None:
    try:
        root.main(arguments, "git mem", obj=launch, color=False if os.environ.get("NO_COLOR") else color)
    except Exception as error:  # click has dealt with usage errors and a closed pipe
        failure = faults.explain(error) or _report_bug(error, arguments)
        _drop_unwritten_output()
        click.echo(f"error: {printable(str(failure))}", err=True)
        sys.exit(failure.exit_code)
    finally:
        for warning in skipped.take():
            click.echo(f"warning: {printable(warning)}", err=True)


def run_captured(arguments: list[str], is_terminal: bool) -> tuple[str, int]:
    """Run a command in the server, and return its output and exit code."""
    exit_code = 0
    with redirect_stdout(io.StringIO()) as output:
        try:
            _run(arguments, None, color=is_terminal)
        except SystemExit as ending:
            exit_code = int(ending.code or 0)
    return output.getvalue(), exit_code


def main(launch: Callable[[str], None]) -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # the caller closed it
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    _run(sys.argv[1:], launch)
