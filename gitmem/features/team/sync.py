"""`sync`: fetch the other clones' sessions, then publish this clone's."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from gitmem.adapters.git.config import set_config
from gitmem.adapters.git.remote import Endpoint, Remote, local_refs
from gitmem.base import files, layout
from gitmem.base.errors import GitError
from gitmem.base.sanitize import sanitize
from gitmem.base.text import checksum, clip, count
from gitmem.base.workspace import Workspace
from gitmem.features.forget.pending import reconcile_and_erase
from gitmem.features.provenance import linking
from gitmem.features.provenance.notes_mirror import has_mirror, rebuild_mirror
from gitmem.features.team import reclaiming, wire
from gitmem.features.team.identity import identity, inherited_sessions
from gitmem.features.team.own_ref import OwnRef
from gitmem.features.team.publishing import Publication
from gitmem.features.team.receiving import receive
from gitmem.features.team.shared_notes import UnreadableNotesError, fetch_notes, push_notes
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions.marks import Marks

SHOWN = 20


class Message(NamedTuple):
    text: str
    is_warning: bool = False


def _named(endpoints: list[Endpoint]) -> str:
    return " and ".join(sanitize(endpoint.url) for endpoint in endpoints)


def _consents(remote: Remote) -> set[str]:
    return {f"gitmem.sync-{checksum(each.url)}.agreed" for each in remote.destinations}


def _fetch_consent(remote: Remote) -> set[str]:
    """Return the key that records a fetch URL which is not pushed to, if the remote has one."""
    is_apart = remote.source not in remote.destinations
    return {f"gitmem.sync-{checksum(remote.source.url)}.fetched"} if is_apart else set()


def is_approved(workspace: Workspace, remote: Remote) -> bool:
    """Tell whether the user has synced with each URL that the remote has now."""
    return _consents(remote) | _fetch_consent(remote) <= workspace.settings.config.keys()


def _preview(writer: Writer, remote: Remote, plans: list[Publication]) -> str:
    # A second remote also gets what the first has already.
    keys = dict.fromkeys(key for plan in plans for key in (*plan.changed, *sorted(plan.stamps)))
    sessions = [session for key in list(keys)[:SHOWN] if (session := writer.load_any(key))]
    entries = [writer.document(session).entry for session in sessions]
    rest = len(keys) - len(sessions)
    return "\n".join([
        f"This sends {count(len(keys), 'session')} to {_named(remote.destinations)}, "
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
        self.inherited = [
            OwnRef(self.workspace, layout.SHARED_REFS + clone, is_inherited=True)
            for clone in inherited_sessions(self.workspace)
            if clone != self.me.clone
        ]
        # Each ref that this clone writes, at each URL that answered.
        self.found: dict[str, dict[Endpoint, str | None]] = {}
        self.other_clones, self.has_reclaimed = 0, False
        self.failures: dict[Endpoint, GitError] = {}

    def _fetch(self, only_fetch: bool) -> Iterator[str]:
        """Fetch all that is new, and yield what had to be skipped."""
        source = self.remote.source
        self.offered = source.refs(f"{layout.SHARED_REFS}*")
        self.other_clones = len(self.offered.keys() - {self.me.ref})
        written = {own: self.offered.pop(own.ref, None) for own in (self.own, *self.inherited)}
        held = local_refs(source.git, layout.SHARED_REFS)
        source.fetch({ref: ref for ref, commit in self.offered.items() if held.get(ref) != commit})
        for own, commit in written.items():
            self.found[own.ref] = {
                source: commit if commit in (None, own.commit) else source.download(own.ref)
            }
            for destination in () if only_fetch else self.remote.destinations:
                try:
                    if destination is not source:
                        self.found[own.ref][destination] = destination.download(own.ref, own.commit)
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
        for own in self.inherited:
            own.take_in(self.remote.name, list(filter(None, self.found[own.ref].values())))
        if self.own.take_in(self.remote.name, list(filter(None, self.found[self.me.ref].values()))):
            yield Message(
                "This clone was restored from a backup, has a twin at the same path elsewhere, "
                "or another clone has reclaimed its sessions. "
                "What the other published or took back stays so on the remote; the files here keep their text"
            )
        received = receive(self.writer, self.me)
        reconcile_and_erase(self.writer)
        linking.link_and_mirror(self.writer)
        for problem in (skipped + received.skipped)[:SHOWN]:
            yield Message(f"skipped {problem}", is_warning=True)
        dropped = f", and dropped {received.removed}" if received.removed else ""
        others = count(self.other_clones, "other clone")
        if self.other_clones or received.sessions or dropped:
            yield Message(f"Received {count(received.sessions, 'session')} from {others}{dropped}")
        else:
            yield Message("Received 0 sessions: no other clone has published any")

    def _left_behind(self, plan: Publication) -> Iterator[Message]:
        """Warn of text that was taken back, in refs at the fetch URL that this sync does not replace."""
        remote, refs = self.remote, dict(self.offered)
        # Two URLs may lead to one repository, which then shows the same commit at both.
        found = self.found[plan.own.ref]
        if (own := found[remote.source]) and own not in map(found.get, remote.destinations):
            refs[plan.own.ref] = own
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
        own, commit, changed = plan.own, plan.write_commit(), []
        own.note(commit)
        own.save()  # first, so that after a kill the commit does not pass for a twin's
        for destination in self.remote.destinations:
            try:
                if destination not in self.failures and self.found[own.ref][destination] != commit:
                    destination.push(commit, own.ref, self.found[own.ref][destination])
                    changed.append(destination)
            except GitError as error:
                self.failures[destination] = error
        if reached := [each for each in self.remote.destinations if each not in self.failures]:
            own.diverged = plan.diverged
            own.move(commit, plan.stamps, None if self.failures else self.remote.name)
            if self.with_notes:
                self._push_notes(plan, reached)
        return changed

    def _push_notes(self, plan: Publication, destinations: list[Endpoint]) -> None:
        for destination in destinations:
            try:
                push_notes(plan, destination)
            except GitError as error:
                self.failures[destination] = error
        fetch_notes(self.remote.source)
        rebuild_mirror(self.writer)

    def reclaim(self, ask: Callable[[str], bool] | None, is_wanted: bool) -> Iterator[Message]:
        """Offer the user their sessions from other clones: once for each, or whenever that `is_wanted`."""
        offered, refs = Marks(self.workspace, layout.OFFERED), [*self.offered, *self.found]
        names = {ref.removeprefix(layout.SHARED_REFS) for ref in refs}
        names = {name for name in names - {self.me.clone} if is_wanted or checksum(name) not in offered}
        clones = list(reclaiming.earlier_clones(self.writer, self.me, names))
        for found in clones:
            sessions = count(len(found.sessions), "session")
            if ask and ask(reclaiming.preview(self.writer, found)):
                reclaiming.reclaim(self.writer, self.remote.name, found)
                self.has_reclaimed = True
                yield Message(f"Reclaimed {sessions}")
            else:
                command = f"git mem sync {self.remote.name} --reclaim"
                yield Message(f"To make {sessions} from the clone {found.clone} yours here, run `{command}`")
        for name in names:
            offered.add(checksum(name))
        if is_wanted and not clones:
            yield Message("No other clone has sessions to reclaim under your user.name and user.email")

    def publish(self, everything: bool, confirm: Callable[[str], None]) -> Iterator[Message]:
        remote, config = self.remote, self.workspace.settings.config
        plans = [Publication(self.writer, own, everything) for own in (self.own, *self.inherited)]
        yield from dict.fromkeys(message for plan in plans for message in self._left_behind(plan))
        for key in sorted(plans[0].unreadable):
            earlier = "; the version published before stays" if any(key in p.stamps for p in plans) else ""
            yield Message(f"held back session {key[:8]} until its file is UTF-8{earlier}", is_warning=True)
        if any(plan.sends_imported for plan in plans) or not _consents(remote) <= config.keys():
            confirm(_preview(self.writer, remote, plans))
        for consent in (_consents(remote) | _fetch_consent(remote)) - config.keys():
            set_config(self.workspace.worktree, consent, "true")
        sent = withdrawn = 0
        changed: dict[Endpoint, None] = {}
        for plan in plans:
            if pushed := self._push(plan):
                # A second remote may be further behind than the plan knows.
                own = plan.own
                now, before = own.blobs_of(own.commit), own.blobs_of(self.found[own.ref][pushed[0]])
                sent += sum(path.startswith("sessions/") and now[path] != before.get(path) for path in now)
                withdrawn += len(before.keys() - now.keys())
                changed |= dict.fromkeys(pushed)
        if changed:
            where = "" if remote.destinations == [remote.source] else f" to {_named(list(changed))}"
            gone = f", and withdrew {withdrawn}" if withdrawn else ""
            yield Message(f"Published {count(sent, 'session')}{where}{gone}")
        if self.failures:
            reasons = sanitize("\n".join(map(str, self.failures.values())))
            where = f"{remote.name} at {_named(list(self.failures))}"
            raise GitError(f"cannot push to {where}; nothing is lost, so sync again. {reasons}")
        self.writer.store.edited.discard_unchanged(plans[0].edited)
        for name in dict.fromkeys(name for plan in plans for name in plan.own.remotes_with_dropped_history()):
            warning = f"{name} may still have text that you took back; run `git mem sync {name}`"
            yield Message(warning, is_warning=True)
        if not changed:
            yield Message("Nothing new to publish")
        if withheld := sum(plan.withheld for plan in plans):
            yield Message(f"Kept {count(withheld, 'imported session')} here; --all sends them")


def sync(
    writer: Writer,
    remote: Remote,
    only_fetch: bool,
    everything: bool,
    confirm: Callable[[str], None],
    ask_to_reclaim: Callable[[str], bool] | None = None,
    reclaims: bool = False,
) -> Iterator[Message]:
    """Fetch, then publish. For a URL that is new, `confirm` first gets a preview, and raises to refuse.

    `ask_to_reclaim` gets a preview of sessions that seem to be the user's, and says whether they are.
    """
    with files.locked(writer.workspace.lock_file("sync"), wait=remote.unattended_seconds or 600):
        exchange = _Sync(writer, remote)
        yield from exchange.receive(only_fetch)
        if not remote.unattended_seconds:
            yield from exchange.reclaim(ask_to_reclaim, reclaims)
        if not only_fetch:
            if exchange.has_reclaimed:  # an inherited ref is read at every URL before it is written
                exchange = _Sync(writer, remote)
                list(exchange.receive(only_fetch))
            yield from exchange.publish(everything, confirm)
