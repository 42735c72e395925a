"""The commands `recall`, `log` and `show`."""

import os
import sys
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click

from gitmem.apps.cli.common import current_location
from gitmem.apps.cli.terminal import json_option, say, say_json, warn
from gitmem.base.errors import NotARepositoryError
from gitmem.base.records import Hit
from gitmem.base.settings import RECALL_LIMIT
from gitmem.base.text import age, clip, one_line, printable, utc_time
from gitmem.base.workspace import Location, Workspace
from gitmem.features.recall import past, rows
from gitmem.features.recall.memory import Memory
from gitmem.stores import clones
from gitmem.stores.index.dates import parse_since
from gitmem.stores.index.index import Filters
from gitmem.stores.sessions.ids import public_id
from gitmem.stores.sessions.told import told_to

if TYPE_CHECKING:  # a search that prints only rows starts faster without it
    from gitmem.features.recall.reading import Line

F = TypeVar("F", bound=Callable[..., None])


def filter_options(command: F) -> F:
    for option in (
        click.option("--author", metavar="NAME", help="Only sessions whose author's name holds this."),
        click.option("--file", metavar="PATH", help="Only turns that touched this file or folder."),
        click.option("--branch", metavar="NAME", help="Only turns made on this branch."),
        click.option("--since", metavar="WHEN", help="Only since a date, or 7d, 2w, 3mo, last monday."),
        click.option(
            "-k", "--top-k", "limit", type=click.IntRange(min=1), metavar="N", help="How many rows."
        ),
    ):
        command = option(command)
    return command


def _filters(
    memory: Memory, since: str | None, branch: str | None, file: str | None, author: str | None
) -> Filters:
    if file and (os.path.exists(file) or os.path.isabs(file)):
        file = os.path.relpath(path := Path(file).resolve(), memory.root_around(path))
    start = parse_since(since, datetime.now()) if since else None
    return Filters(start, branch, None if file == "." else file, (author or "").strip() or None)


def _all_repos(location: Location) -> Memory:
    from gitmem.features.recall.all_repos import AllRepos  # a search of one clone starts faster without it

    return AllRepos(location)


def print_rows(hits: list[Hit], as_json: bool, otherwise: str, repos: dict[str, str] | None = None) -> None:
    """Print the hits. `repos` has each clone's name by its path, if the search went across them."""
    if as_json:
        say_json([rows.as_json(hit, all_repos=repos is not None) for hit in hits])
        return
    for hit in hits:
        name, since, summary, source = rows.cells(hit, repo=(repos or {}).get(hit.repo, ""))
        cells = [click.style(name, fg="yellow"), since, summary, click.style(source, dim=True)]
        click.echo(" · ".join(cells))
    if not hits:
        say(otherwise)


def _say_where_else(workspace: Workspace, words: str) -> None:
    from gitmem.features.capture import backlog  # these are imported here, so that a hit is not slowed
    from gitmem.stores.bank.reading import core_files_holding

    warn(*backlog.warning(workspace))
    if names := ", ".join(core_files_holding(workspace, words)):
        say(f"`git mem search` finds it in {names}")


def _lines(memory: Memory, hit: Hit, text: str, level: str, raw: bool = False) -> list["Line"]:
    """Return a hit's heading, the facts about it and its text."""
    from gitmem.features.recall.reading import Line, lines_of

    facts = [f"title: {hit.entry.title}"] if hit.entry.is_session and hit.entry.title and not raw else []
    if hit.repo:
        facts.append(f"repo: {hit.repo}")
    facts.append(f"source: {hit.entry.source}")
    if hit.entry.kind == "team":
        facts.append(f"author: {hit.entry.author}")
    if hit.entry.is_session:
        facts += past.commit_lines(memory.reader_of(hit), hit)
    elif hit.entry.kind == "memory" and hit.entry.key:
        facts.append(f"learned from: {public_id(hit.entry.key)}")
    heading = f"{level} {hit.id} ({age(hit.when)}){' ⊘ superseded' if hit.superseded else ''}"
    heading += f" [reversed later] by {hit.reversed_by}" if hit.reversed_by else ""
    lines = [Line("heading", printable(heading)), *(Line("typed", printable(fact)) for fact in facts)]
    return [*lines, Line("typed"), *([Line("typed", text.strip())] if raw else lines_of(hit, text))]


def _print_lines(lines: list["Line"], may_page: bool, raw: bool = False) -> None:
    if raw or not sys.stdout.isatty():
        say("\n".join(map(str, lines)))
    else:
        from gitmem.apps.cli.pager import show_on_terminal

        show_on_terminal(lines, may_page)


