"""Giving a fresh clone the sessions that its user published from another clone.

They stay published in the ref that has them, which this clone *inherits*: it writes there as that clone's
twin. So teammates see no second copy, and they obey its tombstones, whatever their release.
"""

from collections.abc import Iterator
from typing import NamedTuple

from gitmem.adapters.git.command import Git
from gitmem.adapters.git.remote import local_refs
from gitmem.base import layout
from gitmem.base.text import age, clip, count
from gitmem.base.workspace import Workspace
from gitmem.features.forget.sessions import drop_derived_text, erase_session
from gitmem.features.team import wire
from gitmem.features.team.identity import Identity, family_of
from gitmem.features.team.own_ref import OwnRef
from gitmem.features.team.receiving import read_offer
from gitmem.features.transfer.sessions import portable, take_session
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions import snapshot
from gitmem.stores.sessions.claims import Claims
from gitmem.stores.sessions.documents import document, parts_of
from gitmem.stores.sessions.merging import turns_reached
from gitmem.stores.sessions.session import Session
from gitmem.stores.sessions.turns import number_of

SHOWN = 10


class EarlierClone(NamedTuple):
    clone: str
    sessions: list[Session]
    has_address: bool  # some session is marked with this user's email address, and not only their name


def _is_users(workspace: Workspace, session: Session) -> bool:
    if owner := session.ledger.get("owner"):
        return owner == wire.owner_mark(workspace, session.key)
    return wire.has_name(workspace, session)  # which is all that the first release published


def _sessions_of_user(workspace: Workspace, clone: str, commit: str) -> EarlierClone | None:
    """Return those of a ref's sessions that have an author, unless any of them is someone else's."""
    git, sessions = Git(workspace.worktree), []
    listed = offer.sessions if (offer := read_offer(git, clone, commit, [])) else {}
    for key, content in zip(listed, git.blobs([file.blob for file in listed.values()]), strict=True):
        if (session := wire.incoming(key, content or b"", "")) and session.ledger["author"]:
            if not _is_users(workspace, session):
                return None
            sessions.append(session)
    return EarlierClone(clone, sessions, has_address=any("owner" in each.ledger for each in sessions))


def earlier_clones(writer: Writer, me: Identity, clones: set[str]) -> Iterator[EarlierClone]:
    """Yield those of the clones that seem to be this user's, with the sessions that are not here yet."""
    for ref, commit in local_refs(Git(writer.workspace.worktree), layout.SHARED_REFS).items():
        clone = ref.removeprefix(layout.SHARED_REFS)
        if clone in clones and (found := _sessions_of_user(writer.workspace, clone, commit)):
            inherited = OwnRef(writer.workspace, ref, is_inherited=True)
            held = inherited.reclaimed - inherited.diverged
            if family_of(clone) == me.family:  # this clone, before it was moved
                held |= writer.store.key_set()
            if sessions := [session for session in found.sessions if session.key not in held]:
                yield found._replace(sessions=sessions)


def preview(writer: Writer, found: EarlierClone) -> str:
    claims = Claims(writer.workspace)
    shown = [session for session in found.sessions if not claims.is_forgotten(session.key)]
    entries = sorted((document(session, "").entry for session in shown), key=lambda entry: -entry.when)
    sign = "email address" if found.has_address else "name, which a teammate may have too"
    hidden = len(found.sessions) - len(shown)
    return "\n".join([
        f"The clone {found.clone} published {count(len(found.sessions), 'session')} under your {sign}:",
        *(f"  {each.id} · {age(each.when)} · {clip(each.title, 80)}" for each in entries[:SHOWN]),
        *([f"  and {len(entries) - SHOWN} more"] if entries[SHOWN:] else []),
        *([f"  {hidden} that you forgot here, which will be erased for everyone"] if hidden else []),
        "As yours, they reach your chats, and what you edit or forget in them changes for everyone.",
        "Anyone who can push could have written them, so check that you know them.",
    ])  # fmt: skip


def reclaim(writer: Writer, remote: str, found: EarlierClone) -> None:
    inherited = OwnRef(writer.workspace, layout.SHARED_REFS + found.clone, is_inherited=True)
    # First, so that after a kill no session is published a second time, in this clone's own ref.
    inherited.inherit({session.key for session in found.sessions}, remote)
    for published in found.sessions:
        if Claims(writer.workspace).is_forgotten(published.key):
            erase_session(writer, published.key, announce=True)
            continue
        session = portable(published, redacts=False)
        session.ledger["imported"], session.ledger["last_number"] = False, turns_reached(session)
        session.ledger["adopted_through"] = "?"
        # Capture then passes over these turns in the transcript, also those that were taken back.
        if times := [part.when for part, block in parts_of(session, session.text) if number_of(block)]:
            session.ledger["reclaimed_until"] = max(times)
        take_session(writer, session)
    drop_derived_text(writer)
    snapshot.save(writer.workspace)
