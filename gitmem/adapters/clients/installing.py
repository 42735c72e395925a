"""Adding gitmem's hooks, tools and commands to a client, and taking them out again."""

import re
import shlex
import shutil
from abc import ABC, abstractmethod
from pathlib import Path
from typing import NamedTuple

from gitmem.adapters.clients.settings_files import JsonFile, Settings, commands_in
from gitmem.adapters.clients.table import CLIENTS, hooks_of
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
        return self.path.exists() and MARK not in files.read_text(self.path)


def skills() -> list[Skill]:
    found = []
    for source in sorted((bundled("agent-hooks") / "skills").glob("*/SKILL.md")):
        head, _, body = (text := files.read_text(source)).partition(f"<!-- {MARK_LINE} -->\n")
        description = head.partition("description: ")[2].partition("\n")[0]
        found.append(Skill(source.parent.name, description, body.strip(), text))
    return found


class Installer(ABC):
    """For the user, or for the worktree `project`."""

    SECONDS = {"start": 10, "prompt": 10, "stop": 30, "end": 10, "tool": 10}  # noqa: RUF012
    TICKS_PER_SECOND = 1  # the unit of the client's timeouts
    WRITING_TOOLS = "mcp__.*gitmem__memory_(add|delete)"

    def __init__(self, client: str, project: Path | None) -> None:
        self.client, self.title, self.project = client, CLIENTS[client], project
        self.folder = project / f".{client}" if project else self.user_folder()

    @abstractmethod
    def user_folder(self) -> Path: ...

    @property
    @abstractmethod
    def hooks_file(self) -> JsonFile: ...

    @property
    @abstractmethod
    def tools_file(self) -> Path: ...

    @abstractmethod
    def read_tools_file(self) -> Settings: ...

    @abstractmethod
    def set_tools(self, shim: Path | None) -> bool:
        """Register the MCP server, or with None remove it. Returns whether anything changed."""

    @abstractmethod
    def own_files(self) -> list[OwnFile]: ...

    @abstractmethod
    def hooks_switched_off(self) -> str:
        """The setting by which the user has, or empty."""

    def trust_step(self) -> str:
        """What the user must do before the client runs the hooks, or empty."""
        return ""

    def is_present(self) -> bool:
        return bool(shutil.which(self.client)) or self.user_folder().is_dir()

    def _is_ours(self, command: object) -> bool:
        return re.search(rf"git-mem'? hook {self.client} \w+", str(command)) is not None

    def has_hooks(self) -> bool:
        """Also in a file that cannot be parsed."""
        return self._is_ours(files.read_or_empty(self.hooks_file.path))

    def installed_hooks(self) -> dict[str, str]:
        commands = commands_in(self.hooks_file.read()) if self.has_hooks() else []
        return {event: command for event, command in commands if self._is_ours(command)}

    def wanted_hooks(self, shim: Path) -> Settings:
        hooks = {}
        for event, moment in hooks_of(self.client).MOMENTS.items():
            if moment in self.SECONDS:
                command = f"{shlex.quote(str(shim))} hook {self.client} {event} || true"
                timeout = self.SECONDS[moment] * self.TICKS_PER_SECOND
                matcher: Settings = {"matcher": self.WRITING_TOOLS} if moment == "tool" else {}
                hooks[event] = [
                    matcher | {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}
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

    def set_hooks(self, shim: Path | None) -> bool:
        """Make gitmem's hooks exactly the wanted ones, or none. Returns whether the file changed."""
        wanted = self.wanted_hooks(shim) if shim else {}

        def change(old: Settings | None) -> Settings | None:
            ours = [pair for pair in commands_in({"hooks": old}) if self._is_ours(pair[1])]
            if sorted(ours) == sorted(commands_in({"hooks": wanted})):
                return old
            hooks = dict(old or {})
            for event in dict.fromkeys([*hooks, *wanted]):
                if groups := self._without_ours(hooks.get(event, [])) + wanted.get(event, []):
                    hooks[event] = groups
                elif hooks[event]:
                    del hooks[event]
            return hooks

        return self.hooks_file.set_at(["hooks"], change)
