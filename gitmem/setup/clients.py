"""Connecting the agent clients to gitmem: the shim, the hooks and the skills."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gitmem import files
from gitmem.agents.claude import install as claude
from gitmem.agents.claude.home import config_folder, state_file
from gitmem.git.config import add_lines, remove_lines
from gitmem.paths import abbreviate_home, bundled, data_home
from gitmem.workspace import Workspace


def shim_path() -> Path:
    return data_home() / "bin" / "git-mem"


def shim_text() -> str:
    text = files.read_text(bundled("agent-hooks") / "shim.sh").replace(
        "@PYTHON@", shlex.quote(sys.executable)
    )
    return text.replace("@PACKAGES@", shlex.quote(str(Path(__file__).parents[2])))


def settings_file(local: Workspace | None) -> Path:
    """At project level it is the untracked file: the commands name paths of this machine."""
    return local.root / ".claude/settings.local.json" if local else config_folder() / "settings.json"


def _update(path: Path, text: str, mode: int = files.PRIVATE_FILE) -> bool:
    if files.read_or_empty(path) == text:
        return False
    files.write_atomic(path, text, mode)
    return True


def _exclude_lines(workspace: Workspace) -> list[str]:
    own = [settings_file(workspace), *claude.skills(settings_file(workspace).parent)]
    return [f"/{path.relative_to(workspace.root)}" for path in own]


def connect(local: Workspace | None) -> Iterator[str]:
    """At user level, or in one worktree. Yields what it changed."""
    settings = settings_file(local)
    if _update(shim_path(), shim_text(), 0o700):
        yield f"Wrote the hook shim {abbreviate_home(shim_path())}"
    if claude.set_hooks(settings, claude.wanted_hooks(shim_path())):
        yield f"Added the Claude Code hooks to {abbreviate_home(settings)}"
    if claude.set_server(local and local.root, shim_path()) | claude.set_permissions(settings, True):
        yield f"Registered the memory tools in {abbreviate_home(state_file())}; reading needs no prompt"
    for path, text in claude.skills(settings.parent).items():
        if claude.is_foreign(path):
            yield f"Kept your own {abbreviate_home(path)}; move it away and run this again for gitmem's"
        elif _update(path, text):
            yield f"Installed the /{path.parent.name} skill as {abbreviate_home(path)}"
    if local and add_lines(local.common_dir / "info/exclude", _exclude_lines(local)):
        yield "Hid those files from git, in its info/exclude"


def disconnect(local: Workspace | None) -> Iterator[str]:
    settings = settings_file(local)
    if claude.set_hooks(settings, {}):
        yield f"Removed the Claude Code hooks from {abbreviate_home(settings)}"
    if claude.set_server(local and local.root, None) | claude.set_permissions(settings, False):
        yield "Removed the memory tools from Claude Code"
    if local:
        remove_lines(local.common_dir / "info/exclude", _exclude_lines(local))
    for path in claude.skills(settings.parent):
        if path.exists() and not claude.is_foreign(path):
            path.unlink()
            with suppress(OSError):
                path.parent.rmdir()
                path.parent.parent.rmdir()
            yield f"Removed the /{path.parent.name} skill {abbreviate_home(path)}"


def reconnect(workspace: Workspace) -> Iterator[str]:
    """Repair the shim and the entries of the clients that have gitmem's hooks. It adds no client."""
    for local in (None, workspace):
        commands = claude.commands_in(claude.read_settings(settings_file(local)))
        if any(claude.is_ours(command) for _, command in commands):
            yield from connect(local)
