"""The commands `remember`, `facts`, `pitfalls` and `forget`."""

import sys
from contextlib import suppress
from itertools import groupby

import click

from gitmem.apps.cli.common import current_location, memory_to_read, naming_other_clone
from gitmem.apps.cli.terminal import confirm, json_option, say, say_all, say_json, warn, yes_option
from gitmem.base.errors import GitmemError, UsageError
from gitmem.base.private import hide_private
from gitmem.base.text import age, clip, one_line, printable
from gitmem.features.capture import backlog
from gitmem.features.forget.facts import forget_fact
from gitmem.features.forget.instruction_copies import mentions_of
from gitmem.features.forget.pitfalls import forget_pitfall
from gitmem.features.forget.sessions import deleted_with, forget_session, stored_key, with_deleted_text
from gitmem.features.forget.turns import block_at, forget_part
from gitmem.features.recall import past, pitfalls, rows
from gitmem.features.recall.memory import Memory
from gitmem.features.remember import curation, team_file
from gitmem.stores.curated.scopes import GLOBAL, PROJECT
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions.ids import public_id
from gitmem.stores.sessions.turns import is_turn

CHOICES = 9


@click.command()
@click.argument("words", metavar="[global|project] TEXT", nargs=-1, required=True)
@click.option("--team", is_flag=True, help="Write it to AGENTS.md or CLAUDE.md instead, to share by review.")
@yes_option
def remember(words: tuple[str, ...], team: bool, yes: bool) -> None:
    """Pin a fact for every later chat.

    In a repository it goes to the project's memory, and elsewhere to the global one.

    Example: git mem remember project "Use pnpm, never npm"
    """
    location = current_location()
    location.settings.require_writing()
    scope, text = words[0].lower(), " ".join(words[1:])
    if scope not in (GLOBAL, PROJECT):
        scope, text = curation.default_scope(location), " ".join(words)
    if team:
        say_all(team_file.remember(location, scope, text, lambda question: confirm(question, yes)))
        return
    entry = curation.as_entry(text)
    confirm(f'Pin "{entry}" in {scope} memory?', yes)
    shared = curation.keep_project_key(location) if scope == PROJECT else ""
    say(f"Pinned {curation.remember(location, scope, text).id} in {scope} memory: {entry}")
    if shared:
        say(shared)


@click.command()
@json_option
def facts(as_json: bool) -> None:
    """List the curated facts, pinned and learned, with their ids.

    It lists the project's and the global ones. A candidate is a learned fact that already counts, and has yet
    to move into MEMORY.md.

    Example: git mem facts
    """
    location = current_location()
    location.settings.require_reading()
    clone = location.clone
    if clone and clone.enabled and clone.is_writable and clone.settings.may_write:
        with suppress(OSError):  # the home may be read-only, as in a client's sandbox
            if shared := curation.keep_project_key(location):
                click.echo(printable(shared), err=True)
    entries = curation.listing(location)
    warn(*(problem for scope in curation.status(location).values() for problem in scope["problems"]))
    if as_json:
        say_json(entries)
        return
    for (scope, section), group in groupby(entries, lambda entry: (entry["scope"], entry["section"])):
        say(f"{scope.title()}, {section}", bold=True)
        say_all(f"  {entry['id']}  {entry['text']}" for entry in group)
    if not entries:
        say('No facts yet. Pin one with `git mem remember "TEXT"`.')
    elif not location.settings.injects:
        warn("chats get none of these, because memory_use is off")


@click.command("pitfalls")
@json_option
def list_pitfalls(as_json: bool) -> None:
    """List the commands that keep failing here, and what works instead.

    A pitfall is a command that failed the same way in two or more chats. A new chat is told the three that
    recur most. One goes once its command works, or with `git mem forget --id ID`.

    Example: git mem pitfalls
    """
    found = pitfalls.listing(memory_to_read())
    if as_json:
        say_json(list(map(pitfalls.as_json, found)))
        return
    for pitfall in found:
        say(f"{pitfall.id} · {age(pitfall.latest.when)}", bold=True)
        say_all(f"  {line}" for line in pitfalls.lines_of(pitfall))
    if not found:
        say("No pitfalls: no command that failed in two chats has a known way past it.")


def _only_turn(memory: Memory, wanted: str, way_out: str) -> str:
    """Return a session's id if it has one turn. Words alone never erase more than that unseen."""
    session = memory.reader.load_any(stored_key(memory.reader, wanted) or "")
    if session and (turns := len(with_deleted_text(session).text.turns)) > 1:
        raise GitmemError(
            f"that session has {turns} turns; to erase them all, run `git mem forget --id {wanted} --yes`, "
            f"or else {way_out}"
        )
    return wanted


