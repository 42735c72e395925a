"""The commands `import`, `export`, `flush`, `restore` and `reindex`."""

import sys
import time
from pathlib import Path

import click

from gitmem.apps.cli.common import current_workspace, memory_to_read, memory_to_write, require_writing
from gitmem.apps.cli.terminal import say, warn
from gitmem.base import layout
from gitmem.base.errors import GitmemError
from gitmem.base.settings import SEMANTIC
from gitmem.base.text import count
from gitmem.features.capture import importing
from gitmem.features.capture.chat_search import Found, find_chats
from gitmem.features.doctor.repair import rebuild_indexes
from gitmem.features.transfer import export_file, exporting
from gitmem.features.transfer.importing import merge_file
from gitmem.features.worker import loop
from gitmem.features.worker.tasks import MODEL_TASKS
from gitmem.stores.queue.jobs import JobKind
from gitmem.stores.reconcile import restoring
from gitmem.stores.reconcile.writer import Writer

_EMBEDDING_SECONDS = 3  # then a `reindex` that does not wait leaves the rest to the worker


def run_import(writer: Writer, found: Found) -> importing.Imported:
    hidden = not (found.chats and sys.stderr.isatty())
    if hidden and found.chats:
        click.echo(f"Reading {count(len(found.chats), 'transcript')}", err=True)
    with click.progressbar(
        length=len(found.chats), label="Importing", file=sys.stderr, hidden=hidden, show_pos=True
    ) as bar:
        imported = importing.import_chats(writer, found, bar.update)
    warn(*imported.warnings, *imported.problems)
    return imported


def describe(imported: importing.Imported) -> str:
    return f"Imported {count(imported.turns, 'turn')} from {count(imported.sessions, 'session')}"


def _merge_export(writer: Writer, path: Path, force: bool) -> None:
    merged = merge_file(writer, path, force)
    if merged.sessions or merged.facts:
        say(f"Merged {count(merged.sessions, 'session')} and {count(merged.facts, 'fact')} from {path}")
    else:
        say(f"{path} has no session or fact that is new here")
    if merged.erased_sessions:
        say(f"Erased {count(merged.erased_sessions, 'session')} that its clone had forgotten")
    for fact in merged.removed_facts:
        say(f"Removed {fact.id}, which its clone had forgotten or replaced: {fact.text}")
    if merged.left_out:
        say(f"Left out {count(len(merged.left_out), 'fact')} that you removed here; --force takes all facts")
    warn(*(f"{copy} is tracked by git; remove it there" for copy in merged.tracked_copies))


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def export(file: Path) -> None:
    """Write this clone's sessions, tombstones and project facts to one file.

    `git mem import FILE` merges it into any clone. Private text, teammates' sessions and global facts are
    left out.

    Example: git mem export ~/shop.gitmem
    """
    done = exporting.export(memory_to_read(), file)
    sessions, facts = count(done.sessions, "session"), count(done.facts, "project fact")
    forgotten = (
        f", with {count(done.tombstones, 'tombstone')} for what was forgotten" if done.tombstones else ""
    )
    say(f"Wrote {sessions} and {facts} to {file}{forgotten}")
    warn(*done.warnings)


@click.command("import")
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path))
@click.option(
    "--force", is_flag=True, help="Take an export from another project, and facts that you removed by hand."
)
def import_command(paths: tuple[Path, ...], force: bool) -> None:
    """Read transcripts that no hook saw, or merge a file that export wrote.

    With no PATHS, this repository's chats in every client. A turn is never recorded twice.

    Example: git mem import ~/backup/transcripts
    """
    writer, exports = memory_to_write(), list(filter(export_file.is_export, paths))
    for path in exports:
        _merge_export(writer, path, force)
    if exports and len(exports) == len(paths):
        return
    found = find_chats(writer, [path for path in paths if path not in exports])
    if paths and found.elsewhere:
        warn(f"left out {count(found.elsewhere, 'chat')} of other repositories; name a file to force it")
    imported = run_import(writer, found)
    say(describe(imported))
    if imported.problems:
        raise GitmemError(f"{count(len(imported.problems), 'file')} could not be imported")


@click.command()
def flush() -> None:
    """Finish all background work now.

    It returns once every open turn is saved to refs/gitmem/local and no worker is left. The server ends
    too, unless a chat in another clone is using it.

    Example: git mem flush
    """
    failures = loop.flush(current_workspace())
    for job in failures:
        warn(f"{f'{job.kind} {job.session}'.strip()} failed: {job.error}")
    if unsaved := [job for job in failures if job.kind not in MODEL_TASKS]:
        raise GitmemError(f"{count(len(unsaved), 'job')} failed; `git mem flush` tries again")
    say("Everything is saved")


@click.command()
@click.argument("session", metavar="[ID]", required=False)
def restore(session: str | None) -> None:
    """Bring back deleted or missing sessions.

    It refills the store from refs/gitmem/local, and session/ from the store: for one session, or all.

    Example: git mem restore
    """
    workspace = require_writing(current_workspace())
    restored = restoring.restore(Writer(workspace), session)
    if restored.from_ref:
        say(f"Recovered {count(restored.from_ref, 'session')} from {layout.LOCAL_REF}")
    if restored.undeleted:
        say(f"Brought back {count(restored.undeleted, 'deleted session')}")
    files = count(restored.files, "file")
    if not workspace.worktree.bankless:
        say(f"Wrote {files} in {layout.COPIES}/" if restored.files else "No file is missing")
    elif not any(restored):
        say("No session is missing")


@click.command()
@click.option("--full/--incremental", default=False, help="Start from nothing, or add only what is new.")
@click.option("--wait/--no-wait", default=None,
              help="Wait until all is embedded. By default it waits, except on a terminal.")  # fmt: skip
def reindex(full: bool, wait: bool | None) -> None:
    """Add search by meaning, or bring it up to date.

    The first run downloads a model. The newest chats come first. On a terminal, what takes more than a few
    seconds goes on in the background, and `git mem status` shows how far it is. Afterwards, new chats are
    added as they come. Under MB_SEMANTIC=off it rebuilds only the keyword index.

    Example: git mem reindex
    """
    writer = Writer(require_writing(current_workspace()))
    caches = [writer.workspace.state / name for name in (layout.INDEX, layout.LINKS)]
    rebuild_indexes(writer, discarded=caches if full else [])
    say(f"Indexed {count(writer.with_index(lambda index: index.count('session')), 'session')}")
    if writer.workspace.settings[SEMANTIC]:
        _embed(writer, full, waits=not sys.stdout.isatty() if wait is None else wait)


def _embed(writer: Writer, full: bool, waits: bool) -> None:
    from gitmem.features.semantic import embedding

    on_terminal, began, is_left = sys.stderr.isatty(), 0.0, False
    with click.progressbar(length=100, label="Embedding", file=sys.stderr, hidden=not on_terminal) as bar:

        def progress(done: int, total: int) -> bool:
            nonlocal began, is_left
            if not on_terminal and done * 10 // total > (done - 1) * 10 // total:
                click.echo(f"Embedded {done * 100 // total}%", err=True)
            bar.update(done * 100 // total - bar.pos)
            began = began or time.monotonic()
            is_left = not waits and done < total and time.monotonic() > began + _EMBEDDING_SECONDS
            return not is_left

        model = embedding.reindex(writer, full, progress)
    say(f"Search by meaning is on, with {model}")
    if is_left:
        writer.queue.hand_over(JobKind.EMBED)
        say("The worker goes on with the older chats; `git mem status` shows how far it is")
