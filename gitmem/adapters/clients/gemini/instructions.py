"""The instruction files of Gemini CLI: GEMINI.md, or the names that its setting `context.fileName` gives."""

from pathlib import Path

from gitmem.adapters.clients.claude_shaped import json_object, object_at
from gitmem.adapters.clients.gemini.folders import config_folder
from gitmem.adapters.clients.instruction_files import (
    InstructionFile,
    Instructions,
    is_inside,
    read,
    with_imports,
)

_NAME = "GEMINI.md"
_HOPS = 4


class GeminiInstructions(Instructions):
    def _names(self) -> list[str]:
        for folder in (self.folder / ".gemini", config_folder()):
            if '"fileName"' in (text := read(folder / "settings.json").text):
                lines = [line for line in text.split("\n") if not line.lstrip().startswith("//")]
                chosen = object_at(json_object("\n".join(lines)), "context").get("fileName")
                names = chosen if isinstance(chosen, list) else [chosen]
                return [name for name in names if isinstance(name, str)]
        return [_NAME]

    def _files_in(self, folder: Path, bound: Path) -> list[InstructionFile]:
        def follow(beside: Path, name: str) -> Path | None:
            return beside / name if is_inside(beside / name, bound) else None

        return [file for name in self._names() for file in with_imports(read(folder / name), _HOPS, follow)]

    def at_start(self) -> list[InstructionFile]:
        folders = self.folders_from_root()
        of_project = [file for folder in folders for file in self._files_in(folder, folders[0])]
        return [*self._files_in(config_folder(), config_folder().resolve()), *of_project]

    def on_demand(self) -> list[Path]:
        return [folder / _NAME for folder in (config_folder(), *self.folders_from_root())]
