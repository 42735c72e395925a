"""Making a session from outside the clone one of its own: checking it, and merging it into the store."""

import re
from typing import Any

from gitmem.base.sanitize import sanitize
from gitmem.base.text import clip, one_line
from gitmem.features.forget.sessions import delete_copies, with_deleted_text
from gitmem.stores.links.work import checked_lines
from gitmem.stores.queue.jobs import JobKind
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions.claims import Claims
from gitmem.stores.sessions.copies import usual_name
from gitmem.stores.sessions.ids import session_key
from gitmem.stores.sessions.markdown import SessionText
from gitmem.stores.sessions.merging import merged
from gitmem.stores.sessions.session import ARCHIVED, PROGRESS_STATES, Session, TurnEntry, new_entry
from gitmem.stores.sessions.turns import number_of


def _number(value: Any) -> int:
    if not (isinstance(value, int) and 0 <= value < 10**7):
        raise ValueError("a turn has no valid number")
    return value


def _entry(entry: TurnEntry) -> TurnEntry:
    checked = new_entry(_number(entry["number"]))
    checked["seen"] = one_line(entry["seen"])
    checked["files"] = {
        f"{int(path, 16):08x}": checked_lines(lines) for path, lines in entry["files"].items()
    }
    checked["commits"] = [commit for commit in entry["commits"] if re.fullmatch(r"[0-9a-f]{7,64}", commit)]
    if entry.get("unlearned"):
        checked["unlearned"] = True
    return checked


def portable(session: Session, redacts: bool) -> Session:
    """Return a session without private text, and with a ledger that is checked, rebuilt and names no path.

    A ledger of the wrong shape raises ValueError, KeyError, TypeError or AttributeError.
    """
    if session_key(session.key) != session.key:
        raise ValueError("a session's id is not a plain name")
    given = session.public()
    old = given.ledger
    agent, author = (clip(one_line(sanitize(name)), 80) for name in (old["agent"], old["author"]))
    new = Session.new(session.key, agent, author, home="", imported=True)
    new.text, ledger = SessionText.parse(sanitize(given.text.render(), redacts)), new.ledger
    if session_key(new.text.fields.get("session_id", "").strip("\"'")) != session.key:
        new.text.fields["session_id"] = session.key  # or its copy would be read as another session's
    if old["deleted"]:
        ledger["deleted"], ledger["after"] = sanitize(old["deleted"], redacts), _number(old["after"])
    ledger["name"] = ARCHIVED if given.is_archived else ""
    ledger["adopted_through"] = one_line(old["adopted_through"])
    ledger["progress"] = old["progress"] if old["progress"] in PROGRESS_STATES else ""
    ledger["last_number"] = _number(old["last_number"])
    ledger["turns"] = {one_line(key): _entry(entry) for key, entry in old["turns"].items()}
    if "erased" in old:
        ledger["erased"] = list(map(one_line, old["erased"]))
    if "revised" in old:
        ledger["revised"] = {name: list(map(float, times)) for name, times in old["revised"].items()}
    if "reclaimed_until" in old:
        ledger["reclaimed_until"] = float(old["reclaimed_until"])
    if "old_turns" in old:
        ledger["old_turns"] = _number(old["old_turns"])
    if old.get("titled_by") in ("nobody", "user", "model"):
        ledger["titled_by"] = old["titled_by"]
    if old.get("headless"):
        ledger["headless"] = True
    return new


def _erase_forgotten_turns(session: Session, claims: Claims) -> bool:
    """Erase the turns that have a tombstone, and return whether there were any."""
    entries, found = session.ledger["turns"], False
    forgotten = {entry["number"]: key for key, entry in entries.items() if claims.has_tombstone(key)}
    for block in with_deleted_text(session).text.turns if forgotten else ():
        if (number := number_of(block)) and number in forgotten:
            session.erase(block)
            entries[forgotten[number]], found = new_entry(number), True
    return found


def take_session(writer: Writer, theirs: Session) -> bool:
    """Merge a `portable` session into the store, and return whether the text there changed.

    The caller reconciles before and after.
    """
    key, claims = theirs.key, Claims(writer.workspace)
    with writer.store.lock(key, writer.wait):
        if claims.is_forgotten(key):
            return False
        ours = writer.load(key)
        before = ours.encode() if ours else ""
        text_before = (ours.text.render(), ours.ledger["deleted"]) if ours else None
        session, loses_text = merged(ours, theirs) if ours else (theirs, False)
        session.ledger["imported"] &= theirs.ledger["imported"]
        loses_text |= _erase_forgotten_turns(session, claims)
        if not (ours or with_deleted_text(session).has_content):
            return False
        if not ours:
            session.ledger["home"] = writer.workspace.worktree.name
            session.ledger["name"] = ARCHIVED + usual_name(session) if session.is_archived else ""
        elif loses_text:
            writer.queue.add(JobKind.ERASE)
            writer.store.edited.add(key)
            if not session.has_content:
                delete_copies(writer, key)
        if session.encode() != before:
            if "revised" in theirs.ledger:  # a remote may still have the text from before
                writer.store.edited.add(key)
            for turn in (turn for turn in session.ledger["turns"] if not turn.isdecimal()):
                claims.claim(turn, key)
            writer.store.save(session)
        if writer.team.path(key).exists():
            writer.team.remove(key)
            writer.with_index(lambda index: index.remove("team", [key]))
        return (session.text.render(), session.ledger["deleted"]) != text_before
