"""Showing lines on a terminal: styled, and through git's pager if they do not fit."""

import os
import shutil
import signal
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

import click
from rich.style import Style

from gitmem.adapters.git.config import pager_command
from gitmem.apps.cli.terminal import warn
from gitmem.features.recall import screen
from gitmem.features.recall.reading import Line

_PAGER_DEFAULTS = {"LESS": "FRX", "LV": "-c"}  # as git sets them
_COULD_NOT_RUN = (126, 127)  # the shell's exit codes


def show_on_terminal(lines: list[Line], may_page: bool) -> None:
    width, height = shutil.get_terminal_size()
    is_long = len(list(islice(screen.rows(lines, width), height))) == height
    command = pager_command() if may_page and is_long else "cat"
    if command == "cat" or not _page(command, _drawn(lines, width)):
        for row in _drawn(lines, width):
            click.echo(row, nl=False)


def _drawn(lines: list[Line], width: int) -> Iterator[str]:
    is_plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    for row in screen.rows(lines, width):
        yield "".join(text if is_plain else Style.parse(style).render(text) for text, style in row) + "\n"


def _page(command: str, rows: Iterable[str]) -> bool:
    """Feed the pager as it reads, and return whether it could be started."""
    pager = subprocess.Popen(
        command, shell=True, stdin=subprocess.PIPE, env=_PAGER_DEFAULTS | os.environ, encoding="utf-8"
    )
    assert pager.stdin
    # Ctrl-C is for the pager. If this command ended first, the shell and the pager would share the terminal.
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(BrokenPipeError), pager.stdin:  # the user may quit before the end
        pager.stdin.writelines(rows)
    has_run = pager.wait() not in _COULD_NOT_RUN
    signal.signal(signal.SIGINT, handler)
    if not has_run:
        warn(f"the pager {command!r} did not start; set core.pager, or use --no-pager")
    return has_run
