"""Giving all the clones of one project on this machine one folder of curated memory."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from gitmem.adapters.git import origins
from gitmem.adapters.git.config import set_config
from gitmem.adapters.git.discovery import find_location
from gitmem.base import files
from gitmem.base.errors import GitmemError
from gitmem.base.paths import abbreviate_home
from gitmem.base.settings import SHARE_FACTS
from gitmem.base.text import count
from gitmem.base.workspace import PROJECT_KEY, Location, Workspace
from gitmem.features.remember import comparing
from gitmem.stores import clones
from gitmem.stores.curated import identities, project_folders, sharing
from gitmem.stores.curated.facts import Fact
from gitmem.stores.curated.identities import Identity
from gitmem.stores.curated.scopes import PROJECT, Scope, scopes_of

_APART = f"to keep them apart, run `git mem config set {SHARE_FACTS.name} off`, then `git mem init`"


def _folder_of(workspace: Workspace) -> Path:
    return scopes_of(Location.of(workspace))[PROJECT].folder


def _identity(workspace: Workspace, known: list[Identity]) -> Identity:
    """Describe a clone. Its history is walked only if the known description is out of date."""
    git_dir, address = str(workspace.common_dir), origins.local_chain(workspace.common_dir)[1]
    last = next((each for each in known if each[:2] == (git_dir, address)), None)
    roots = (
        last.roots if last and (last.roots or last.has_origin) else origins.root_commits(workspace.common_dir)
    )
    return Identity(git_dir, address, roots, workspace.settings[SHARE_FACTS])


def _workspace_at(git_dir: Path) -> Workspace | None:
    """Return another clone with its own settings, if it is there and has a folder of curated memory."""
    found = find_location(git_dir.parent, {}).workspace if os.path.isdir(git_dir) else None
    return found if found and found.common_dir == git_dir and found.stored_project_key else None


def _describe_neighbours(workspace: Workspace) -> None:
    """Describe the clones that an earlier release set up, if in use, beside this one, or its origin."""
    beside = workspace.common_dir.parent.parent
    nearby = [
        beside / name / ".git" for name in (files.names_in(beside) if os.access(beside, os.R_OK) else ())
    ]
    used = [each for each in nearby if project_folders.at_path(each).is_dir()]
    described = {
        Path(each.git_dir) for folder in project_folders.every() for each in identities.read_all(folder)
    }
    found = {*used, *clones.git_folders(), *origins.local_chain(workspace.common_dir)[0]}
    for git_dir in found - described - {workspace.common_dir}:
        if (other := _workspace_at(git_dir)) and not identities.read_all(folder := _folder_of(other)):
            sharing.join(other, folder)
            identities.write(folder, _identity(other, []))


def _up_to_date(folder: Path, known: Identity) -> Identity:
    """Return a clone as it is now, since its origin may have changed. One that is gone stays as it was."""
    other = _workspace_at(Path(known.git_dir))
    return _identity(other, [known]) if other and _folder_of(other) == folder else known


def _first_clone(me: Identity, own: Path) -> tuple[Path, Identity] | None:
    """Return another folder of this project, and a clone that uses it."""
    for folder in project_folders.every():
        users = identities.read_all(folder) if folder != own else []
        roots = {root for each in users for root in each.roots}
        if roots and me.roots and roots.isdisjoint(me.roots):
            continue
        for known in users:
            if known.roots or known.address == me.address or not known.has_origin:
                other = _up_to_date(folder, known)
                if other.shares and other.is_same_project(me):
                    return folder, other
    return None


def _move(old: Path, new: Path, workspace: Workspace) -> None:
    """Merge one folder into another, and send its clones there. Run again after a kill, it finishes."""
    source, target = Scope(PROJECT, old, may_write=True), Scope(PROJECT, new, may_write=True)
    sharing.join(workspace, old)
    with source.changing():
        target.absorb(source)
        sharing.add_clones_of(old, new)
        for identity in identities.read_all(old):
            identities.write(new, identity)
        project_folders.forward(old, new)

    def was_forgotten(fact: Fact) -> bool:
        later = target.tombstones_since(fact.source.when) if fact.source else []
        return any(words and comparing.resembles(fact.text, words) for words in later)

    target.remove(was_forgotten)  # what one clone had learned, the other may since have been told to forget


def _keep_apart(workspace: Workspace, shared: Path, me: Identity) -> Path:
    """Give a clone a folder of its own, which starts with a copy of the shared facts."""
    if shared == project_folders.at_path(workspace.common_dir):
        project_folders.vacate(shared)
    own = project_folders.at_path(workspace.common_dir)
    Scope(PROJECT, own, may_write=True).absorb(Scope(PROJECT, shared))
    sharing.leave(workspace, shared)
    identities.remove(shared, me.git_dir)
    return own


def _choose_folder(workspace: Workspace, thorough: bool) -> tuple[Path, Identity, str]:
    """Return the clone's folder, its description, and what to tell the user of a change."""
    folder, is_new = _folder_of(workspace), not workspace.stored_project_key
    known = identities.read_all(folder)
    me = _identity(workspace, [] if is_new or thorough else known)
    # A folder whose history was only begun afresh has no origin, and keeps its facts.
    may_be_new = me.has_origin or any(each.git_dir != me.git_dir for each in known)
    if is_new and known and may_be_new and all(map(me.is_other_project, known)):
        project_folders.vacate(folder)  # another project was at this path
        folder, known = _folder_of(workspace), []
    others = [each for each in known if each.git_dir != me.git_dir]
    if not me.shares:
        if others and sharing.has_others(workspace, folder):
            return (
                _keep_apart(workspace, folder, me),
                me,
                "Gave this clone its own copy of the project's facts",
            )
        return folder, me, ""
    if me in known and not thorough:
        return folder, me, ""
    _describe_neighbours(workspace)
    # A clone that has become another project must not take its former siblings there.
    if any(map(me.is_other_project, others)) or not (found := _first_clone(me, folder)):
        return folder, me, ""
    shared, first = found
    name = abbreviate_home(first.git_dir.removesuffix("/.git"))
    if folder.is_dir():
        try:
            _move(folder, shared, workspace)
        except GitmemError as error:
            return folder, me, f"The facts are not yet shared with {name}: {error}, then run `git mem init`"
    facts = count(len(Scope(PROJECT, shared).facts()), "fact")
    return shared, me, f"Sharing curated memory ({facts}) with {name}, a clone of the same project; {_APART}"


