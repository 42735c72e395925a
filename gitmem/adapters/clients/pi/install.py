"""gitmem's entries in pi's configuration."""

from pathlib import Path

from gitmem.adapters.clients.plugins import PluginInstaller
from gitmem.adapters.clients.settings_files import Settings


class PiInstaller(PluginInstaller):
    MATCHERS = PluginInstaller.MATCHERS | {"PostToolUse": "^(read|edit|write|bash)$"}
    PROGRAMS = ()  # a program that prints the number has the same name

    def __init__(self, client: str, title: str, project: Path | None) -> None:
        super().__init__(client, title, project)
        self.tools_file = self.folder / "mcp.json"

    def server(self, shim: Path) -> Settings:
        return super().server(shim) | {"exposure": "direct"}  # or else only scripts can call the tools

    def trust_step(self) -> str:
        return "In pi, trust this project when it asks; it loads no extension before" if self.project else ""
