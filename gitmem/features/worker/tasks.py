"""What each kind of job does."""

from collections.abc import Callable
from pathlib import Path

from gitmem.adapters.git.discovery import find_workspace, worktrees
from gitmem.adapters.models import calls
from gitmem.base import layout
from gitmem.base.errors import NotARepositoryError
from gitmem.base.paths import data_home
from gitmem.base.settings import AUTO_SYNC, CATCHUP_MAX
from gitmem.base.workspace import Workspace
from gitmem.features.bankwork import deferred
from gitmem.features.capture import backlog, baselines
from gitmem.features.capture.backfill import backfill_all, queue_backfill
from gitmem.features.capture.recording import record, record_open_chat
from gitmem.features.forget import derived_text
from gitmem.features.inject import already_given
from gitmem.features.provenance import linking
from gitmem.features.remember import learning
from gitmem.features.semantic import model_calls, model_choice
from gitmem.features.semantic.vector_cache import lacking_vectors
from gitmem.features.summaries import auto_notes, summaries
from gitmem.stores.queue.jobs import Job, JobKind
from gitmem.stores.reconcile import recent_file
from gitmem.stores.reconcile.reconciling import reconcile
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions import leftovers, snapshot
from gitmem.stores.sessions.chats import OpenChats
from gitmem.stores.sessions.documents import started
from gitmem.stores.sessions.marks import Marks

Task = Callable[[Writer, str], None]
# In place of a session in an EMBED job, which is the last kind to run, and so follows the chat's summary.
SYNC = "sync"


def _hand_to_bank(writer: Writer, key: str) -> None:
    deferred.write_automatically(writer, key)
    writer.queue.add(JobKind.LINK)
    recent_file.update(writer)
    snapshot.save(writer.workspace)


def end_chat(writer: Writer, key: str) -> None:
    """Close a chat that has ended or been idle. An idle chat's summary waits for a later chat's start."""
    chats = OpenChats(writer.workspace)
    opened = chats.get(key)
    if opened is None or not writer.workspace.settings.captures:
        chats.close(key)
        return
    record(writer, opened.chat)
    deferred.owe_entry(writer, key)
    writer.queue.add(JobKind.CURATE)
    queue_backfill(writer)
    if writer.workspace.settings[AUTO_SYNC]:
        writer.queue.add(JobKind.EMBED, SYNC)
    elif not model_choice.why_off(writer.workspace):
        writer.queue.add(JobKind.EMBED)
    if calls.has_model(writer.workspace) and summaries.wants_summary(writer, key):
        if opened.ended:
            writer.queue.add(JobKind.SUMMARY, key)
        else:
            Marks(writer.workspace, layout.UNSUMMARIZED).add(key)
    _hand_to_bank(writer, key)
    opened = chats.get(key)
    if opened and opened.ended and opened.unread:
        writer.queue.add(JobKind.END, key)  # it went on meanwhile, and has ended again
    elif not opened or opened.ended or opened.idle:  # one that was resumed stays open
        chats.close(key)


def summarize(writer: Writer, key: str) -> None:
    Marks(writer.workspace, layout.UNSUMMARIZED).discard(key)
    if calls.has_model(writer.workspace) and writer.workspace.enabled:
        if summaries.wants_summary(writer, key):
            summaries.summarize(writer, key)
        writer.queue.add(JobKind.NOTES, key)
        _hand_to_bank(writer, key)


def draw_notes(writer: Writer, key: str) -> None:
    if calls.has_model(writer.workspace):
        auto_notes.draw_notes(writer, key)
        _hand_to_bank(writer, key)


def queue_missed_summaries(writer: Writer, _: str) -> None:
    """Queue the summaries of the newest sessions that never ended."""
    marks = Marks(writer.workspace, layout.UNSUMMARIZED)
    waiting = {key: started(session) if (session := writer.load(key)) else 0 for key in marks.all()}
    newest_first = sorted(waiting, key=lambda key: -waiting[key])
    for key in newest_first[: writer.workspace.settings[CATCHUP_MAX]]:
        writer.queue.add(JobKind.SUMMARY, key)


def workspace_at(base: Workspace, root: str, variables: dict[str, str]) -> Workspace:
    """Return a job's workspace with its own settings, in another worktree if its own has gone."""
    for folder in (Path(root), *(worktree.root for worktree in worktrees(base).values())):
        try:
            workspace = find_workspace(folder, variables)
        except NotARepositoryError:
            continue
        if workspace.common_dir == base.common_dir:
            return workspace
    raise NotARepositoryError(f"the clone at {base.common_dir} has no worktree left")


def sweep(writer: Writer, _: str) -> None:
    """Queue the turns that had no Stop, and the end of chats that had no SessionEnd."""
    for opened in OpenChats(writer.workspace).all():
        kind = JobKind.END if opened.idle or opened.ended else JobKind.CAPTURE if opened.unread else ""
        if kind:
            writer.queue.put(Job(kind, opened.chat.id, opened.root, opened.variables))
    already_given.drop_old(writer.workspace.state / layout.GIVEN_SESSIONS)
    already_given.drop_old(writer.workspace.state / layout.TOLD)
    already_given.drop_old(data_home() / layout.GIVEN_FACTS)
    already_given.drop_old(data_home() / layout.WRITE_PERMITS)
    already_given.drop_old(data_home() / layout.LAUNCHES)
    already_given.drop_old(data_home() / layout.OUTCOMES)
    for copies in writer.copies.values():
        baselines.drop_old(copies.worktree)
    queue_backfill(writer)
    backlog.keep_going(writer.workspace)
    leftovers.clear(writer.workspace)
    deferred.write_automatically(writer)


def erase(writer: Writer, _: str) -> None:
    reconcile(writer)
    derived_text.erase(writer)


def embed(writer: Writer, _: str) -> None:
    """Work for a few seconds at a time, so that a large store or import keeps no other job waiting."""
    backfill_all(writer)
    if model_choice.why_off(writer.workspace) or model_calls.is_loaded(writer.workspace):
        return
    if lacking_vectors(writer):
        from gitmem.features.semantic.embedding import embed_for, loaded

        if not embed_for(loaded(writer.workspace, all_cores=True), writer, seconds=5):
            writer.queue.add(JobKind.EMBED)


def last_job(writer: Writer, name: str) -> None:
    """Do the work of the kind that runs last. The job's name says which."""
    if name == backlog.IMPORT:
        backlog.import_more(writer)
        return
    if name == SYNC:
        from gitmem.features.team.unattended import sync_approved_remotes

        sync_approved_remotes(writer)
    embed(writer, name)


TASKS: dict[str, Task] = {
    JobKind.WARM: lambda *_: None,  # the server has taken this over
    JobKind.ERASE: erase,
    JobKind.RECONCILE: lambda writer, _: reconcile(writer),
    JobKind.SWEEP: sweep,
    JobKind.CAPTURE: record_open_chat,
    JobKind.END: end_chat,
    JobKind.LINK: linking.link_and_mirror,
    JobKind.QUEUE_SUMMARIES: queue_missed_summaries,
    JobKind.LEARN: learning.learn,
    JobKind.CURATE: learning.consolidate,
    JobKind.SUMMARY: summarize,
    JobKind.NOTES: draw_notes,
    JobKind.EMBED: last_job,
}
MODEL_TASKS = (JobKind.LEARN, JobKind.SUMMARY, JobKind.NOTES)