def link(workspace: Workspace, thorough: bool = False) -> str:
    """Store the clone's project key, and return a line for the user if its folder has changed.

    Other clones are looked for when this one's description has changed, or else only if `thorough`.
    """
    _folder_of(workspace)  # refuses a newer format before anything is written
    with project_folders.changing():
        folder, me, said = _choose_folder(workspace, thorough)
        sharing.join(workspace, folder)
        if me not in identities.read_all(folder):
            identities.write(folder, me)
        if workspace.settings.config.get(PROJECT_KEY) != folder.name:
            set_config(workspace.worktree, PROJECT_KEY, folder.name)
            workspace.settings.note_stored(PROJECT_KEY, folder.name)
    return said


def purge(workspace: Workspace) -> Iterator[str]:
    """Delete the project's curated memory, unless another clone may use it."""
    with project_folders.changing():
        folder = _folder_of(workspace)
        identities.remove(folder, str(workspace.common_dir))
        if not sharing.leave(workspace, folder):
            for each in (folder, *project_folders.forwarded_to(folder)):
                if each.exists():
                    shutil.rmtree(each)
            yield "Deleted the project's curated memory"
            return
        if folder == project_folders.at_path(workspace.common_dir):
            project_folders.vacate(folder)  # or this path would go on reading it
    if Scope(PROJECT, folder).facts():
        users = [each.git_dir for each in identities.read_all(folder) if os.path.isdir(each.git_dir)]
        names = ", ".join(abbreviate_home(each.removesuffix("/.git")) for each in users)
        yield (
            f"Kept the project's curated memory, which is shared with {names}"
            if users
            else "Kept the project's curated memory, which a copy or another clone may use. "
            f"If none does, delete {abbreviate_home(folder)}"
        )
