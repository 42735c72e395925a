"""Recording chats: after a turn, when one ends, and for those that were left open."""

from pathlib import Path

from gitmem.adapters.clients.table import reader_for
from gitmem.base import log
from gitmem.base.errors import GitmemError
from gitmem.base.records import Chat
from gitmem.base.text import count
from gitmem.base.workspace import Workspace
from gitmem.features.capture.session_update import Capture, Captured, LastWord
from gitmem.features.capture.unread import UnreadTranscripts
from gitmem.stores.queue.jobs import JobKind
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions.chats import OpenChats
from gitmem.stores.sessions.claims import Claims
from gitmem.stores.sessions.session import Session
from gitmem.stores.sessions.store import Store

# More new transcript than this is the worker's to read.
HOOK_BYTES = 32 * 1024 * 1024


def read_transcript(
    writer: Writer,
    chat: Chat,
    home: str,
    live: bool,
    last_word: LastWord | None = None,
) -> Captured:
    """Add what is new to the chat's session. `live` is false for an import; `home` names its worktree."""
    workspace, transcript = writer.workspace, Path(chat.transcript)
    with writer.store.lock(chat.id, writer.wait):
        stored = writer.load(chat.id)
        session = stored or Session.new(chat.id, chat.agent, workspace.author, home, imported=not live)
        reader = reader_for(chat, session.ledger["cursors"].get(str(transcript), ()))
        if reader.is_subagent():
            return Captured(0, 0)  # a hook may name such a file; it is read with the chat that started it
        if writer.hurried and reader.unread_bytes() > HOOK_BYTES:
            writer.queue.hand_over(JobKind.CAPTURE, chat.id)
            return Captured(0, 0)
        before, read_before = session.encode(), set(session.ledger["cursors"])
        if stored and not live:
            from gitmem.features.capture.backfill import backfill

            backfill(writer, session, [transcript])
        captured = Capture(workspace, session, reader, live).run(last_word)
        unread = UnreadTranscripts(workspace)
        # After a chat's earlier turns, only the end of another shows that there was one to find.
        expects_turn = last_word or str(transcript) not in read_before or transcript in unread
        if reader.has_content and not reader.found_turn and expects_turn:
            if live or not unread.is_off_record(transcript):
                unread.add(transcript)
            return Captured(0, 0)  # the stored cursor stays, for a version that can read on
        unread.discard(transcript)
        if captured.broken_lines:
            skipped = count(captured.broken_lines, "unreadable line")
            log.report(workspace, "capture", f"skipped {skipped} in {transcript}")
        if (stored or captured.turns) and session.encode() != before:
            if live and session.ledger["home"] not in writer.copies:
                session.ledger["home"] = home
            session.ledger["imported"] &= not (live and captured.turns)
            writer.store.save(session)
            writer.update_copy_and_index(session)
    if captured.has_rewound:
        from gitmem.features.remember.learning import drop_unsupported

        drop_unsupported(writer)
    return captured


def record(writer: Writer, chat: Chat, last_word: LastWord | None = None) -> None:
    transcript = Path(chat.transcript)
    if not transcript.is_file():
        if last_word:
            raise GitmemError(f"the transcript {chat.transcript!r} is not a file, so a turn was not recorded")
        return  # a chat that ends before its first prompt has none
    size = transcript.stat().st_size
    if chat.id in writer.store.forgotten:
        keep_turns_off_record(writer.workspace, chat)  # or a fork of the chat would bring them in
    writer.take_hand_edits(chat.id)
    captured = read_transcript(writer, chat, writer.workspace.worktree.name, live=True, last_word=last_word)
    if captured.has_statements and not writer.queue.is_waiting(JobKind.LEARN, chat.id):
        writer.queue.add(JobKind.LEARN, chat.id)
    OpenChats(writer.workspace).mark_read(chat.id, size)
    # An earlier hook may have been killed, or found the index busy.
    if chat.id in writer.store.stale and not writer.has_unindexed:
        from gitmem.stores.reconcile.reconciling import index_sessions

        index_sessions(writer, [chat.id])
    writer.queue.wake_for(JobKind.ERASE)
    if captured.has_rules:
        from gitmem.features.remember.learning import learn_by_rule

        learn_by_rule(writer, chat.id)  # here, because the next request will not wait for the worker


def record_open_chat(writer: Writer, key: str) -> None:
    """Record the new turns of a chat that a hook has reported."""
    if (opened := OpenChats(writer.workspace).get(key)) and writer.workspace.settings.captures:
        record(writer, opened.chat)


def keep_turns_off_record(workspace: Workspace, chat: Chat) -> None:
    """Keep a chat's unrecorded turns out of every later capture and import."""
    claims, session = Claims(workspace), Store(workspace).load(chat.id)
    cursor = session.ledger["cursors"].get(chat.transcript, ()) if session else ()
    if Path(chat.transcript).is_file():
        reader = reader_for(chat, cursor)
        for read in reader.turns():
            if read.request and not claims.is_claimed(read.turn):
                claims.add_tombstone(read.turn)
            names = [prompt_id for prompt_id, _ in read.parts]
            for name in set(names) - {"", *names[:1]}:  # the parts in which the client went on by itself
                claims.add_tombstone(name)
        if reader.has_content and not reader.found_turn:
            UnreadTranscripts(workspace).keep_off_record(reader.transcript)
