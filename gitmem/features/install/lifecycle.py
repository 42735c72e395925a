"""Switching gitmem on and off in a clone. Each step yields a line that says what it changed."""

import shutil
from collections.abc import Iterator
from contextlib import suppress

from gitmem.adapters.clients.installing import Installer
from gitmem.adapters.git.command import Git
from gitmem.adapters.git.config import remove_section, set_config
from gitmem.adapters.git.discovery import worktrees
from gitmem.adapters.models import backends
from gitmem.base import finishing, layout
from gitmem.base.errors import GitmemError
from gitmem.base.layout import BANK
from gitmem.base.paths import abbreviate_home
from gitmem.base.settings import TRACK_SESSIONS
from gitmem.base.text import count
from gitmem.base.workspace import ENABLED_KEY, Location, Workspace, Worktree
from gitmem.features.forget.pending import reconcile_and_erase
from gitmem.features.install import clients, git_hooks, other_tools
from gitmem.features.remember import same_project
from gitmem.features.server import lifecycle as server
from gitmem.stores import clones
from gitmem.stores.bank.merging import install_drivers, remove_drivers
from gitmem.stores.bank.skeleton import create_bank
from gitmem.stores.curated.scopes import GLOBAL, scopes_of
from gitmem.stores.queue.jobs import Queue
from gitmem.stores.reconcile.writer import Writer
from gitmem.stores.sessions import snapshot
from gitmem.stores.sessions.copies import IN_GIT
from gitmem.stores.sessions.store import Store


def switch_on(workspace: Workspace, installers: list[Installer], track_sessions: bool) -> Iterator[str]:
    server.dismiss()  # `init` follows an upgrade, and the server may have the old code
    has_bank = not workspace.worktree.bankless
    if has_bank and create_bank(workspace):
        yield f"Created the bank in {BANK}/"
    if not workspace.enabled:
        set_config(workspace.worktree, ENABLED_KEY, "true")
        yield f"Switched gitmem on in this clone (git config {ENABLED_KEY})"
    if shared := same_project.link(workspace, thorough=True):
        yield shared
    if has_bank and install_drivers(workspace):
        yield "Told git how to merge the bank (git config merge.gitmem-*, info/attributes)"
    yield from git_hooks.install(workspace)
    if track_sessions and not workspace.settings[TRACK_SESSIONS]:
        set_config(workspace.worktree, TRACK_SESSIONS.key, "true")
        yield f"Set {TRACK_SESSIONS.key}"
    for installer in installers:
        yield from clients.connect(installer, workspace)
    clones.add(workspace)
    before = len(Store(workspace).all_keys())
    writer = Writer(workspace)
    reconcile_and_erase(writer)
    if found := len(writer.store.all_keys()) - before:
        snapshot.save(writer.workspace)
        yield f"Read {count(found, 'existing session')}"


def describe_model(workspace: Workspace) -> str:
    cost = "one or two calls at the end of a session, and one after a turn that states a preference"
    if backends.backend_name(workspace.settings) == "none":
        cost = "sessions get an extract of their log"
    backend = backends.describe(workspace.settings)
    return f"Model back end: {backend}; {cost} (`git mem config set summaryBackend` changes it)"


def steps_left(workspace: Workspace) -> Iterator[str]:
    yield from other_tools.memory_bank_hooks(workspace)
    yield from git_hooks.steps_left(workspace)
    if problem := backends.setup_problem(workspace):
        yield f"Set the model up: {problem}"
    git = Git(workspace.worktree)
    if not workspace.worktree.bankless and git.changed(BANK) and not git.tracked(BANK):
        yield f"Commit the bank: git add {BANK} && git commit -m 'Add the memory bank'"
    if not shutil.which("git-mem"):
        yield "Put git-mem on your PATH, so that you and the agent can run `git mem`"


def switch_off(workspace: Workspace) -> Iterator[str]:
    clones.remove(workspace)
    server.release(workspace)
    if workspace.enabled:
        set_config(workspace.worktree, ENABLED_KEY, "false")
        yield "Switched gitmem off in this clone"
    if remove_drivers(workspace):
        yield "Removed the merge drivers"
    yield from git_hooks.remove(workspace)
    if not workspace.worktree.bankless:  # or whatever the work tree has is someone else's
        for worktree in worktrees(workspace).values():
            yield from clients.disconnect(workspace._replace(worktree=worktree))


def _delete_untracked_copies(worktree: Worktree) -> None:
    if not worktree.bankless and (folder := worktree.in_bank(layout.COPIES)):
        tracked = Git(worktree).tracked(IN_GIT)
        for path in [*sorted(folder.rglob("*"), reverse=True), folder]:  # a folder comes after its files
            if path.is_file() and str(path.relative_to(worktree.root)) not in tracked:
                path.unlink()
            with suppress(OSError):
                path.rmdir()


def _left_by_purge(workspace: Workspace, keys: set[str]) -> Iterator[str]:
    """Yield the places that still hold something of these sessions."""
    scope = scopes_of(Location.of(workspace))[GLOBAL]
    with suppress(GitmemError):  # `doctor` names a file that cannot be read
        if learned := sum(bool(fact.source and fact.source.session in keys) for fact in scope.facts()):
            yield f"{count(learned, 'fact')} that global memory learned here: {abbreviate_home(scope.path)}"
    if committed := sum(path.endswith(".md") for path in Git(workspace.worktree).ever_tracked(IN_GIT)):
        yield f"{count(committed, 'session file')} in commits or stashes: git log --all --reflog -- {IN_GIT}"
    if (workspace.root / BANK).exists():
        yield f"The rest of {BANK}/, with any notes and entries that were made from sessions"
    yield "The clients' transcripts, which `git mem init` would import again"
    yield "Unreachable git objects, until `git gc --prune=now`"


def require_own_git_folder(workspace: Workspace) -> None:
    original = worktrees(workspace)[workspace.worktree.name].root
    if not original.samefile(workspace.root):
        raise GitmemError(
            f"this folder is a copy of the worktree {original}, and its memory is that clone's; "
            "to purge that, run this there"
        )


def purge(workspace: Workspace) -> Iterator[str]:
    """Delete all that gitmem stored for this clone. What git tracks is the user's to remove."""
    finishing.wait(workspace.state, finishing.COMMAND_SECONDS)
    git, keys = Git(workspace.worktree), Store(workspace).key_set()
    with Queue(workspace).without_worker():
        for worktree in worktrees(workspace).values():
            _delete_untracked_copies(worktree)
            if worktree.name != "." and worktree.state.exists():
                shutil.rmtree(worktree.state)
        git.delete_refs(layout.REFS)
        git.delete_refs(layout.NOTES_REF)
        curated = list(same_project.purge(workspace))
        remove_section(workspace.worktree, "gitmem")
        shutil.rmtree(workspace.state)
    yield f"Deleted the sessions, {layout.REFS}* and {layout.NOTES_REF}"
    yield from curated
    yield "These stay:"
    yield from (f"- {place}" for place in _left_by_purge(workspace, keys))
