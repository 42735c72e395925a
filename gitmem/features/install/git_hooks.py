"""Installing git's commit hooks beside whatever the user already has."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from gitmem.adapters.git import hook_files
from gitmem.adapters.git.hook_files import EVENTS, ConfigHook, Wrapper
from gitmem.base import files
from gitmem.base.paths import abbreviate_home
from gitmem.base.workspace import Workspace

# The user adds this to a file that may be shared, so it names no path and is silent without gitmem.
_LINE = "! command -v git-mem >/dev/null || git-mem hook git {event} || true"
_LEFTHOOK_LINE = '{event}: {{commands: {{gitmem: {{run: "' + _LINE + '"}}}}}}'


class _Route:
    """How one git event reaches gitmem: by a `hook` that gitmem installs, or by a `step` left to the user."""

    def __init__(self, workspace: Workspace, event: str) -> None:
        self.event = event
        self.config, self.wrapper = ConfigHook(workspace, event), Wrapper(workspace, event)
        self.hook: ConfigHook | Wrapper | None = None
        self.step = ""
        self.bankless, self.is_left_out = workspace.worktree.bankless, False
        if hook_files.runs_config_hooks(workspace):
            self.hook, self.installed_at = self.config, f"git config {self.config.section}"
        elif (folder := hook_files.hooks_folder(workspace.worktree)) != self.wrapper.folder:
            husky = folder.name == "_"  # its own files are generated, and call those one level up
            file = (folder.parent if husky else folder) / event
            where = "" if husky else " (an executable shell script), right after its #! line"
            self._leave_to_user(file, [file], where, _LINE)
        elif b"call_lefthook" in hook_files.content(self.wrapper.hook):
            configs = sorted(workspace.root.glob("*lefthook*.*"))
            self._leave_to_user(workspace.root / "lefthook-local.yml", configs, "", _LEFTHOOK_LINE)
        elif self.wrapper.is_blocked():
            self.step = (
                f"Merge your two hooks {abbreviate_home(self.wrapper.path)} and {self.wrapper.earlier.name}, "
                "delete the second, and run `git mem init` to add gitmem's"
            )
        else:
            self.hook, self.installed_at = self.wrapper, abbreviate_home(self.wrapper.path)

    def _leave_to_user(self, file: Path, candidates: list[Path], where: str, line: str) -> None:
        call = f"mem hook git {self.event}".encode()
        edited = [path for path in candidates if call in hook_files.content(path)]
        self.installed_at = abbreviate_home(edited[0] if edited else file)
        if not edited and self.bankless:
            self.is_left_out = True  # the file may be in the work tree, and linking does not depend on it
        elif not edited:
            line = line.format(event=self.event)
            self.step = f"For gitmem's {self.event} hook, add this line to {self.installed_at}{where}: {line}"


def _events(workspace: Workspace) -> tuple[str, ...]:
    """Return the events that this clone needs. All that pre-commit does is to warn about the bank."""
    return ("post-commit",) if workspace.worktree.bankless else EVENTS


def install(workspace: Workspace) -> Iterator[str]:
    yield from remove(workspace, [event for event in EVENTS if event not in _events(workspace)])
    for event in _events(workspace):
        route = _Route(workspace, event)
        if route.hook and not route.hook.is_current():
            # After a change of git version, the other kind would run as well.
            (route.wrapper if route.hook is route.config else route.config).remove()
            route.hook.install()
            chained = route.hook is route.wrapper and files.stamp(route.wrapper.earlier)
            yours = f"; yours still runs, as {route.wrapper.earlier.name}" if chained else ""
            yield f"Installed git's {event} hook ({route.installed_at}){yours}"


def steps_left(workspace: Workspace) -> Iterator[str]:
    return filter(None, (_Route(workspace, event).step for event in _events(workspace)))


def check(workspace: Workspace) -> Iterator[tuple[bool, str]]:
    """Yield, for each git event, whether it reaches gitmem, and a message that says how or why not."""
    for event in _events(workspace):
        route = _Route(workspace, event)
        if route.step:
            yield False, route.step
        elif route.is_left_out:
            yield (
                True,
                f"{event} is left out, as the hooks are not gitmem's to edit; commits are linked later",
            )
        elif route.hook and not route.hook.is_current():
            yield False, f"{event} is missing, or names another installation; run `git mem init`"
        else:
            yield True, f"{event} is installed ({route.installed_at})"


def remove(workspace: Workspace, events: Sequence[str] = EVENTS) -> Iterator[str]:
    for event in events:
        wrapper = Wrapper(workspace, event)
        # A hooks folder that is a link may lead into the work tree.
        is_off_limits = workspace.worktree.bankless and wrapper.folder.is_symlink()
        if ConfigHook(workspace, event).remove() | (not is_off_limits and wrapper.remove()):
            yield f"Removed gitmem's {event} hook"
        for path in filter(files.stamp, (wrapper.earlier, wrapper.additions)):
            yield f"Kept your {abbreviate_home(path)}, which git does not run; merge it into {event}"
