"""The installer for clients that list their hooks in a JSON file, which the user's own hooks may share."""

import re
import shlex
from abc import abstractmethod
from pathlib import Path

from gitmem.adapters.clients.installing import Installer
from gitmem.adapters.clients.interface import PROJECT_FLAG, hook_call_of
from gitmem.adapters.clients.settings_files import JsonFile, Settings, commands_in, hooks_in
from gitmem.base import files


class HookListInstaller(Installer):
    """Each event has a list of groups, and each group has a matcher and its hooks."""

    TICKS_PER_SECOND = 1  # the unit of the client's timeouts

    def __init__(self, client: str, title: str, project: Path | None) -> None:
        super().__init__(client, title, project)
        self.hooks_file, self.tools_file = self.settings_files()
        self.hooks_path = self.hooks_file.path
        self.takes_comments = self.hooks_file.takes_comments

    @abstractmethod
    def settings_files(self) -> tuple[JsonFile, Path]:
        """Return the file that lists hooks, and the one that lists MCP servers."""

    def check_files(self) -> None:
        self.hooks_file.read()
        super().check_files()

    def group(self, command: str, timeout: int) -> Settings:
        return {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}

    def set_rules(self, keys: list[str], ours: list[str], present: bool) -> bool:
        """Add our rules to a list in the hooks' file, or take them out. Return whether the file changed."""

        def change(rules: list[str] | None) -> list[str] | None:
            if present:
                return [*(rules or []), *(rule for rule in ours if rule not in (rules or []))]
            return rules and [rule for rule in rules if rule not in ours]

        return self.hooks_file.set_at(keys, change)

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
        hooks, flag = {}, f" {PROJECT_FLAG}" if self.project and hook_call_of(self.client).HOOKS_FILE else ""
        for event, seconds in self.time_limits().items():
            command = f"{shlex.quote(str(shim))} hook {self.client} {event}{flag} || true"
            group = self.group(command, seconds * self.TICKS_PER_SECOND)
            hooks[event] = [{"matcher": self.MATCHERS[event]} | group if event in self.MATCHERS else group]
        return hooks

    def _without_ours(self, groups: list[Settings]) -> list[Settings]:
        kept = []
        for group in groups:
            theirs = [hook for hook in hooks_in(group) if not self._is_ours(hook.get("command"))]
            if len(theirs) == len(hooks_in(group)):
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


class FlatHookListInstaller(HookListInstaller):
    """Each event has a list of hooks, with no groups, and the file names its version."""

    TIMEOUT_KEY = "timeout"

    def group(self, command: str, timeout: int) -> Settings:
        return {"type": "command", "command": command, self.TIMEOUT_KEY: timeout}

    def set_hooks(self, shim: Path | None) -> bool:
        if shim:
            self.hooks_file.set_at(["version"], lambda version: version or 1)
        changed = super().set_hooks(shim)
        if self.hooks_file.read().keys() == {"version"}:
            self.hooks_file.set_at(["version"], lambda _: None)
        return changed
