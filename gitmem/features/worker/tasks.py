"""What each kind of job does."""

from collections.abc import Callable
from pathlib import Path

from gitmem.adapters.git.discovery import find_workspace, worktrees
from gitmem.base import layout
from gitmem.base.errors import NotARepositoryError
from gitmem.base.paths import data_home
from gitmem.base.workspace import Workspace
from gitmem.features.capture.recording import record_open_chat
from gitmem.features.forget import derived_text
from gitmem.features.inject import already_given
from gitmem.features.provenance import linking
from gitmem.features.remember import learning
from gitmem.features.semantic import model_choice
from gitmem.features.semantic.vector_cache import lacking_vectors
from gitmem.features.worker import chat_end
from gitmem.stores.queue.jobs import Job, JobKind
from gitmem.stores.reconcile.reconciling import reconcile
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions import leftovers
from gitmem.stores.sessions.chats import OpenChats

Task = Callable[[Writer, str], None]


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
    for folder in (
        writer.workspace.state / layout.GIVEN_SESSIONS,
        data_home() / layout.GIVEN_FACTS,
        data_home() / layout.WRITE_PERMITS,
    ):
        already_given.drop_old(folder)
    leftovers.clear(writer.workspace)


def erase(writer: Writer, _: str) -> None:
    reconcile(writer)
    derived_text.erase(writer)


def embed(writer: Writer, _: str) -> None:
    """Embed for a few seconds at a time, so that a large import keeps no other job waiting."""
    if not model_choice.why_off(writer.workspace) and lacking_vectors(writer):
        from gitmem.features.semantic.embedding import embed_new

        if not embed_new(writer, seconds=5):
            writer.queue.add(JobKind.EMBED)


TASKS: dict[str, Task] = {
    JobKind.WARM: lambda *_: None,  # only a worker in the background stays
    JobKind.ERASE: erase,
    JobKind.RECONCILE: lambda writer, _: reconcile(writer),
    JobKind.SWEEP: sweep,
    JobKind.CAPTURE: record_open_chat,
    JobKind.END: chat_end.end,
    JobKind.LINK: linking.link_and_mirror,
    JobKind.QUEUE_SUMMARIES: chat_end.queue_missed_summaries,
    JobKind.LEARN: learning.learn,
    JobKind.CURATE: learning.consolidate,
    JobKind.SUMMARY: chat_end.summarize,
    JobKind.NOTES: chat_end.draw_notes,
    JobKind.EMBED: embed,
}
MODEL_TASKS = (JobKind.LEARN, JobKind.SUMMARY, JobKind.NOTES)
