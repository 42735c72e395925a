"""gitmem's entries in Cursor's configuration."""

from pathlib import Path

from gitmem.adapters.clients.cursor.hooks import CursorHookCall
from gitmem.adapters.clients.hook_lists import FlatHookListInstaller
from gitmem.adapters.clients.settings_files import JsonFile, Settings


class CursorInstaller(FlatHookListInstaller):
    MATCHERS = {
        "preToolUse": "MCP:.*memory_(add|delete)",
        "postToolUse": "Read|Write|Shell",
        "postToolUseFailure": "Shell",
    }
    PROGRAMS = ("cursor", "cursor-agent")

    def settings_files(self) -> tuple[JsonFile, Path]:
        return JsonFile(
            self.folder / CursorHookCall.HOOKS_FILE, takes_comments=True
        ), self.folder / "mcp.json"

    def server(self, shim: Path) -> Settings:
        # The editor does not start a server in the project's folder.
        return super().server(shim) | {"env": {CursorHookCall.FOLDER_VARIABLE: "${workspaceFolder}"}}

    def trust_step(self) -> str:
        return "In Cursor, trust this workspace; it runs no hook of a project before" if self.project else ""
