"""The commands `update` and `done`."""

import click

from gitmem.apps.cli.commit import say_commit
from gitmem.apps.cli.common import bank_to_write
from gitmem.apps.cli.terminal import say
from gitmem.base.settings import AUTO_COMMIT
from gitmem.base.text import count
from gitmem.features.bankwork import updates
from gitmem.features.bankwork.bank_commit import commit_bank
from gitmem.features.recall import past


def _describe(updated: updates.Updated) -> None:
    entries, stubs, notes = updated.written
    waited = {"progress stub": stubs, "note": len(notes)}
    wrote = [count(number, name) for name, number in waited.items() if number]
    if entries:
        wrote.insert(0, f"the progress of {count(entries, 'session')}")
    if updated.files:
        later = "; status.md follows with `git mem update` on the main branch" if updated.branch else ""
        say(f"Updated {', '.join(updated.files)}{later}")
    if wrote:
        say(f"Wrote what was waiting: {', '.join(wrote)}")
    if updated.lacks_entry:
        say('There is no summary or commit to write an entry from; give one with `git mem done -m "TEXT"`')
    elif not (updated.files or wrote):
        say("The bank is up to date")


@click.command()
def update() -> None:
    """Refresh status.md and checklist.md from git and the sessions.

    It rewrites only its own marked blocks, and writes the progress entries and notes that were waiting.

    Example: git mem update
    """
    _describe(updates.update(bank_to_write()))


@click.command()
@click.option(
    "-m", "--message", default="", metavar="TEXT", help="The entry: a title, then a line per bullet."
)
@click.option("--session", metavar="ID", help="The session, if not the asking chat or the newest.")
def done(message: str, session: str | None) -> None:
    """Close a piece of work: update the bank and write its progress entry.

    The entry replaces the session's stub. On a side branch, status.md, checklist.md and index.json are left
    alone, so that pull requests merge. With MB_AUTO_COMMIT=1, the bank is then committed.

    Example: git mem done -m "Retry payment webhooks"
    """
    writer = bank_to_write()
    _describe(updates.done(writer, message, past.resolve_session(writer, session).key if session else None))
    if writer.workspace.settings[AUTO_COMMIT]:
        say_commit(commit_bank(writer.workspace))
