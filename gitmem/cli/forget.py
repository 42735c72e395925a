"""forget."""

import sys

import click

from gitmem.cli.common import confirm, memory_to_write, say, say_all, yes_option
from gitmem.errors import GitmemError, UsageError
from gitmem.memory import recall, rows
from gitmem.memory.forgetting import forget_session
from gitmem.memory.upkeep import Upkeep
from gitmem.search.index import NO_FILTERS

CHOICES = 9


def _choose(upkeep: Upkeep, query: str, yes: bool) -> str:
    """One exact entry. --yes settles it only where a single one matches."""
    hits = [hit for hit in recall.find(upkeep, query, CHOICES, NO_FILTERS) if hit.entry.kind != "note"]
    if not hits:
        raise GitmemError("nothing matches, so nothing was forgotten")
    say_all(f"{number}. {rows.row(hit)}" for number, hit in enumerate(hits, 1))
    if len(hits) == 1:
        return hits[0].entry.id
    if yes or not sys.stdin.isatty():
        raise GitmemError("several entries match; name one with `git mem forget --id ID --yes`")
    chosen: int = click.prompt("Forget which", type=click.IntRange(1, len(hits)))
    return hits[chosen - 1].entry.id


@click.command()
@click.argument("query", nargs=-1)
@click.option("--id", "wanted", metavar="ID", help="The entry, in place of a search.")
@yes_option
def forget(query: tuple[str, ...], wanted: str | None, yes: bool) -> None:
    """Erase a whole session for good.

    No capture, import or sync brings it back. It lists the copies that it cannot reach.

    Example: git mem forget --id 3f9a1c07 --yes
    """
    if bool(" ".join(query).strip()) == bool(wanted):
        raise UsageError("give words to search for, or --id ID")
    upkeep = memory_to_write()
    entry = recall.resolve_session(upkeep, wanted or _choose(upkeep, " ".join(query), yes), team=True)
    confirm(f'Erase the whole session {entry.id}, "{entry.title[:60]}"?', yes)
    left = list(forget_session(upkeep, entry.key))
    say(f"Forgot session {entry.id}. Copies that gitmem cannot reach:")
    say_all(f"- {copy}" for copy in left)
