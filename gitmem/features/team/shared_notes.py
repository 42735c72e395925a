"""Exchanging git notes. All clones write one ref on the remote, each only its own sessions' blocks."""

from functools import partial

from gitmem.adapters.git.remote import Endpoint, local_refs, tree_files
from gitmem.base import layout
from gitmem.base.errors import GitError
from gitmem.base.settings import NOTES
from gitmem.features.provenance import notes_mirror
from gitmem.features.team import wire
from gitmem.features.team.publishing import Publication, is_emptied
from gitmem.stores.links import git_notes

TOTAL_LIMIT = 64 * 1024 * 1024
_ATTEMPTS = 8


class UnreadableNotesError(GitError):
    """The remote's notes would cost too much to read. They are left as they are."""


def _download(endpoint: Endpoint) -> str | None:
    held = local_refs(endpoint.git, layout.FETCHED_NOTES_REF).get(layout.FETCHED_NOTES_REF)
    if commit := endpoint.download(layout.NOTES_REF, held):
        try:
            size = sum(file.size for file in tree_files(endpoint.git, commit))
        except GitError as error:
            raise UnreadableNotesError(f"{layout.NOTES_REF}: {error}") from None
        if size > TOTAL_LIMIT:
            raise UnreadableNotesError(f"{layout.NOTES_REF}: it is over {TOTAL_LIMIT >> 20} MB")
    return commit


def fetch_notes(source: Endpoint) -> None:
    """Fetch the remote's notes into a ref of their own, which keeps unpushed notes safe."""
    if commit := _download(source):
        source.git.replace_ref(layout.FETCHED_NOTES_REF, commit)
    else:
        source.git.delete_refs(layout.FETCHED_NOTES_REF)


def push_notes(plan: Publication, destination: Endpoint) -> None:
    """Replace this clone's blocks in the remote's notes. If another clone was quicker, merge again."""
    writer, engine = plan.writer, plan.own.engine
    # Only its owner describes a session. So one that came here in a tracked file is left alone, and so is
    # a twin's version, until the user takes text out of it here.
    stored = writer.store.key_set()
    described = (plan.stamps.keys() & stored) - plan.diverged - plan.unreadable
    ours = notes_mirror.own_blocks(writer, described, partial(wire.for_others, writer.workspace))
    replaced = described | set(writer.store.forgotten.all()) | (plan.diverged & plan.edited.keys())
    theirs = _download(destination)
    for attempt in range(1, _ATTEMPTS + 1):
        before = git_notes.read_mirror(engine, theirs)
        unshared = ({key for blocks in before.values() for key in blocks} & stored) - plan.stamps.keys()
        withdrawn = {key for key in unshared if is_emptied(writer, key)}
        merged = git_notes.joined(git_notes.without(before, replaced | withdrawn), ours)
        if not writer.workspace.settings[NOTES]:
            merged = git_notes.within(merged, before)
        if merged == before:
            return
        only_adds = git_notes.joined(merged, before) == merged
        commit = git_notes.write_mirror(engine, merged, theirs if only_adds else None)
        try:
            destination.push(commit, layout.NOTES_REF, theirs)
            return
        except GitError:
            moved = _download(destination)
            if moved == theirs or attempt == _ATTEMPTS:
                raise
            theirs = moved
