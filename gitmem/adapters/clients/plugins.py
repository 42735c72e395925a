"""The installer for clients that load plugins. Their hooks are one file of gitmem's own."""

import json
import re
import shlex
from contextlib import suppress
from pathlib import Path

from gitmem.adapters.clients.installing import MARK, MARK_LINE, Installer, OwnFile
from gitmem.adapters.clients.interface import PROJECT_FLAG, hook_call_of
from gitmem.base import files
from gitmem.base.errors import GitmemError
from gitmem.base.paths import bundled

_SETUP = "const gitmem = "


class PluginInstaller(Installer):
    def __init__(self, client: str, title: str, project: Path | None) -> None:
        super().__init__(client, title, project)
        self.hooks_path = self.folder / hook_call_of(client).HOOKS_FILE

    def _plugin(self, shim: Path) -> str:
        setup = {
            "program": str(shim),
            "client": self.client,
            "flags": [PROJECT_FLAG] if self.project else [],
            "seconds": self.time_limits(),
            "matchers": self.MATCHERS,
        }
        sources = (bundled("agent-hooks") / f"plugins/{name}.js" for name in ("call", self.client))
        return "\n".join([f"// {MARK_LINE}\n{_SETUP}{json.dumps(setup)}\n", *map(files.read_text, sources)])

    def has_hooks(self) -> bool:
        return MARK in files.read_or_empty(self.hooks_path)

    def check_files(self) -> None:
        if OwnFile(self.hooks_path, "", "").is_foreign:
            raise GitmemError(f"{self.hooks_path} is not gitmem's own; move it away and run this again")
        super().check_files()

    def installed_hooks(self) -> dict[str, str]:
        found = re.search(f"(?m)^{_SETUP}(.*)", files.read_or_empty(self.hooks_path))
        with suppress(ValueError, KeyError, TypeError):
            setup = json.loads(found[1] if found else "")
            return dict.fromkeys(setup["seconds"], shlex.quote(setup["program"]))
        return {}

    def set_hooks(self, shim: Path | None) -> bool:
        wanted = self._plugin(shim) if shim else ""
        if files.read_or_empty(self.hooks_path) == wanted:
            return False
        if wanted:
            files.write_atomic(self.hooks_path, wanted)
        else:
            self.hooks_path.unlink()
        return True
