"""Connecting the agent clients to gitmem: the shim, the hooks, the tools and the commands."""

import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from gitmem.adapters.clients.installing import Installer, installer_of
from gitmem.adapters.clients.table import CLIENTS, DEFAULT
from gitmem.adapters.git.command import Git
from gitmem.adapters.git.config import add_lines, remove_lines
from gitmem.base import files, layout
from gitmem.base.errors import GitmemError
from gitmem.base.paths import abbreviate_home, bundled, data_home, package_folder
from gitmem.base.workspace import Workspace

NONE = "none"
CHOICES = (*CLIENTS, NONE)


def shim_path() -> Path:
    return data_home() / layout.SHIM


def shim_text() -> str:
    text = files.read_text(bundled("agent-hooks") / "shim.sh")
    text = text.replace("@PYTHON@", shlex.quote(sys.executable))
    return text.replace("@PACKAGES@", shlex.quote(str(package_folder().parent)))


def detected() -> list[str]:
    return [client for client in CLIENTS if installer_of(client).is_present()] or [DEFAULT]


def choose(names: Sequence[str], local: Workspace | None) -> list[Installer]:
    """Return installers for the named clients, or for those on this machine. Raise if one cannot work."""
    wanted = dict.fromkeys(names or detected())
    chosen = [installer_of(name, local and local.root) for name in wanted if name != NONE]
    for installer in chosen:
        installer.check_files()
        if local and (name := _tracked_settings(installer, local)):
            raise GitmemError(
                f"git tracks {name}, and gitmem's entries name paths of this machine; "
                f"set {installer.title} up without --local, or name other clients with --agent"
            )
    return chosen


def _tracked_settings(installer: Installer, workspace: Workspace) -> str:
    return next(filter(Git(workspace.worktree).tracked, _settings_in_project(installer)), "")


def _settings_in_project(installer: Installer) -> list[str]:
    if not installer.project:
        return []
    paths = dict.fromkeys([installer.hooks_path, installer.tools_file])
    return [
        str(path.relative_to(installer.project)) for path in paths if path.is_relative_to(installer.folder)
    ]


def _exclude_lines(installer: Installer) -> list[str]:
    own = [str(file.path.relative_to(installer.folder.parent)) for file in installer.own_files()]
    return [f"/{name}" for name in (*_settings_in_project(installer), *own)]


def _write_if_changed(path: Path, text: str, mode: int = files.PRIVATE_FILE) -> bool:
    if files.read_or_empty(path) == text:
        return False
    files.write_atomic(path, text, mode)
    return True


def connect(installer: Installer, workspace: Workspace) -> Iterator[str]:
    """Install the shim and one client's hooks, tools and files, and yield a line for each change."""
    if _write_if_changed(shim_path(), shim_text(), 0o700):
        yield f"Wrote the hook shim {abbreviate_home(shim_path())}"
    if installer.set_hooks(shim_path()):
        yield f"Added the {installer.title} hooks to {abbreviate_home(installer.hooks_path)}"
    if installer.set_tools(shim_path()):
        yield f"Registered the memory tools in {abbreviate_home(installer.tools_file)}"
    for file in installer.own_files():
        if file.is_foreign:
            yield f"Kept your own {abbreviate_home(file.path)}; move it away and run this again for gitmem's"
        elif _write_if_changed(file.path, file.text):
            yield f"Installed the {file.purpose} as {abbreviate_home(file.path)}"
    if installer.project and add_lines(workspace.common_dir / "info/exclude", _exclude_lines(installer)):
        yield "Hid those files from git, in its info/exclude"


def reconnect(workspace: Workspace) -> Iterator[str]:
    """Repair the shim and the entries of the clients that have gitmem's hooks. It adds no client."""
    for client in CLIENTS:
        for installer in (installer_of(client), installer_of(client, workspace.root)):
            if installer.project and workspace.worktree.bankless:
                continue
            if installer.has_hooks() and not _tracked_settings(installer, workspace):
                yield from connect(installer, workspace)


def disconnect(local: Workspace | None) -> Iterator[str]:
    for client in CLIENTS:
        installer = installer_of(client, local and local.root)
        # A file with nothing of gitmem's is not parsed, so that a fault in it stops nothing.
        if installer.has_hooks() and installer.set_hooks(None):
            _remove_empty_folders(installer, installer.hooks_path)
            yield f"Removed the {installer.title} hooks from {abbreviate_home(installer.hooks_path)}"
        texts = map(files.read_or_empty, (installer.hooks_path, installer.tools_file))
        if any("gitmem" in text for text in texts) and installer.set_tools(None):
            yield f"Removed the memory tools from {installer.title}"
        removed = list(_remove_own_files(installer))
        if local and removed:
            remove_lines(local.common_dir / "info/exclude", _exclude_lines(installer))
        yield from removed


def _remove_empty_folders(installer: Installer, removed: Path) -> None:
    """A client's own folder in the home stays: it shows that the client is installed."""
    with suppress(OSError):
        for folder in removed.parents[: removed.parents.index(installer.project or installer.folder)]:
            folder.rmdir()


def _remove_own_files(installer: Installer) -> Iterator[str]:
    for file in installer.own_files():
        if file.path.exists() and not file.is_foreign:
            file.path.unlink()
            _remove_empty_folders(installer, file.path)
            yield f"Removed the {file.purpose}, {abbreviate_home(file.path)}"


def steps_left(installers: list[Installer]) -> Iterator[str]:
    yield from filter(None, (installer.trust_step() for installer in installers))
    if installers:
        yield "Start a new chat; those already open may not load the hooks"
