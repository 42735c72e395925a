"""The instruction files of Codex CLI: one AGENTS.md for the user, and one for each folder of the project."""

import re
from pathlib import Path

from gitmem.adapters.clients.claude_shaped import ClaudeShapedHookCall, json_object, object_at, text_at
from gitmem.adapters.clients.codex.folders import config_folder
from gitmem.adapters.clients.instruction_files import InstructionFile, Instructions, first_bytes, read
from gitmem.adapters.clients.interface import HookCall

_NAMES = ("AGENTS.override.md", "AGENTS.md")  # a folder's first hides the others
_PROJECT_BYTES = 32 * 1024  # for all of a project's files together


class CodexInstructions(Instructions):
    def at_start(self) -> list[InstructionFile]:
        of_user = [file for name in _NAMES if (file := read(config_folder() / name)).text.strip()]
        return [*of_user[:1], *self._of_project()]

    def _of_project(self) -> list[InstructionFile]:
        folders = self.folders_from_root()
        # The settings are searched and not parsed, because `tomllib` is slow to load.
        settings = read(config_folder() / "config.toml").text
        own = "\n".join(read(folder / ".codex/config.toml").text for folder in folders)
        limits = re.findall(r"(?m)^ *project_doc_max_bytes *= *(\d[\d_]*)", f"{settings}\n{own}")
        room = min((int(limit.replace("_", "")) for limit in limits), default=_PROJECT_BYTES)
        lists = re.findall(r"(?m)^ *project_doc_fallback_filenames *= *\[([^]]*)", settings)
        names = [*_NAMES, *re.findall(r"""["']([^"'/]+)["']""", "".join(lists))]
        if "untrusted" in settings.partition(f'[projects."{folders[0]}"]')[2].partition("[")[0]:
            return []
        found = []
        for folder in folders[-1:] if "project_root_markers" in settings else folders:
            if path := next((folder / name for name in names if (folder / name).is_file()), None):
                found.append(first_bytes(file := read(path), room))
                room -= len(file.text.encode())
        return [file for file in found if file.text]

    def on_demand(self) -> list[Path]:
        return [folder / name for folder in (config_folder(), *self.folders_from_root()) for name in _NAMES]

    def on_record(self, call: HookCall) -> list[InstructionFile] | None:
        """The rollout has the files as one message of the user's."""
        assert isinstance(call, ClaudeShapedHookCall)
        record = json_object(call.last_record_with('"text":"# AGENTS.md instructions'))
        if isinstance(parts := object_at(record, "payload").get("content"), list):
            texts = [
                text_at(part, "text").partition("<INSTRUCTIONS>")[2]
                for part in parts
                if isinstance(part, dict)
            ]
            return [InstructionFile(Path(call.transcript), text) for text in texts if text]
        return [] if not record and call.last_record_with('"base_instructions":{') else None
