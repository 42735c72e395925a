"""How a command finds the clone and its memory, and checks that it may read or write them."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import click

from gitmem.adapters.git.discovery import find_location, find_workspace
from gitmem.apps.cli.terminal import warn
from gitmem.base.errors import GitmemError, UnknownIdError
from gitmem.base.paths import abbreviate_home
from gitmem.base.workspace import Location, Workspace
from gitmem.features.forget.pending import finish_erasure, reconciled
from gitmem.features.recall.memory import open_for_reading
from gitmem.stores import clones
from gitmem.stores.curated import sharing
from gitmem.stores.reconcile.reader import Reader
from gitmem.stores.reconcile.writer import Writer


def require_writing(workspace: Workspace) -> Workspace:
    workspace.settings.require_writing()
    return workspace


def require_reading(workspace: Workspace) -> Workspace:
    workspace.settings.require_reading()
    return workspace


def bank_workspace() -> Workspace:
    """Return the workspace for a command that needs only the tracked files, and so works before `init`."""
    workspace = require_reading(find_workspace()).require_bank()
    if not workspace.worktree.bank.is_dir():
        raise GitmemError(f"there is no {workspace.worktree.bank}; run `git mem init`")
    clones.note_use(workspace)
    return workspace


def current_location() -> Location:
    location = find_location()
    warn(*location.settings.problems)
    if clone := location.clone:
        sharing.note_use(clone)
        clones.note_use(clone)
        # The command may yet take text out of the store, and must not end while copies of it linger.
        click.get_current_context().call_on_close(lambda: finish_erasure(clone))
    return location


def current_workspace() -> Workspace:
    return current_location().require_clone()


def memory_to_read() -> Reader:
    return open_for_reading(current_workspace())


def bank_to_write() -> Writer:
    return reconciled(require_writing(current_workspace()).require_bank())


def memory_to_write() -> Writer:
    return reconciled(require_writing(current_workspace()))


@contextmanager
def naming_other_clone(wanted: str) -> Iterator[None]:
    """Say where a session is if its id is unknown here. `recall --all-repos` may have listed it."""
    try:
        yield
    except UnknownIdError:
        from gitmem.features.recall.all_repos import AllRepos  # slow to load, and seldom needed

        repo = ""
        with suppress(GitmemError):
            repo = AllRepos(current_location()).expand(wanted).hit.repo
        if not repo:
            raise
        raise UnknownIdError(
            f"unknown id {wanted!r} here; it is a session of {abbreviate_home(repo)}, so run this there"
        ) from None
