"""The commands `summarize`, `recent` and `recap`."""

import click

from gitmem.adapters.models import calls
from gitmem.adapters.models.backends import backend_name
from gitmem.apps.cli.common import bank_to_write, memory_to_read, memory_to_write, require_writing
from gitmem.apps.cli.terminal import json_option, say, say_all, say_json
from gitmem.base.errors import GitmemError, ModelError, UsageError
from gitmem.base.log import report
from gitmem.base.text import count
from gitmem.features.bankwork import recap as recaps
from gitmem.features.bankwork.recent import rebuild_recent
from gitmem.features.recall import past, rows
from gitmem.features.summaries import summaries
from gitmem.stores.reconcile import recent_file
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions import snapshot
from gitmem.stores.sessions.ids import public_id


def _summarize_each(writer: Writer, keys: list[str]) -> None:
    backend = backend_name(writer.workspace.settings)
    say(f"Summarising {count(len(keys), 'session')}: {count(len(keys), 'model call')} to {backend}")
    try:
        for done, key in enumerate(keys):
            try:
                stored = summaries.summarize(writer, key)
            except ModelError as error:
                report(writer.workspace, "summarize", error)
                progress = f"{done} of {len(keys)} are done; run this again for the rest"
                raise GitmemError(f"{error}\n{progress}") from None
            say(f"{public_id(key)} {'summarised' if stored else 'skipped: empty, or changed meanwhile'}")
    finally:
        recent_file.update(writer)
        snapshot.save(writer.workspace)


@click.command()
@click.argument("session", metavar="[ID]", required=False)
@click.option("--all", "everything", is_flag=True, help="Every session that lacks a current summary.")
@click.option("--dry-run", is_flag=True, help="Only say how many calls it would make.")
def summarize(session: str | None, everything: bool, dry_run: bool) -> None:
    """Have the model summarise sessions, at one call each.

    Live sessions are summarised when they end; imported ones only by this command.

    Example: git mem summarize --all --dry-run
    """
    if everything == (session is not None):
        raise UsageError("name one session, or give --all; `git mem log` lists ids")
    writer = Writer(memory_to_write().workspace, rewrites_tracked=True)
    if session is None:
        keys = [key for key in writer.store.all_keys() if summaries.wants_summary(writer, key)]
    else:
        keys = [past.resolve_session(writer, session).key]
    if not calls.has_model(writer.workspace):
        say("0 model calls: the back end is none. `git mem config set summaryBackend` chooses one")
        extract = past.resolve_session(writer, session).digest if session else None
        say("Sessions keep the extract of their log" if extract is None else extract)
    elif dry_run:
        say(f"Would make {count(len(keys), 'model call')} to {backend_name(writer.workspace.settings)}")
    else:
        _summarize_each(writer, keys)


@click.command()
@click.option("--rebuild", is_flag=True, help="Write it to session/_recent.md.")
@json_option
def recent(rebuild: bool, as_json: bool) -> None:
    """Print the summaries of the newest sessions.

    Example: git mem recent
    """
    reader = memory_to_read()
    workspace, path = reader.workspace, None
    newest = reader.with_index(lambda index: recent_file.window(workspace, index))
    entries = [entry for entry in newest if reader.may_quote(entry)]
    if rebuild:
        writer = Writer(require_writing(workspace).require_bank())
        path, entries = rebuild_recent(writer, entries)
    if as_json:
        say_json([rows.as_json(past.as_hit(entry)) | {"text": entry.digest} for entry in entries])
    elif path:
        say(f"{path} ({len(entries)} entries)")
    else:
        say(recent_file.render(entries).rstrip() or "no sessions")


@click.command()
@click.argument("session", metavar="ID")
def recap(session: str) -> None:
    """Replace a session's stub in progress.md with a real entry.

    It takes one model call; with no model, the entry comes from the session's summary or commits.

    Example: git mem recap 3f9a1c07
    """
    writer = Writer(bank_to_write().workspace, rewrites_tracked=True)
    key = past.resolve_session(writer, session).key
    lines = recaps.recap(writer, key)
    say_all(lines[:-1] if lines else [f"Session {key[:8]} is already recapped"])
