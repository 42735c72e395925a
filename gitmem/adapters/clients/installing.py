"""Adding gitmem's hooks, tools and commands to a client, and taking them out again."""

import json
import shutil
from abc import ABC, abstractmethod
from pathlib import Path
from typing import NamedTuple

from gitmem.adapters.clients.interface import Moment, hook_call_of
from gitmem.adapters.clients.settings_files import JsonFile, Settings
from gitmem.adapters.clients.table import CLIENTS, class_of
from gitmem.adapters.clients.typed_prompts import COMMAND_TAG
from gitmem.base import files
from gitmem.base.paths import bundled

MARK = "Installed by `git mem init`"
MARK_LINE = f"{MARK}, which keeps it current. Remove this line to make the file your own."
READING_TOOLS = ("memory_search", "memory_get", "memory_why")
READING_RULES = [f"mcp__gitmem__{tool}" for tool in READING_TOOLS]  # as Claude Code and Qwen Code allow them


class Skill(NamedTuple):
    name: str
    description: str
    body: str  # `$ARGUMENTS` stands for the user's words
    text: str  # the whole file, as Claude Code takes it

    @property
    def for_user_only(self) -> bool:
        return "disable-model-invocation: true" in self.text

    def as_file(self, prefix: str, more_fields: str = "") -> str:
        """Return the skill for a client that has no placeholder for the user's words."""
        body = self.body.replace("$ARGUMENTS", f"the words after `{prefix}{self.name}` in their message.")
        fields = f"name: {self.name}\ndescription: {json.dumps(self.description)}\n{more_fields}"
        return f"---\n{fields}---\n<!-- {MARK_LINE} -->\n\n{body.replace('`/forget', f'`{prefix}forget')}\n"

    def as_prompt(self, call: str) -> str:
        """Return it as a command's prompt, to whose end the client adds the user's words."""
        body = self.body.replace(
            "$ARGUMENTS", "the words at the end of this message, without the command's name."
        )
        body = body.replace("`/forget", f"`{call.removesuffix(self.name)}forget")
        return f"<{COMMAND_TAG}>{call}\n{body}\n</{COMMAND_TAG}>"

    def as_command_file(self, call: str) -> str:
        return (
            f"---\n# {MARK_LINE}\ndescription: {json.dumps(self.description)}\n---\n{self.as_prompt(call)}\n"
        )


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
    # An event that is listed here has a hook for the tools that its pattern names, and none for other tools.
    MATCHERS = {"PreToolUse": "mcp__.*gitmem__memory_(add|delete)"}
    PROGRAMS: tuple[str, ...] | None = None  # those on PATH that show the client, if not its own name
    SERVERS_KEY = "mcpServers"  # where the client's JSON lists its MCP servers

    hooks_path: Path
    tools_file: Path  # the one that lists MCP servers
    takes_comments = False  # whether that may hold comments
    takes_last_commas = False  # and a comma before a closing bracket

    def __init__(self, client: str, title: str, project: Path | None) -> None:
        self.client, self.title, self.project = client, title, project
        self.folder = project / hook_call_of(client).project_folder() if project else self.user_folder()

    def user_folder(self) -> Path:
        return Path(hook_call_of(self.client).user_folder())

    def time_limits(self) -> dict[str, int]:
        """Return the events that get a hook, each with its seconds."""
        moments = hook_call_of(self.client).MOMENTS
        return {event: self.SECONDS[moment] for event, moment in moments.items() if moment in self.SECONDS}

    @abstractmethod
    def has_hooks(self) -> bool: ...

    @abstractmethod
    def installed_hooks(self) -> dict[str, str]:
        """Return the command that each event runs."""

    @abstractmethod
    def set_hooks(self, shim: Path | None) -> bool:
        """Make gitmem's hooks exactly the wanted ones, or none. Return whether anything changed."""

    def check_files(self) -> None:
        """Raise if a file that gitmem would change needs the user's repair first."""
        self.read_tools_file()

    def _tools_json(self) -> JsonFile:
        return JsonFile(self.tools_file, self.takes_comments, self.takes_last_commas)

    def read_tools_file(self) -> Settings:
        return self._tools_json().read()

    def server(self, shim: Path) -> Settings:
        return {"command": str(shim), "args": ["mcp"]}

    def set_tools(self, shim: Path | None) -> bool:
        """Register the MCP server, or with None remove it. Return whether anything changed."""
        return self._tools_json().set_at(
            [self.SERVERS_KEY, "gitmem"], lambda old: shim and (old or {}) | self.server(shim)
        )

    def lacks_tools(self) -> bool:
        """Return whether the client is known not to find gitmem's MCP server in these settings."""
        servers = self.read_tools_file().get(self.SERVERS_KEY)
        return not (isinstance(servers, dict) and "gitmem" in servers)

    def own_files(self) -> list[OwnFile]:
        """Return gitmem's commands, as skills, and whatever else the client needs in files of their own."""
        own, prefix = [], hook_call_of(self.client).SKILL_PREFIX
        for skill in skills():
            text = skill.as_file(prefix, "disable-model-invocation: true\n" * skill.for_user_only)
            path = self.folder / "skills" / skill.name / "SKILL.md"
            own.append(OwnFile(path, text, f"{prefix}{skill.name} skill"))
        return own

    def hooks_switched_off(self) -> str:
        """Return the setting with which the user has switched all hooks off, or an empty string."""
        return ""

    def trust_step(self) -> str:
        """Return what the user must do before the client runs the hooks, or an empty string."""
        return ""

    def is_present(self) -> bool:
        programs = (self.client,) if self.PROGRAMS is None else self.PROGRAMS
        return any(map(shutil.which, programs)) or self.user_folder().is_dir()


def installer_of(client: str, project: Path | None = None) -> Installer:
    """Return the client's installer for the user's settings, or for those of one worktree."""
    installer: type[Installer] = class_of(client, "install", "Installer")
    return installer(client, CLIENTS[client], project)