def _print_expanded(
    wanted: str, as_json: bool, listed: bool = False, may_page: bool = False, raw: bool = False
) -> None:
    memory = _all_repos(current_location())
    hit, text = memory.expand(wanted)
    is_own_session = hit.entry.kind == "session" and not (hit.anchor or hit.repo)
    told = told_to(memory.reader.workspace, hit.entry.key) if is_own_session else []
    if as_json:
        item = rows.as_json(hit) | {
            "text": text,
            "told": [each._asdict() | {"when": utc_time(each.when)} for each in told],
        }
        say_json([item] if listed else item)
    else:
        from gitmem.features.recall.told_lines import told_lines

        lines = [*_lines(memory, hit, text, "#", raw), *(() if raw else told_lines(memory, told))]
        _print_lines(lines, may_page, raw)


@click.command()
@click.argument("query", nargs=-1)
@filter_options
@click.option("--all-repos", is_flag=True, help="Search the sessions of your other clones too.")
@click.option("--full", is_flag=True, help="Print each hit's text, not just its row.")
@click.option("--expand", metavar="ID", help="Print the text of one hit.")
@json_option
def recall(
    query: tuple[str, ...], limit: int | None, since: str | None, branch: str | None, file: str | None,
    author: str | None, all_repos: bool, full: bool, expand: str | None, as_json: bool,
) -> None:  # fmt: skip
    """Search earlier chats, notes and curated memory.

    Each row is `id · age · summary · source`, best first. With filters and no query, the newest come first.
    With --all-repos, which works outside a repository too, the source begins with the clone's name.

    Example: git mem recall --since 2w "auth token refresh"
    """
    if expand is not None:
        _print_expanded(expand, as_json, listed=True)
        return
    location, words = current_location(), " ".join(query)
    memory = _all_repos(location) if all_repos else Memory(location, quick=True)
    filters = _filters(memory, since, branch, file, author)
    try:
        hits = memory.find(words, limit or location.settings[RECALL_LIMIT], filters)
    except NotARepositoryError as error:
        if not clones.git_folders():
            raise
        raise NotARepositoryError(
            f"{error}. `git mem recall --all-repos` searches your clones from anywhere"
        ) from None
    if full and as_json:
        say_json([rows.as_json(hit, all_repos) | {"text": memory.text_of(hit)} for hit in hits])
    elif full and hits:
        for hit in hits:
            _print_lines(_lines(memory, hit, memory.text_of(hit), "###"), may_page=False)
            say()
    else:
        otherwise = f"no matches for: {clip(one_line(words), 120)}" if words else "no matches"
        if all_repos and not memory.repo_names():
            otherwise = "no clone to search; run `git mem init` in one, or any command where it has run"
        print_rows(hits, as_json, otherwise, memory.repo_names() if all_repos else None)
        if location.clone and words.strip() and not (hits or as_json):
            _say_where_else(location.clone, words.strip())


@click.command()
@filter_options
@json_option
def log(
    limit: int | None,
    since: str | None,
    branch: str | None,
    file: str | None,
    author: str | None,
    as_json: bool,
) -> None:
    """List your sessions, newest first (20 without -k).

    --author also looks among your teammates' sessions. `recall` with no query lists everyone's.

    Example: git mem log --branch main
    """
    memory = Memory(current_location(), quick=True)
    filters = _filters(memory, since, branch, file, author)
    hits = memory.newest(limit or 20, filters, kind=None if filters.author else "session")
    none_yet = "no sessions of yours; `git mem import` reads earlier chats"
    print_rows(hits, as_json, "no sessions pass those filters" if any(filters) else none_yet)


@click.command()
@click.argument("wanted", metavar="ID")
@click.option("--raw", is_flag=True, help="Print the Markdown as it is stored, with no pager.")
@click.option("--no-pager", is_flag=True, help="Do not page a long text.")
@json_option
def show(wanted: str, raw: bool, no_pager: bool, as_json: bool) -> None:
    """Print a session, one of its turns, or a note.

    ID is an id from a row, any unique prefix of one, or the client's full session id. A session that this
    clone lacks is looked for in your others. On a terminal, a long text goes through git's pager. A session
    ends with what gitmem told its chat.

    Example: git mem show 3f9a1c07:2
    """
    _print_expanded(wanted, as_json, may_page=not no_pager, raw=raw)
