"""The uses of a remote that nobody waits at: `init`'s look at origin, and the sync after a chat."""

from collections.abc import Iterator
from contextlib import suppress

from gitmem.adapters.git.command import Git
from gitmem.adapters.git.remote import Remote, local_refs
from gitmem.base import files, layout, log
from gitmem.base.errors import GitmemError
from gitmem.base.settings import AUTO_SYNC
from gitmem.base.text import count
from gitmem.base.workspace import Workspace
from gitmem.features.team import sync
from gitmem.features.team.identity import family_of
from gitmem.stores.reconcile.writer import Writer

LOOK_SECONDS = 3
SYNC_SECONDS = 60  # for each call of git
_WHERE = "background sync"


def sessions_at_origin(workspace: Workspace) -> Iterator[str]:
    """Yield a line if origin has sessions that this clone has not fetched. Only refs' names are read."""
    with suppress(GitmemError, OSError):  # `sync` says what is wrong with a remote
        remote = Remote(workspace.worktree, None, unattended_seconds=LOOK_SECONDS)
        held = local_refs(remote.git, layout.SHARED_REFS)
        if families := set(map(family_of, remote.source.refs(f"{layout.SHARED_REFS}*").keys() - held.keys())):
            yield (
                f"{remote.name} has sessions from {count(len(families), 'other clone')}, teammates' or your "
                "own: `git mem sync --fetch` reads them, and publishes nothing"
            )


def _refuse(_: str) -> None:
    raise GitmemError("publishing needs your approval")


def _report_once(workspace: Workspace, message: str) -> None:
    if not any(each.where == _WHERE and each.message == message for each in log.failures(workspace)):
        log.report(workspace, _WHERE, message)


def sync_approved_remotes(writer: Writer) -> None:
    """Sync with each remote whose URLs the user has approved. A failure is logged, and not tried again."""
    workspace = writer.workspace
    if not (workspace.settings[AUTO_SYNC] and workspace.enabled and workspace.settings.may_write):
        return
    names = Git(workspace.worktree).text("remote").split()
    remotes = [Remote(workspace.worktree, name, unattended_seconds=SYNC_SECONDS) for name in names]
    approved = [remote for remote in remotes if sync.is_approved(workspace, remote)]
    used = files.read_state(workspace.state / layout.PUBLISHED).get("remotes", {})
    for name in (changed := [each.name for each in remotes if each.name in used and each not in approved]):
        _report_once(workspace, f"{name} has a URL that you have not approved; run `git mem sync {name}`")
    if not (approved or changed):
        _report_once(workspace, "no remote is approved yet; run `git mem sync` once")
    for remote in approved:
        try:
            for line in sync.sync(writer, remote, only_fetch=False, everything=False, confirm=_refuse):
                if line.is_warning:
                    _report_once(workspace, line.text)
        except GitmemError as error:
            log.report(workspace, _WHERE, f"run `git mem sync {remote.name}`: {error}")
