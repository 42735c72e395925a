"""`sync`: fetch the other clones' sessions, then publish this clone's."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from gitmem.adapters.git.config import set_config
from gitmem.adapters.git.remote import Remote, local_refs
from gitmem.base import files, layout
from gitmem.base.errors import GitError
from gitmem.base.sanitize import sanitize
from gitmem.base.text import checksum, clip, count
from gitmem.features.provenance import linking
from gitmem.features.provenance.notes_mirror import has_mirror, rebuild_mirror
from gitmem.features.team import wire
from gitmem.features.team.identity import identity
from gitmem.features.team.publishing import Publication, Publisher, fetch_notes
from gitmem.features.team.receiving import receive
from gitmem.stores.reconcile.reconciling import reconcile
from gitmem.stores.reconcile.writer import Writer

SHOWN = 20


class Message(NamedTuple):
    text: str
    is_warning: bool = False


def _preview(writer: Writer, remote: Remote, plan: Publication) -> str:
    # A second remote also gets what the first has already.
    keys = dict.fromkeys([*(session.key for session in plan.changed), *sorted(plan.stamps)])
    sessions = [session for key in list(keys)[:SHOWN] if (session := writer.load(key))]
    entries = [writer.document(session).entry for session in sessions]
    rest = len(plan.stamps) - len(sessions)
    return "\n".join([
        f"This sends {count(len(plan.stamps), 'session')} to {sanitize(remote.url)}, "
        "for all who can read it:",
        *(f"  {entry.id} · {clip(wire.for_others(writer.workspace, entry.title), 80)}" for entry in entries),
        *([f"  and {rest} more"] if rest else []),
        "Each has your name, prompts, replies, commands, file names, line hashes and its summary.",
        "Secrets, <private> text, home paths and deleted sessions stay here.",
        "Later syncs send new sessions without asking.",
    ])  # fmt: skip


def sync(
    writer: Writer, name: str | None, only_fetch: bool, everything: bool, confirm: Callable[[str], None]
) -> Iterator[Message]:
    """Fetch, then publish. Before a first publication `confirm` gets a preview, and raises to refuse."""
    workspace = writer.workspace
    remote, me, with_notes = Remote(workspace.worktree, name), identity(workspace), has_mirror(workspace)
    with files.locked(workspace.lock_file("sync"), wait=600):
        try:
            offered, held = remote.refs(f"{layout.SHARED_REFS}*"), local_refs(remote.git, layout.SHARED_REFS)
            on_remote = offered.pop(me.ref, None)
            remote.fetch({ref: ref for ref, commit in offered.items() if held.get(ref) != commit})
            if with_notes:
                fetch_notes(remote)
        except GitError as error:
            reason = sanitize(str(error))
            raise GitError(f"cannot fetch from {remote.name}, and nothing changed here. {reason}") from None
        received = receive(writer, me)
        reconcile(writer)
        linking.link_and_mirror(writer)
        yield from (Message(f"skipped {problem}", is_warning=True) for problem in received.skipped[:SHOWN])
        dropped = f", and dropped {received.removed}" if received.removed else ""
        others = count(len(offered), "other clone")
        yield Message(f"Received {count(received.sessions, 'session')} from {others}{dropped}")
        if only_fetch:
            return
        publisher = Publisher(writer, remote, me)
        plan = publisher.plan(everything)
        for ref in publisher.left_behind(offered):
            yield Message(
                "text that you took back is still published from where this clone was moved or copied; "
                f"run `git push {remote.name} --delete {ref}`, and `git update-ref -d` on it in each clone",
                is_warning=True,
            )
        consent = f"gitmem.sync-{checksum(remote.url)}.agreed"
        sends_imported = everything and any(session.ledger["imported"] for session in plan.changed)
        if consent not in workspace.settings.config or sends_imported:
            confirm(_preview(writer, remote, plan))
            set_config(workspace.worktree, consent, "true")
        try:
            pushed = publisher.push(plan, on_remote)
            if with_notes:
                publisher.push_notes(set(plan.stamps))
                rebuild_mirror(writer)
        except GitError as error:
            reason = f"nothing is lost, so sync again. {sanitize(str(error))}"
            raise GitError(f"cannot push to {remote.name}; {reason}") from None
    withdrawn = f", and withdrew {plan.removed}" if plan.removed else ""
    published = f"Published {count(len(plan.changed), 'session')}{withdrawn}"
    yield Message(published if pushed else "Nothing new to publish")
    if plan.withheld:
        yield Message(f"Kept {count(plan.withheld, 'imported session')} here; --all sends them")