def _choose(memory: Memory, query: str, yes: bool) -> str:
    """Return the id to forget. Without a prompt, only one entry or one-turn session may match."""
    found = memory.find(query, 2 * CHOICES)
    if not (hits := [hit for hit in found if hit.entry.kind != "note"][:CHOICES]):
        notes = f"; {found[0].entry.source} is a note, so edit or delete that file" if found else ""
        deleted = deleted_with(memory.reader, query) if memory.location.clone else []
        if len(deleted) == 1:
            return _only_turn(memory, deleted[0], "restore it and edit it")
        if deleted:
            raise GitmemError(
                f"only deleted sessions match; name one with --id: {', '.join(deleted[:CHOICES])}"
            )
        if places := mentions_of(memory.location, query)[:CHOICES]:
            notes += f"; agents still read those words in {', '.join(places)}, which you can edit"
        raise GitmemError(f"no entry or session matches, so nothing was forgotten{notes}")
    say_all(f"{number}. {rows.row(hit)}" for number, hit in enumerate(hits, 1))
    if yes or not sys.stdin.isatty():
        entries = [hit for hit in hits if hit.entry.kind in (curation.KIND, pitfalls.KIND)]
        exact = [hit for hit in entries or hits if memory.holds_all(hit, query)]
        if len(exact) != 1:
            which = f"{len(exact)} entries have" if exact else "no single entry has"
            raise GitmemError(f"{which} all those words; name one: `git mem forget --id ID --yes`")
        entry = exact[0].entry
        is_file = entry.source.endswith(".md")
        way_out = f"give --id one turn's id, or edit {entry.source if is_file else 'it in `git mem browse`'}"
        return _only_turn(memory, entry.id, way_out) if entry.is_session else entry.id
    chosen: int = click.prompt("Forget which", type=click.IntRange(1, len(hits))) if len(hits) > 1 else 1
    return hits[chosen - 1].entry.id


@click.command()
@click.argument("query", nargs=-1)
@click.option("--id", "wanted", metavar="ID", help="A fact, pitfall, session, or turn (SESSION:N).")
@yes_option
def forget(query: tuple[str, ...], wanted: str | None, yes: bool) -> None:
    """Erase a fact, a pitfall, a session or one turn for good.

    No capture, import, learning or sync brings it back. It lists the copies that are left.

    Example: git mem forget pnpm
    """
    if bool(" ".join(query).strip()) == bool(wanted):
        raise UsageError("give words to search for, or --id ID")
    location = current_location()
    location.settings.require_writing()
    memory = Memory(location)
    warn(*(backlog.warning(location.clone) if location.clone else ()))
    wanted = wanted or _choose(memory, " ".join(query), yes)
    if curation.is_id(wanted):
        fact = curation.resolve(location, wanted)
        text = clip(curation.as_hit(location, fact).summary, 300)
        confirm(f'Forget "{text}", here and in the chats that state it?', yes)
        say_all(forget_fact(location, fact))
        return
    if pitfalls.is_id(wanted):
        pitfall = pitfalls.resolve(memory.reader, wanted)
        command = clip(pitfall.example.command, 100)
        confirm(f"Forget the pitfall of `{command}`, and strike its commands from their sessions?", yes)
        say_all(forget_pitfall(Writer(memory.reader.workspace), pitfall))
        return
    prefix, has_anchor, anchor = wanted.strip().partition(":")
    with naming_other_clone(prefix):
        key = stored_key(memory.reader, prefix) or past.resolve_session(memory.reader, prefix, team=True).key
    writer = Writer(memory.reader.workspace)
    left = _forget_part(writer, key, anchor, yes) if has_anchor else _forget_whole(writer, key, yes)
    say_all(f"- {copy}" for copy in left)


def _forget_whole(writer: Writer, key: str, yes: bool) -> list[str]:
    session = writer.load_any(key)
    title = writer.document(with_deleted_text(session)).entry.title if session else ""
    confirm(f'Erase the whole session {public_id(key)}, "{clip(title, 60)}"?', yes)
    left = list(forget_session(writer, key))
    say(f"Forgot session {public_id(key)}. Copies that gitmem cannot reach:")
    return left


def _forget_part(writer: Writer, key: str, anchor: str, yes: bool) -> list[str]:
    if not (session := writer.load(key)):
        raise GitmemError(
            "only the clone that recorded a session can erase a part of it; "
            f"`git mem forget --id {public_id(key)}` removes all of it here"
        )
    block = block_at(session, anchor)
    name = f"{'turn' if is_turn(block) else 'section'} {public_id(key)}:{anchor}"
    summary = ", and the session's summary" if is_turn(block) and session.text.summary else ""
    confirm(f"Erase {name}{summary}? It begins: {clip(one_line(hide_private(block)), 80)}", yes)
    left = list(forget_part(writer, key, anchor))
    say(f"Forgot {name}{summary}. Copies that gitmem cannot reach:")
    return left
