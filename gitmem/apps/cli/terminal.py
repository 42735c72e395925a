"""Printing and asking, and the options that go with them."""

import json
import sys
from collections.abc import Iterable

import click

from gitmem.base.errors import GitmemError
from gitmem.base.text import printable

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
yes_option = click.option("--yes", is_flag=True, help="Do not ask.")


def say(text: str = "", bold: bool = False) -> None:
    click.secho(printable(text), bold=bold or None)


def warn(*texts: str) -> None:
    for text in texts:
        click.echo(f"warning: {printable(text)}", err=True)


def say_all(lines: Iterable[str]) -> bool:
    """Print each line as it comes, and return whether there was any."""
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
