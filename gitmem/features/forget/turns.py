"""Erasing one turn of a session for good, or one section such as its summary."""

from collections.abc import Iterator
from pathlib import Path

from gitmem.adapters.clients.table import open_transcript
from gitmem.base.errors import GitmemError, UnknownIdError
from gitmem.base.private import hide_private
from gitmem.base.sanitize import sanitize
from gitmem.base.text import one_line
from gitmem.features.forget.sessions import (
    absent_worktree_line,
    delete_copies,
    drop_derived_text,
    transcript_line,
    with_deleted_text,
)
from gitmem.features.forget.traces import PHRASE_CHARS, Traces, phrases_of
from gitmem.stores.queue.jobs import JobKind
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions.claims import Claims
from gitmem.stores.sessions.documents import parts_of
from gitmem.stores.sessions.ids import public_id
from gitmem.stores.sessions.markdown import SUMMARY, SessionText, heading_of
from gitmem.stores.sessions.session import Session, new_entry
from gitmem.stores.sessions.turns import Turn, is_turn, number_of


def _ends_private(text: str) -> bool:
    return not hide_private(text + "\0").endswith("\0")


def block_at(session: Session, anchor: str) -> str:
    """Return the turn or section that an anchor (the part of an id after `:`) names, as it is stored."""
    name, whole = f"{public_id(session.key)}:{anchor}", with_deleted_text(session)
    shown = {part.anchor: block for part, block in parts_of(whole, whole.text.public())}.get(anchor, "")
    for place, block in enumerate(whole.text.blocks):
        number = number_of(block) if is_turn(block) else 0
        is_summary = anchor == "summary" and heading_of(block) == SUMMARY.lower()
        if (number and str(number) == anchor) or is_summary or (shown and hide_private(block) == shown):
            # Taking one tag of a pair away would lay private text open, or hide more.
            if _ends_private("".join(whole.text.blocks[:place])) or _ends_private(block):
                raise GitmemError(f"a <private> block reaches beyond {name}; remove it from the file by hand")
            return block
    raise UnknownIdError(
        f"{name} is no turn or section; `git mem show {public_id(session.key)}` shows what the session has"
    )


def _turn_keys(session: Session, block: str) -> list[str]:
    """Return the keys by which capture knows a turn. One that came in a file is known only by its words."""
    number = number_of(block)
    keys = [key for key, entry in session.ledger["turns"].items() if number and entry["number"] == number]
    transcript = Path(session.text.fields.get("transcript", "")).expanduser()
    start = Turn.parse(block).whole_request.removesuffix("…")[:PHRASE_CHARS]
    if start and all(key.endswith("/") for key in keys) and transcript.is_file():
        requests = (read.request for read in open_transcript(transcript, (), session.key).turns())
        keys += [each.key for each in requests if each and one_line(sanitize(each.text)).startswith(start)]
    return keys


def forget_part(writer: Writer, key: str, anchor: str) -> Iterator[str]:
    """Erase a turn with the summary that was made from it, or a section. Yield the copies that are left."""
    with writer.editing(key) as session:
        if not session:
            raise UnknownIdError(f"{public_id(key)} is gone")
        block, before = block_at(session, anchor), with_deleted_text(session).text.public()
        writer.queue.add(JobKind.ERASE)
        writer.store.edited.add(key)
        for turn in _turn_keys(session, block) if is_turn(block) else ():
            Claims(writer.workspace).add_tombstone(turn)
            if entry := session.ledger["turns"].get(turn):
                session.ledger["turns"][turn] = new_entry(entry["number"])  # without its line hashes
        session.erase(block)
        writer.store.unlinked.add(key)
        if not session.has_content:
            delete_copies(writer, key)  # an empty session has none
    drop_derived_text(writer)
    kept = {each.strip() for each in with_deleted_text(session).text.public().blocks}
    erased = SessionText({}, "".join(each for each in before.blocks if each.strip() not in kept))
    for copies in writer.copies.values():
        if not copies.manifest.unchanged(key):
            yield f"The session's file in {copies.folder}: gitmem cannot change it; see `git mem doctor`"
    yield from absent_worktree_line(writer, session)
    if is_turn(block):
        yield from transcript_line(session, "that turn")
    yield from Traces(writer, phrases_of(erased), [key]).left()
