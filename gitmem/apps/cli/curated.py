"""The commands `remember` and `forget`."""

import sys

import click

from gitmem.apps.cli.common import current_location
from gitmem.apps.cli.terminal import confirm, say, say_all, yes_option
from gitmem.base.errors import GitmemError, UsageError
from gitmem.base.text import clip
from gitmem.features.forget.facts import forget_fact
from gitmem.features.forget.sessions import forget_session
from gitmem.features.recall import past, rows
from gitmem.features.recall.memory import Memory
from gitmem.features.remember import curation
from gitmem.stores.curated.scopes import GLOBAL, PROJECT
from gitmem.stores.reconcile.writer import Writer

CHOICES = 9


@click.command()
@click.argument("words", metavar="[global|project] TEXT", nargs=-1, required=True)
@yes_option
def remember(words: tuple[str, ...], yes: bool) -> None:
    """Pin a fact for every later chat.

    In a repository it goes to the project's memory, and elsewhere to the global one.

    Example: git mem remember project "Use pnpm, never npm"
    """
    location = current_location()
    location.settings.require_writing()
    scope, text = words[0].lower(), " ".join(words[1:])
    if scope not in (GLOBAL, PROJECT):
        scope, text = curation.default_scope(location), " ".join(words)
    entry = curation.as_entry(text)
    confirm(f'Pin "{entry}" in {scope} memory?', yes)
    say(f"Pinned {curation.remember(location, scope, text).id} in {scope} memory: {entry}")


def _choose(memory: Memory, query: str, yes: bool) -> str:
    """Return the id to forget. Without a prompt, only one entry or one-turn session may match."""
    found = memory.find(query, 2 * CHOICES)
    if not (hits := [hit for hit in found if hit.entry.kind != "note"][:CHOICES]):
        notes = f"; {found[0].entry.source} is a note, so edit or delete that file" if found else ""
        raise GitmemError(f"no entry or session matches, so nothing was forgotten{notes}")
    say_all(f"{number}. {rows.row(hit)}" for number, hit in enumerate(hits, 1))
    if yes or not sys.stdin.isatty():
        entries = [hit for hit in hits if hit.entry.kind == curation.KIND]
        exact = [hit for hit in entries or hits if memory.holds_all(hit, query)]
        if len(exact) != 1:
            raise GitmemError("no single entry has all those words; name one: `git mem forget --id ID --yes`")
        entry = exact[0].entry
        session = memory.reader.load_any(entry.key) if entry.is_session else None
        if session and len(session.text.turns) > 1:
            raise GitmemError(
                f"that session has {len(session.text.turns)} turns; to erase them all, run "
                f"`git mem forget --id {entry.id} --yes`, or else edit {entry.source}"
            )
        return entry.id
    chosen: int = click.prompt("Forget which", type=click.IntRange(1, len(hits))) if len(hits) > 1 else 1
    return hits[chosen - 1].entry.id


@click.command()
@click.argument("query", nargs=-1)
@click.option("--id", "wanted", metavar="ID", help="An entry or a session. A turn's id names its session.")
@yes_option
def forget(query: tuple[str, ...], wanted: str | None, yes: bool) -> None:
    """Erase a curated entry or a whole session for good.

    No capture, import, learning or sync brings it back. It lists the copies that it cannot reach.

    Example: git mem forget pnpm
    """
    if bool(" ".join(query).strip()) == bool(wanted):
        raise UsageError("give words to search for, or --id ID")
    location = current_location()
    location.settings.require_writing()
    memory = Memory(location)
    wanted = wanted or _choose(memory, " ".join(query), yes)
    if curation.is_id(wanted):
        fact = curation.resolve(location, wanted)
        text = clip(curation.as_hit(location, fact).summary, 300)
        confirm(f'Forget "{text}", here and in the chats that state it?', yes)
        say_all(forget_fact(location, fact))
        return
    entry = past.resolve_session(memory.reader, wanted, team=True)
    confirm(f'Erase the whole session {entry.id}, "{clip(entry.title, 60)}"?', yes)
    left = list(forget_session(Writer(memory.reader.workspace), entry.key))
    say(f"Forgot session {entry.id}. Copies that gitmem cannot reach:")
    say_all(f"- {copy}" for copy in left)
