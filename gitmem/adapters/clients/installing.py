"""Adding gitmem's hooks, tools and commands to a client, and taking them out again."""

import re
import shlex
import shutil
from abc import ABC, abstractmethod
from pathlib import Path
from typing import NamedTuple

from gitmem.adapters.clients.interface import Moment, hook_call_of
from gitmem.adapters.clients.settings_files import JsonFile, Settings, commands_in
from gitmem.adapters.clients.table import CLIENTS, class_of
from gitmem.base import files
from gitmem.base.paths import bundled

MARK = "Installed by `git mem init`"
MARK_LINE = f"{MARK}, which keeps it current. Remove this line to make the file your own."
READING_TOOLS = ("memory_search", "memory_get", "memory_why")


class Skill(NamedTuple):
    name: str
    description: str
    body: str  # `$ARGUMENTS` stands for the user's words
    text: str  # the whole file, as Claude Code takes it

    @property
    def for_user_only(self) -> bool:
        return "disable-model-invocation: true" in self.text


class OwnFile(NamedTuple):
    """A file that is gitmem's alone, for as long as it holds the mark."""

    path: Path
    text: str
    purpose: str

    @property
    def is_foreign(self) -> bool:
        return self.path.exists() and MARK not in files.read_lossy(self.path)


def skills() -> list[Skill]:
    found = []
    for source in sorted((bundled("agent-hooks") / "skills").glob("*/SKILL.md")):
        text = files.read_text(source)
        head, _, body = text.partition(f"<!-- {MARK_LINE} -->\n")
        description = head.partition("description: ")[2].partition("\n")[0]
        found.append(Skill(source.parent.name, description, body.strip(), text))
    return found


class Installer(ABC):
    """Edits a client's settings: the user's own, or those of the worktree `project`."""

    # A hook is installed for each moment that has a time limit here.
    SECONDS = {
        Moment.START: 10,
        Moment.PROMPT: 10,
        Moment.STOP: 30,
        Moment.END: 10,
        Moment.BEFORE_TOOL: 10,
        Moment.AFTER_TOOL: 10,
        Moment.SUBAGENT: 10,
    }
    TICKS_PER_SECOND = 1  # the unit of the client's timeouts
    # An event that is listed here has a hook for the tools that its pattern names, and none for other tools.
    MATCHERS = {"PreToolUse": "mcp__.*gitmem__memory_(add|delete)"}

    def __init__(self, client: str, title: str, project: Path | None) -> None:
        self.client, self.title, self.project = client, title, project
        self.folder = project / f".{client}" if project else self.user_folder()
        self.hooks_file, self.tools_file = self.settings_files()

    @staticmethod
    @abstractmethod
    def user_folder() -> Path: ...

    @abstractmethod
    def settings_files(self) -> tuple[JsonFile, Path]:
        """Return the file that lists hooks, and the one that lists MCP servers."""

    def read_tools_file(self) -> Settings:
        return self.hooks_file._replace(path=self.tools_file).read()

    @abstractmethod
    def set_tools(self, shim: Path | None) -> bool:
        """Register the MCP server, or with None remove it. Return whether anything changed."""

    def set_rules(self, keys: list[str], ours: list[str], present: bool) -> bool:
        """Add our rules to a list in the hooks' file, or take them out. Return whether the file changed."""

        def change(rules: list[str] | None) -> list[str] | None:
            if present:
                return [*(rules or []), *(rule for rule in ours if rule not in (rules or []))]
            return rules and [rule for rule in rules if rule not in ours]

        return self.hooks_file.set_at(keys, change)

    @abstractmethod
    def own_files(self) -> list[OwnFile]: ...

    @abstractmethod
    def hooks_switched_off(self) -> str:
        """Return the setting with which the user has switched all hooks off, or an empty string."""

    def lacks_tools(self) -> bool:
        """Return whether the client is known not to find gitmem's MCP server in these settings."""
        return False

    def trust_step(self) -> str:
        """Return what the user must do before the client runs the hooks, or an empty string."""
        return ""

    def is_present(self) -> bool:
        return bool(shutil.which(self.client)) or self.user_folder().is_dir()

    def _is_ours(self, command: object) -> bool:
        return re.search(rf"git-mem'? hook {self.client} \w+", str(command)) is not None

    def has_hooks(self) -> bool:
        """Return whether the file names a hook of gitmem's, even if it cannot be parsed."""
        return self._is_ours(files.read_or_empty(self.hooks_file.path))

    def installed_hooks(self) -> dict[str, str]:
        return dict(self._ours_in(self.hooks_file.read())) if self.has_hooks() else {}

    def _ours_in(self, settings: Settings) -> list[tuple[str, str]]:
        return [(event, command) for event, command in commands_in(settings) if self._is_ours(command)]

    def wanted_hooks(self, shim: Path) -> Settings:
        hooks = {}
        for event, moment in hook_call_of(self.client).MOMENTS.items():
            if moment in self.SECONDS:
                command = f"{shlex.quote(str(shim))} hook {self.client} {event} || true"
                timeout = self.SECONDS[moment] * self.TICKS_PER_SECOND
                group: Settings = {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}
                hooks[event] = [
                    {"matcher": self.MATCHERS[event]} | group if event in self.MATCHERS else group
                ]
        return hooks

    def _without_ours(self, groups: list[Settings]) -> list[Settings]:
        kept = []
        for group in groups:
            theirs = [hook for hook in group.get("hooks", ()) if not self._is_ours(hook.get("command"))]
            if len(theirs) == len(group.get("hooks", ())):
                kept.append(group)
            elif theirs:
                kept.append(group | {"hooks": theirs})
        return kept

    def _triggers(self, hooks: Settings) -> list[tuple[str, str, str]]:
        """Return the event, the command and the matcher of each of our hooks."""
        return sorted(
            (event, command, str(group.get("matcher", "")))
            for event in {event for event, _ in self._ours_in({"hooks": hooks})}
            for group in hooks[event]
            for _, command in self._ours_in({"hooks": {event: [group]}})
        )

    def set_hooks(self, shim: Path | None) -> bool:
        """Make gitmem's hooks exactly the wanted ones, or none. Return whether the file changed."""
        wanted = self.wanted_hooks(shim) if shim else {}

        def change(old: Settings | None) -> Settings | None:
            if self._triggers(old or {}) == self._triggers(wanted):
                return old
            hooks = dict(old or {})
            for event in dict.fromkeys([*hooks, *wanted]):
                if groups := self._without_ours(hooks.get(event, [])) + wanted.get(event, []):
                    hooks[event] = groups
                elif hooks[event]:
                    del hooks[event]
            return hooks

        return self.hooks_file.set_at(["hooks"], change)


def installer_of(client: str, project: Path | None = None) -> Installer:
    """Return the client's installer for the user's settings, or for those of one worktree."""
    installer: type[Installer] = class_of(client, "install", "Installer")
    return installer(client, CLIENTS[client], project)
