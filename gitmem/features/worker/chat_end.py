"""What follows the end of a chat: its stub, its summary and its notes."""

from gitmem.adapters.models import calls
from gitmem.base import layout
from gitmem.base.settings import AUTO_CAPTURE, CATCHUP_MAX
from gitmem.features.bankwork import deferred
from gitmem.features.capture.recording import record
from gitmem.features.summaries import auto_notes, summaries
from gitmem.stores.queue.jobs import JobKind
from gitmem.stores.reconcile import recent_file
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions import snapshot
from gitmem.stores.sessions.chats import OpenChats
from gitmem.stores.sessions.documents import started
from gitmem.stores.sessions.marks import Marks


def _hand_to_bank(writer: Writer, key: str) -> None:
    if writer.workspace.settings[AUTO_CAPTURE] == "auto":
        with deferred.bank_lock(writer.workspace):
            deferred.write_deferred(writer, [key])
    writer.queue.add(JobKind.LINK)
    recent_file.update(writer)
    snapshot.save(writer.workspace)


def end(writer: Writer, key: str) -> None:
    """Close a chat that has ended or been idle. An idle chat's summary waits for a later chat's start."""
    chats = OpenChats(writer.workspace)
    opened = chats.get(key)
    if opened is None or not writer.workspace.settings.captures:
        chats.close(key)
        return
    record(writer, opened.chat)
    deferred.owe_stub(writer, key)
    writer.queue.add(JobKind.CURATE)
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
