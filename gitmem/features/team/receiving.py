"""Taking teammates' sessions from their fetched refs, none of which is trusted."""

import json
import re
from typing import NamedTuple

from gitmem.adapters.git.command import Git
from gitmem.adapters.git.remote import TreeFile, local_refs, tree_files
from gitmem.base import files, layout
from gitmem.base.errors import GitError
from gitmem.features.forget.sessions import erase_session
from gitmem.features.team import wire
from gitmem.features.team.identity import Identity, family_of, inherited_sessions
from gitmem.stores.queue.jobs import JobKind
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions.claims import Claims
from gitmem.stores.sessions.ids import session_key

_CLONE = r"[0-9a-z]{1,40}(?:-[0-9a-z]{1,40})?"


class Offer(NamedTuple):
    sessions: dict[str, TreeFile]
    tombstones: set[str]


class Source(NamedTuple):
    clone: str
    blob: str


class Received(NamedTuple):
    sessions: int
    removed: int
    skipped: list[str]


def read_offer(git: Git, clone: str, commit: str, skipped: list[str]) -> Offer | None:
    """Return what a clone's ref offers, or None if it cannot be read. Problems are added to `skipped`."""
    ref = layout.SHARED_REFS + clone
    try:
        listed = {file.path: file for file in tree_files(git, commit)} if re.fullmatch(_CLONE, clone) else {}
    except GitError as error:
        skipped.append(f"{ref}: {error}")
        return None
    version = listed.pop("version", None)
    said = next(git.blobs([version.blob]), None) if version and version.size < 20 else None
    if (said or b"").strip() != wire.FORMAT.encode():
        skipped.append(f"{ref}: not in format {wire.FORMAT}; a newer gitmem may read it")
        return None
    offer, blobs = Offer({}, set()), set()
    for path, file in listed.items():
        named = re.fullmatch(r"sessions/(.+)\.md|forgotten/(.+)", path)
        key = (named[1] or named[2]) if named else ""
        if not named or session_key(key) != key or file.mode != "100644":
            skipped.append(f"{clone}: {path[:80]!r} is not a session file")
        elif file.size > wire.FILE_LIMIT:
            skipped.append(f"{clone}: {path} is over {wire.FILE_LIMIT >> 20} MB")
        elif named[1] and file.blob in blobs:  # a session holds its own id, so no two are alike
            skipped.append(f"{clone}: {path} repeats another session")
        elif named[1]:
            blobs.add(file.blob)
            offer.sessions[key] = file
        else:
            offer.tombstones.add(key)
    return offer


def _obey_tombstones(
    writer: Writer, me: Identity, offers: dict[str, Offer], known: dict[str, Source]
) -> None:
    """Erase the sessions that teammates have forgotten. Only a session's owner can ask for that."""
    claims = Claims(writer.workspace)
    published = files.read_state(writer.workspace.state / layout.PUBLISHED).get("stamps", {})
    families = {key: {family_of(source.clone)} for key, source in known.items()}
    for clone, offer in offers.items():
        for key in offer.sessions:
            families.setdefault(key, set()).add(family_of(clone))
    inherited = inherited_sessions(writer.workspace)
    for clone, offer in offers.items():
        for key in offer.tombstones:
            owners = families.get(key, set())
            if (own := writer.load(key)) and (key in published or not own.ledger["imported"]):
                owners = {me.family}
            if key in inherited.get(clone, ()):
                if key not in writer.store.forgotten:
                    erase_session(writer, key, announce=True)
            elif (family_of(clone) in owners or not owners) and (own or not claims.is_forgotten(key)):
                erase_session(writer, key, announce=family_of(clone) == me.family)


def receive(writer: Writer, me: Identity) -> Received:
    """Make the team store match the fetched refs. This clone's own version of a session wins.

    Its own ref counts too, for the sessions that a twin has put there. They are trusted no more than a
    teammate's, because anyone who can push can write that ref.
    """
    git, record = Git(writer.workspace.worktree), writer.workspace.state / layout.RECEIVED
    known = {key: Source(*source) for key, source in files.read_state(record).items()}
    held = set(writer.team.all_keys())
    skipped: list[str] = []
    refs = local_refs(git, layout.SHARED_REFS)
    clones = {ref.removeprefix(layout.SHARED_REFS): commit for ref, commit in refs.items()}
    offers = {clone: offer for clone in clones if (offer := read_offer(git, clone, clones[clone], skipped))}
    _obey_tombstones(writer, me, offers, known)
    own, claims = set(writer.store.all_keys()), Claims(writer.workspace)
    # Sessions from a clone whose format is now unknown are kept. A session stays with the family that
    # published it first, and within a family the newest ref wins, because it comes last.
    unreadable = clones.keys() - offers.keys()
    wanted = {key: source for key, source in known.items() if source.clone in unreadable}
    for clone, offer in offers.items():
        for key, file in offer.sessions.items():
            owner = (known.get(key) or wanted.get(key) or Source(clone, file.blob)).clone
            if key not in wanted or family_of(owner) == family_of(clone):
                wanted[key] = Source(clone, file.blob)
    wanted = {key: wanted[key] for key in wanted if key not in own and not claims.is_forgotten(key)}
    changed = [key for key, source in wanted.items() if known.get(key) != source or key not in held]
    if (gone := held - wanted.keys()) or held.intersection(changed):
        writer.queue.add(JobKind.ERASE)
    for key in gone:
        writer.team.remove(key)
    taken = 0
    for key, content in zip(changed, git.blobs([wanted[key].blob for key in changed]), strict=False):
        if session := wire.incoming(key, content or b"", wanted[key].clone):
            writer.team.save(session)
            writer.team.unlinked.add(key)  # the turns that had its line hashes may be gone
            taken += 1
        else:
            skipped.append(f"{wanted[key].clone}: session {key} is damaged")
    files.write_atomic(record, json.dumps(wanted))
    return Received(taken, len(gone), skipped)
