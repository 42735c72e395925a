"""What follows the end of a chat: its stub, its summary and its notes."""

from gitmem.adapters.models import calls
from gitmem.base import layout
from gitmem.base.settings import AUTO_CAPTURE, CATCHUP_MAX
from gitmem.features.bankwork import deferred
from gitmem.features.capture.recording import record
from gitmem.features.summaries import auto_notes, summaries
from gitmem.stores.queue.jobs import JobKind
from gitmem.stores.reconcile.writer import Upkeep
from gitmem.stores.sessions.chats import OpenChats
from gitmem.stores.sessions.documents import started
from gitmem.stores.sessions.marks import Marks


def capture(upkeep: Upkeep, key: str) -> None:
    if (opened := OpenChats(upkeep.workspace).get(key)) and upkeep.workspace.settings.captures:
        record(upkeep, opened.chat)


def _hand_to_bank(upkeep: Upkeep, key: str) -> None:
    if upkeep.workspace.settings[AUTO_CAPTURE] == "auto":
        with deferred.bank_lock(upkeep.workspace):
            deferred.write_deferred(upkeep, [key])
    upkeep.queue.add(JobKind.LINK)
    upkeep.update_recent()
    upkeep.save()


def end(upkeep: Upkeep, key: str) -> None:
    """The client said so, or the chat has been idle. An idle one's summary waits for catch-up."""
    chats = OpenChats(upkeep.workspace)
    opened = chats.get(key)
    if opened is None or not upkeep.workspace.settings.captures:
        chats.close(key)
        return
    record(upkeep, opened.chat)
    deferred.owe_stub(upkeep, key)
    upkeep.queue.add(JobKind.CURATE)
    if calls.has_model(upkeep.workspace) and summaries.wants_summary(upkeep, key):
        upkeep.queue.add(JobKind.SUMMARY, key) if opened.ended else Marks(
            upkeep.workspace, layout.UNSUMMARIZED
        ).add(key)
    _hand_to_bank(upkeep, key)
    opened = chats.get(key)
    if opened and opened.ended and opened.unread:
        upkeep.queue.add(JobKind.END, key)  # it went on meanwhile, and has ended again
    elif not opened or opened.ended or opened.idle:  # one that was resumed stays open
        chats.close(key)


def summarize(upkeep: Upkeep, key: str) -> None:
    Marks(upkeep.workspace, layout.UNSUMMARIZED).discard(key)
    if calls.has_model(upkeep.workspace) and upkeep.workspace.enabled:
        if summaries.wants_summary(upkeep, key):
            summaries.summarize(upkeep, key)
        upkeep.queue.add(JobKind.NOTES, key)
        _hand_to_bank(upkeep, key)


def draw_notes(upkeep: Upkeep, key: str) -> None:
    if calls.has_model(upkeep.workspace):
        auto_notes.draw_notes(upkeep, key)
        _hand_to_bank(upkeep, key)


def catch_up(upkeep: Upkeep, _: str) -> None:
    """Queue the summaries of the newest sessions that never ended."""
    marks = Marks(upkeep.workspace, layout.UNSUMMARIZED)
    waiting = {key: started(session) if (session := upkeep.load(key)) else 0 for key in marks.all()}
    for key in sorted(waiting, key=waiting.__getitem__, reverse=True)[
        : upkeep.workspace.settings[CATCHUP_MAX]
    ]:
        upkeep.queue.add(JobKind.SUMMARY, key)
