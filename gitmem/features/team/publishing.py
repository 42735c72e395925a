"""Working out what this clone's shared ref should hold, and pushing it."""

import json
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from gitmem.adapters.git.engine import open_engine
from gitmem.adapters.git.remote import Remote, local_refs, tree_files
from gitmem.base import files, layout
from gitmem.base.errors import GitError
from gitmem.base.settings import NOTES
from gitmem.features.provenance import notes_mirror
from gitmem.features.team import wire
from gitmem.features.team.identity import Identity, family_of
from gitmem.stores.links import git_notes
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions.session import Session

_NOTE_ATTEMPTS = 8


class Publication(NamedTuple):
    base: str | None  # the commit that this clone last published
    changed: list[Session]
    other_changes: dict[str, bytes | None]  # by path; None removes the file
    withheld: int  # imported sessions that only --all sends
    stamps: dict[str, str]  # for each session that the ref will hold, the stamp of its file

    @property
    def removed(self) -> int:
        return sum(content is None for content in self.other_changes.values())


class Publisher:
    def __init__(self, writer: Writer, remote: Remote, me: Identity) -> None:
        self.writer, self.remote, self.ref = writer, remote, me.ref
        self.workspace, self.engine = writer.workspace, open_engine(writer.workspace.worktree)
        self._record = self.workspace.state / layout.PUBLISHED

    def plan(self, everything: bool) -> Publication:
        store, base, record = self.writer.store, self.engine.resolve(self.ref), files.read_state(self._record)
        listed = {file.path for file in tree_files(self.remote.git, base)} if base else set()
        sent = record.get("stamps", {}) if record.get("commit") == base else {}
        stamps, changed, withheld = {}, [], 0
        for key in store.all_keys():
            stamp, was_shared = files.stamp(store.path(key)), f"sessions/{key}.md" in listed
            if not (was_shared and sent.get(key) == stamp):
                session = self.writer.load(key)
                if not (session and session.public().has_content):
                    continue
                if session.ledger["imported"] and not (everything or was_shared):
                    withheld += 1
                    continue
                changed.append(session)
            stamps[key] = stamp
        fixed = {f"forgotten/{key}": b"" for key in store.forgotten.all()}
        fixed["version"] = f"{wire.FORMAT}\n".encode()
        others: dict[str, bytes | None] = {path: fixed[path] for path in fixed if path not in listed}
        others |= dict.fromkeys(listed - fixed.keys() - {f"sessions/{key}.md" for key in stamps})
        return Publication(base, changed, others, withheld, stamps)

    def left_behind(self, refs: dict[str, str]) -> list[str]:
        """Return the refs from before this clone was moved or copied that hold text it has taken back."""
        store, family = self.writer.store, family_of(self.ref)
        own, taken_back = set(store.all_keys()), {*store.forgotten.all(), *store.edited.all()}

        def is_taken_back(path: str) -> bool:
            key = path.removeprefix("sessions/").removesuffix(".md")
            return key in taken_back or (key in own and self._is_emptied(key))

        trees = {ref: tree_files(self.remote.git, refs[ref]) for ref in refs if family_of(ref) == family}
        return [ref for ref, tree in trees.items() if any(is_taken_back(file.path) for file in tree)]

    def _changes(self, plan: Publication) -> Iterator[tuple[str, bytes | None]]:
        yield from plan.other_changes.items()
        for session in plan.changed:
            yield f"sessions/{session.key}.md", wire.outgoing(self.workspace, session)

    def push(self, plan: Publication, on_remote: str | None) -> bool:
        """Push the plan, and return whether the remote changed."""
        commit, erased = plan.base, self.writer.store.edited.stamps()
        if plan.changed or plan.other_changes or not commit:
            starts_over = plan.removed or any(session.key in erased for session in plan.changed)
            parent = None if starts_over else plan.base  # after an erasure, no history may keep the old text
            commit = self.engine.write_commit(plan.base, self._changes(plan), parent)
        if commit != on_remote:
            self.remote.push(commit, self.ref, on_remote)
            self.remote.git.replace_ref(self.ref, commit)
        files.write_atomic(self._record, json.dumps({"commit": commit, "stamps": plan.stamps}))
        self.writer.store.edited.discard_unchanged(erased)
        return commit != on_remote

    def push_notes(self, shared: set[str]) -> None:
        """Replace this clone's blocks in the remote's notes. If another clone was quicker, merge again."""
        ours = notes_mirror.own_blocks(self.writer, shared, partial(wire.for_others, self.workspace))
        # Only its owner describes a session, so one that came here in a tracked file is left alone.
        own = shared | set(self.writer.store.forgotten.all()) | self._withdrawn()
        theirs = self.engine.resolve(layout.FETCHED_NOTES_REF)
        for attempt in range(1, _NOTE_ATTEMPTS + 1):
            before = git_notes.read_mirror(self.engine, theirs)
            merged = git_notes.joined(git_notes.without(before, own), ours)
            if not self.workspace.settings[NOTES]:
                merged = git_notes.within(merged, before)
            if merged == before:
                return
            only_adds = git_notes.joined(merged, before) == merged
            commit = git_notes.write_mirror(self.engine, merged, theirs if only_adds else None)
            try:
                self.remote.push(commit, layout.NOTES_REF, theirs)
            except GitError:
                moved = fetch_notes(self.remote)
                if moved == theirs or attempt == _NOTE_ATTEMPTS:
                    raise
                theirs = moved
            else:
                self.remote.git.replace_ref(layout.FETCHED_NOTES_REF, commit)
                return

    def _withdrawn(self) -> set[str]:
        fetched = git_notes.read_mirror(self.engine, self.engine.resolve(layout.FETCHED_NOTES_REF))
        keys = {key for blocks in fetched.values() for key in blocks} & set(self.writer.store.all_keys())
        return set(filter(self._is_emptied, keys))

    def _is_emptied(self, key: str) -> bool:
        session = self.writer.load(key)
        return bool(session and not session.public().has_content)


def fetch_notes(remote: Remote) -> str | None:
    """Fetch the remote's notes and return their commit. A ref of their own keeps unpushed notes safe."""
    if not remote.refs(layout.NOTES_REF):
        remote.git.delete_refs(layout.FETCHED_NOTES_REF)
        return None
    remote.fetch({layout.NOTES_REF: layout.FETCHED_NOTES_REF})
    return local_refs(remote.git, layout.FETCHED_NOTES_REF)[layout.FETCHED_NOTES_REF]
