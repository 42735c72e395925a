"""gitmem's entries in OpenCode's configuration, which both of its versions read."""

from pathlib import Path

from gitmem.adapters.clients.installing import OwnFile, skills
from gitmem.adapters.clients.plugins import PluginInstaller
from gitmem.adapters.clients.settings_files import Settings
from gitmem.base import files


class OpencodeInstaller(PluginInstaller):
    MATCHERS = {
        "PreToolUse": "gitmem.+memory_(add|delete)$",
        "PostToolUse": "^(read|edit|write|patch|apply_patch|bash|shell)$",
    }
    SERVERS_KEY = "mcp"
    takes_comments = takes_last_commas = True

    def __init__(self, client: str, title: str, project: Path | None) -> None:
        super().__init__(client, title, project)
        # The client reads both. gitmem stays in the one that it is in, or else joins the user's.
        both = [self.folder / "opencode.json", self.folder / "opencode.jsonc"]
        self.tools_file = max(both, key=lambda path: ("git-mem" in files.read_or_empty(path), path.exists()))

    def server(self, shim: Path) -> Settings:
        return {"type": "local", "command": [str(shim), "mcp"]}

    def own_files(self) -> list[OwnFile]:
        return [
            OwnFile(
                self.folder / f"commands/{skill.name}.md",
                skill.as_command_file(f"/{skill.name}"),
                f"/{skill.name} command",
            )
            for skill in skills()
        ]
