"""recall, log and show."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import click

from gitmem.cli.common import json_option, memory_to_read, say, say_json
from gitmem.memory import recall as memory
from gitmem.memory import rows
from gitmem.memory.upkeep import Upkeep
from gitmem.records import Hit
from gitmem.search.index import Filters
from gitmem.settings import RECALL_LIMIT
from gitmem.text import age, clip, one_line

F = TypeVar("F", bound=Callable[..., None])


def filter_options(command: F) -> F:
    for option in (
        click.option("--file", metavar="PATH", help="Only turns that touched this file or folder."),
        click.option("--branch", metavar="NAME", help="Only turns made on this branch."),
        click.option("--since", metavar="WHEN", help="Only since a date, or 7d, 2w, 3mo, yesterday."),
        click.option(
            "-k", "--top-k", "limit", type=click.IntRange(min=1), metavar="N", help="How many rows."
        ),
    ):
        command = option(command)
    return command


def _filters(upkeep: Upkeep, since: str | None, branch: str | None, file: str | None) -> Filters:
    if file and (os.path.exists(file) or os.path.isabs(file)):
        file = os.path.relpath(Path(file).resolve(), upkeep.workspace.root)
    return Filters(memory.parse_since(since) if since else None, branch, None if file == "." else file)


def print_rows(hits: list[Hit], as_json: bool, otherwise: str) -> None:
    if as_json:
        say_json([rows.as_json(hit) for hit in hits])
        return
    for name, since, summary, source in map(rows.cells, hits):
        click.echo(
            " · ".join([click.style(name, fg="yellow"), since, summary, click.style(source, dim=True)])
        )
    if not hits:
        say(otherwise)


def _print_text(upkeep: Upkeep, hit: Hit, text: str, level: str) -> None:
    say(f"{level} {hit.id} ({age(hit.when)}){' ⊘ superseded' * hit.superseded}", bold=True)
    author = [f"author: {hit.entry.author}"] if hit.entry.kind == "team" else []
    say(
        "\n".join(
            [f"source: {hit.entry.source}", *author, *memory.commit_lines(upkeep, hit), "", text.strip()]
        )
    )


def _print_expanded(wanted: str, as_json: bool, listed: bool) -> None:
    upkeep = memory_to_read()
    hit, text = memory.expand(upkeep, wanted)
    if as_json:
        item = rows.as_json(hit) | {"text": text}
        say_json([item] if listed else item)
    else:
        _print_text(upkeep, hit, text, "#")


@click.command()
@click.argument("query", nargs=-1)
@filter_options
@click.option("--full", is_flag=True, help="Print each hit's text, not just its row.")
@click.option("--expand", metavar="ID", help="Print the text of one hit.")
@json_option
def recall(
    query: tuple[str, ...], limit: int | None, since: str | None, branch: str | None, file: str | None,
    full: bool, expand: str | None, as_json: bool,
) -> None:  # fmt: skip
    """Search earlier chats and notes.

    Each row is `id · age · summary · source`, best first. With filters and no query, the newest come first.

    Example: git mem recall --since 2w "auth token refresh"
    """
    if expand is not None:
        _print_expanded(expand, as_json, listed=True)
        return
    upkeep, words = memory_to_read(), " ".join(query)
    filters = _filters(upkeep, since, branch, file)
    hits = memory.find(upkeep, words, limit or upkeep.workspace.settings[RECALL_LIMIT], filters)
    if full and as_json:
        say_json([rows.as_json(hit) | {"text": memory.text_of(upkeep, hit)} for hit in hits])
    elif full and hits:
        for hit in hits:
            _print_text(upkeep, hit, memory.text_of(upkeep, hit), "###")
            say()
    else:
        print_rows(hits, as_json, f"no matches for: {clip(one_line(words), 120)}" if words else "no matches")


@click.command()
@filter_options
@json_option
def log(limit: int | None, since: str | None, branch: str | None, file: str | None, as_json: bool) -> None:
    """List sessions, newest first (20 without -k).

    Example: git mem log --branch main
    """
    upkeep = memory_to_read()
    hits = memory.newest(upkeep, limit or 20, _filters(upkeep, since, branch, file))
    print_rows(hits, as_json, "no sessions; `git mem import` reads earlier chats")


@click.command()
@click.argument("wanted", metavar="ID")
@json_option
def show(wanted: str, as_json: bool) -> None:
    """Print a session, one of its turns, or a note.

    ID is an id from a row, any unique prefix of one, or the client's full session id.

    Example: git mem show 3f9a1c07:2
    """
    _print_expanded(wanted, as_json, listed=False)
