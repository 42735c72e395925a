"""What commands share: finding the memory, and printing."""

import json
import sys
from collections.abc import Iterable

import click

from gitmem.adapters.git.discovery import find_location, find_workspace
from gitmem.base.errors import GitmemError
from gitmem.base.text import printable
from gitmem.base.workspace import Location, Workspace
from gitmem.features.forget.erasure import finish_erasure, reconciled
from gitmem.features.recall.memory import open_for_reading
from gitmem.stores.reconcile.reader import Reader
from gitmem.stores.reconcile.writer import Writer

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
yes_option = click.option("--yes", is_flag=True, help="Do not ask.")


def say(text: str = "", bold: bool = False) -> None:
    click.secho(printable(text), bold=bold or None)


def warn(text: str) -> None:
    click.echo(f"warning: {printable(text)}", err=True)


def say_all(lines: Iterable[str]) -> bool:
    """Prints each as it comes, and tells whether there was any."""
    said = False
    for line in lines:
        say(line)
        said = True
    return said


def say_json(value: object) -> None:
    say(json.dumps(value, indent=2, ensure_ascii=False))


def confirm(question: str, yes: bool) -> None:
    if not yes and not sys.stdin.isatty():
        raise GitmemError(f"there is no terminal to ask: {question} Add --yes to go ahead")
    if not yes:
        click.confirm(printable(question), abort=True)


def require_writing(workspace: Workspace) -> Workspace:
    workspace.settings.require_writing()
    return workspace


def require_reading(workspace: Workspace) -> Workspace:
    workspace.settings.require_reading()
    return workspace


def bank_workspace() -> Workspace:
    """For commands that need only the tracked files, and so work before `init`."""
    workspace = require_reading(find_workspace())
    if not workspace.worktree.bank.is_dir():
        raise GitmemError(f"there is no {workspace.worktree.bank}; run `git mem init`")
    return workspace


def current_location() -> Location:
    place = find_location()
    for problem in place.settings.problems:
        warn(problem)
    if clone := place.clone:
        # The command may yet take text out of the store, and must not end while copies of it linger.
        click.get_current_context().call_on_close(lambda: finish_erasure(clone))
    return place


def current_workspace() -> Workspace:
    return current_location().require_clone()


def memory_to_read() -> Reader:
    return open_for_reading(current_workspace())


def memory_to_write() -> Writer:
    return reconciled(require_writing(current_workspace()))
