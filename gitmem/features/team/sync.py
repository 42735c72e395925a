"""`sync`: fetch the other clones' sessions, then publish this clone's."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from gitmem.adapters.git.config import set_config
from gitmem.adapters.git.remote import Endpoint, Remote, local_refs
from gitmem.base import files, layout
from gitmem.base.errors import GitError
from gitmem.base.sanitize import sanitize
from gitmem.base.text import checksum, clip, count
from gitmem.features.forget.pending import reconcile_and_erase
from gitmem.features.provenance import linking
from gitmem.features.provenance.notes_mirror import has_mirror, rebuild_mirror
from gitmem.features.team import wire
from gitmem.features.team.identity import identity
from gitmem.features.team.own_ref import OwnRef
from gitmem.features.team.publishing import Publication
from gitmem.features.team.receiving import receive
from gitmem.features.team.shared_notes import UnreadableNotesError, fetch_notes, push_notes
from gitmem.stores.reconcile.writer import Writer

SHOWN = 20


class Message(NamedTuple):
    text: str
    is_warning: bool = False


def _named(endpoints: list[Endpoint]) -> str:
    return " and ".join(sanitize(endpoint.url) for endpoint in endpoints)


def _preview(writer: Writer, remote: Remote, plan: Publication) -> str:
    # A second remote also gets what the first has already.
    keys = dict.fromkeys([*plan.changed, *sorted(plan.stamps)])
    sessions = [session for key in list(keys)[:SHOWN] if (session := writer.load_any(key))]
    entries = [writer.document(session).entry for session in sessions]
    rest = len(plan.stamps) - len(sessions)
    return "\n".join([
        f"This sends {count(len(plan.stamps), 'session')} to {_named(remote.destinations)}, "
        "for all who can read it:",
        *(f"  {entry.id} · {clip(wire.for_others(writer.workspace, entry.title), 80)}" for entry in entries),
        *([f"  and {rest} more"] if rest else []),
        "Each has your name, prompts, replies, commands, file names, line hashes and its summary.",
        "Secrets, <private> text, home paths and deleted sessions stay here.",
        "Later syncs send new sessions without asking.",
    ])  # fmt: skip


class _Sync:
    def __init__(self, writer: Writer, remote: Remote) -> None:
        self.writer, self.workspace, self.remote = writer, writer.workspace, remote
        self.me = identity(self.workspace)
        self.own, self.with_notes = OwnRef(self.workspace, self.me.ref), has_mirror(self.workspace)
        self.offered: dict[str, str] = {}  # the other clones' refs
        self.own_at: dict[Endpoint, str | None] = {}  # this clone's ref, at each URL that answered
        self.failures: dict[Endpoint, GitError] = {}

    def _fetch(self, only_fetch: bool) -> Iterator[str]:
        """Fetch all that is new, and yield what had to be skipped."""
        source = self.remote.source
        self.offered = source.refs(f"{layout.SHARED_REFS}*")
        own = self.offered.pop(self.me.ref, None)
        held = local_refs(source.git, layout.SHARED_REFS)
        source.fetch({ref: ref for ref, commit in self.offered.items() if held.get(ref) != commit})
        self.own_at[source] = own if own in (None, self.own.commit) else source.download(self.me.ref)
        for destination in () if only_fetch else self.remote.destinations:
            try:
                if destination is not source:
                    self.own_at[destination] = destination.download(self.me.ref, self.own.commit)
            except GitError as error:
                self.failures[destination] = error
        if self.with_notes:
            try:
                fetch_notes(source)
            except UnreadableNotesError as error:
                self.with_notes = False
                yield str(error)

    def receive(self, only_fetch: bool) -> Iterator[Message]:
        try:
            skipped = list(self._fetch(only_fetch))
        except GitError as error:
            name, reason = self.remote.name, sanitize(str(error))
            raise GitError(f"cannot fetch from {name}, and nothing changed here. {reason}") from None
        if self.own.take_in(self.remote.name, list(filter(None, self.own_at.values()))):
            yield Message(
                "This clone was restored from a backup, or has a twin at the same path elsewhere. "
                "What the other published or took back stays so on the remote; the files here keep their text"
            )
        received = receive(self.writer, self.me)
        reconcile_and_erase(self.writer)
        linking.link_and_mirror(self.writer)
        for problem in (skipped + received.skipped)[:SHOWN]:
            yield Message(f"skipped {problem}", is_warning=True)
        dropped = f", and dropped {received.removed}" if received.removed else ""
        others = count(len(self.offered), "other clone")
        yield Message(f"Received {count(received.sessions, 'session')} from {others}{dropped}")

    def _left_behind(self, plan: Publication) -> Iterator[Message]:
        """Warn of text that was taken back, in refs at the fetch URL that this sync does not replace."""
        remote, refs = self.remote, dict(self.offered)
        # Two URLs may lead to one repository, which then shows the same commit at both.
        own = self.own_at[remote.source]
        if own and own not in map(self.own_at.get, remote.destinations):
            refs[self.me.ref] = own
        where = remote.name if remote.source in remote.destinations else _named([remote.source])
        for ref in plan.left_behind(refs):
            yield Message(
                "text that you took back is still published from before this clone or its remote was moved "
                f"or copied; run `git push {where} --delete {ref}`, "
                "and `git update-ref -d` on it in each clone",
                is_warning=True,
            )

    def _push(self, plan: Publication) -> list[Endpoint]:
        """Send the plan to each URL, even if another fails, and return those where the ref changed."""
        own, commit, changed = self.own, plan.write_commit(), []
        own.note(commit)
        own.save()  # first, so that after a kill the commit does not pass for a twin's
        for destination in self.remote.destinations:
            try:
                if destination not in self.failures and self.own_at[destination] != commit:
                    destination.push(commit, own.ref, self.own_at[destination])
                    changed.append(destination)
            except GitError as error:
                self.failures[destination] = error
        if reached := [each for each in self.remote.destinations if each not in self.failures]:
            own.diverged = plan.diverged
            own.move(commit, plan.stamps, None if self.failures else self.remote.name)
            if self.with_notes:
                self._push_notes(plan, reached)
        if not self.failures:
            self.writer.store.edited.discard_unchanged(plan.edited)
        return changed

    def _push_notes(self, plan: Publication, destinations: list[Endpoint]) -> None:
        for destination in destinations:
            try:
                push_notes(plan, destination)
            except GitError as error:
                self.failures[destination] = error
        fetch_notes(self.remote.source)
        rebuild_mirror(self.writer)

    def publish(self, everything: bool, confirm: Callable[[str], None]) -> Iterator[Message]:
        remote, plan = self.remote, Publication(self.writer, self.own, everything)
        yield from self._left_behind(plan)
        for key in sorted(plan.unreadable):
            earlier = "; the version published before stays" if key in plan.stamps else ""
            yield Message(f"held back session {key[:8]} until its file is UTF-8{earlier}", is_warning=True)
        consents = {f"gitmem.sync-{checksum(each.url)}.agreed" for each in remote.destinations}
        if plan.sends_imported or not consents <= self.workspace.settings.config.keys():
            confirm(_preview(self.writer, remote, plan))
            for consent in consents:
                set_config(self.workspace.worktree, consent, "true")
        if changed := self._push(plan):
            # A second remote may be further behind than the plan knows.
            now, before = self.own.blobs_of(self.own.commit), self.own.blobs_of(self.own_at[changed[0]])
            sent = sum(path.startswith("sessions/") and now[path] != before.get(path) for path in now)
            where = "" if remote.destinations == [remote.source] else f" to {_named(changed)}"
            withdrawn = f", and withdrew {len(gone)}" if (gone := before.keys() - now.keys()) else ""
            yield Message(f"Published {count(sent, 'session')}{where}{withdrawn}")
        if self.failures:
            reasons = sanitize("\n".join(map(str, self.failures.values())))
            where = f"{remote.name} at {_named(list(self.failures))}"
            raise GitError(f"cannot push to {where}; nothing is lost, so sync again. {reasons}")
        for name in self.own.remotes_with_dropped_history():
            warning = f"{name} may still have text that you took back; run `git mem sync {name}`"
            yield Message(warning, is_warning=True)
        if not changed:
            yield Message("Nothing new to publish")
        if plan.withheld:
            yield Message(f"Kept {count(plan.withheld, 'imported session')} here; --all sends them")


def sync(
    writer: Writer, name: str | None, only_fetch: bool, everything: bool, confirm: Callable[[str], None]
) -> Iterator[Message]:
    """Fetch, then publish. For a URL that is new, `confirm` first gets a preview, and raises to refuse."""
    with files.locked(writer.workspace.lock_file("sync"), wait=600):
        exchange = _Sync(writer, Remote(writer.workspace.worktree, name))
        yield from exchange.receive(only_fetch)
        if not only_fetch:
            yield from exchange.publish(everything, confirm)
