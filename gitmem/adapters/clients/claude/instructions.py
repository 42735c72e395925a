"""The instruction files of Claude Code: CLAUDE.md and its kin, AGENTS.md, rules, and auto memory."""

import json
import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from gitmem.adapters.clients.claude.folders import config_folder, project_path, slug
from gitmem.adapters.clients.claude_shaped import ClaudeShapedHookCall, json_object, object_at, text_at
from gitmem.adapters.clients.instruction_files import (
    InstructionFile,
    Instructions,
    first_bytes,
    is_inside,
    read,
    with_imports,
)
from gitmem.adapters.clients.interface import HookCall
from gitmem.base.files import markdown_stamps

_MANAGED = (Path("/etc/claude-code"), Path("/Library/Application Support/ClaudeCode"))
_SHARED, _LOCAL = ("CLAUDE.md", ".claude/CLAUDE.md"), "CLAUDE.local.md"
_HOPS = 4
_MEMORY_LINES, _MEMORY_BYTES = 200, 25_000
_READS_AGENTS_MD = (2, 1, 277)  # the first version that does
_RECORDS_FILES = (2, 1, 358)  # a version that is known to list the files in its transcript


def _is_set(variable: str) -> bool:
    return os.environ.get(variable, "").lower() not in ("", "0", "false", "no", "off")


def _markdown_in(folder: Path) -> list[Path]:
    return [folder / name for name in markdown_stamps(folder)] if os.access(folder, os.R_OK) else []


def _header(file: InstructionFile) -> str:
    return file.text[3:].partition("\n---")[0] if file.text.startswith("---") else ""


class ClaudeInstructions(Instructions):
    @cached_property
    def _settings(self) -> list[dict[str, object]]:
        """The settings files, the weakest first."""
        local = self.folder / ".claude"
        paths = [config_folder() / "settings.json", local / "settings.json", local / "settings.local.json"]
        paths += [folder / "managed-settings.json" for folder in _MANAGED]
        return [json_object(read(path).text) for path in paths]

    def _setting(self, name: str) -> object:
        return next((each[name] for each in reversed(self._settings) if name in each), None)

    def _is_excluded(self, path: Path) -> bool:
        from fnmatch import fnmatchcase

        lists = [found for each in self._settings if isinstance(found := each.get("claudeMdExcludes"), list)]
        patterns = [str(pattern).replace("**/", "*") for patterns in lists for pattern in patterns]
        # fnmatch knows no {a,b}, so such a pattern may mean any file.
        return any("{" in pattern or fnmatchcase(str(path), pattern) for pattern in patterns)

    @cached_property
    def _project(self) -> Path:
        return project_path(self.folders_from_root()[0])

    @property
    def _auto_memory(self) -> Path:
        if isinstance(chosen := self._setting("autoMemoryDirectory"), str):
            return Path(os.path.expanduser(chosen))
        return config_folder() / "projects" / slug(self._project) / "memory"

    def _follow_users(self, folder: Path, name: str) -> Path:
        return folder / os.path.expanduser(name.replace("\\ ", " ").partition("#")[0].rstrip("."))

    def _follow_projects(self, folder: Path, name: str) -> Path | None:
        """A project's import from outside the chat's folder waits for the user's approval."""
        return path if is_inside(path := self._follow_users(folder, name), self.folder) else None

    def _files_in(self, paths: list[Path], rules: Path, of_user: bool) -> Iterator[InstructionFile]:
        # A rule that names `paths` is read only once the agent touches one of them.
        general = [file for file in map(read, _markdown_in(rules)) if "paths:" not in _header(file)]
        for file in (*map(read, paths), *general):
            if file.text and not self._is_excluded(file.path):
                found = with_imports(file, _HOPS, self._follow_users if of_user else self._follow_projects)
                yield from (each for each in found if not self._is_excluded(each.path))

    def _written_by_people(self) -> Iterator[InstructionFile]:
        for folder in _MANAGED:
            yield read(folder / "CLAUDE.md")
        if '"managed-only"' in json.dumps(self._settings):
            return
        yield from self._files_in([config_folder() / "CLAUDE.md"], config_folder() / "rules", of_user=True)
        root = self.folders_from_root()[0]
        for folder in (self.folder, *self.folder.parents):
            # A worktree inside its clone has its own checkout of the shared files.
            if folder == self._project != root:
                yield from self._files_in([folder / _LOCAL], Path(os.devnull), of_user=False)
            else:
                paths = [folder / name for name in (*_SHARED, _LOCAL)]
                yield from self._files_in(paths, folder / ".claude/rules", of_user=False)

    def _agents_files(self) -> list[InstructionFile]:
        """Return the AGENTS.md files, which by default stand in only where a project has no CLAUDE.md."""
        folders, settings = (self.folder, *self.folder.parents), json.dumps(self._settings)
        own = {folder / name for folder in folders for name in (*_SHARED, _LOCAL)}
        has_own = any(map(os.path.exists, own - {config_folder() / "CLAUDE.md"}))
        if '"claude-md-and-agents-md"' not in settings and (
            has_own or '"claude-md"' in settings or '"managed-only"' in settings
        ):
            return []
        found = [read(folder / name) for folder in folders for name in ("AGENTS.md", ".claude/AGENTS.md")]
        return [file for file in found if file.text and not self._is_excluded(file.path)]

    def at_start(self, with_agents_md: bool = True) -> list[InstructionFile]:
        if any(_is_set(f"CLAUDE_CODE_{name}") for name in ("DISABLE_CLAUDE_MDS", "SIMPLE", "SAFE_MODE")):
            return []
        found = [*self._written_by_people(), *(self._agents_files() if with_agents_md else ())]
        if not _is_set("CLAUDE_CODE_DISABLE_AUTO_MEMORY") and self._setting("autoMemoryEnabled") is not False:
            path, text = read(self._auto_memory / "MEMORY.md")
            start = "\n".join(text.split("\n")[:_MEMORY_LINES])
            found.append(first_bytes(InstructionFile(path, start), _MEMORY_BYTES))
        return [file for file in found if file.text]

    def on_demand(self) -> list[Path]:
        rules = [folder / ".claude/rules" for folder in self.folders_from_root()]
        folders = (self._auto_memory, config_folder() / "rules", *rules)
        return [path for folder in folders for path in _markdown_in(folder)]

    def on_record(self, call: HookCall) -> list[InstructionFile] | None:
        assert isinstance(call, ClaudeShapedHookCall)
        record = json_object(call.last_record_with('"attachment":{"type":"instructions"'))
        if isinstance(listed := object_at(record, "attachment").get("files"), list):
            files = [each for each in listed if isinstance(each, dict)]
            return [InstructionFile(Path(text_at(each, "path")), text_at(each, "content")) for each in files]
        answer = json_object(call.last_record_with('"type":"assistant"'))
        version = tuple(int(part) for part in text_at(answer, "version").split(".") if part.isdecimal())
        if version >= _RECORDS_FILES:
            return []
        return self.at_start(with_agents_md=False) if version and version < _READS_AGENTS_MD else None

    def reach_subagent(self, call: HookCall) -> bool:
        """Explore and Plan go without, and so may any other kind whose definition is not at hand."""
        if call.subagent_kind == "general-purpose":
            return True
        folders = [*(folder / ".claude" for folder in reversed(self.folders_from_root())), config_folder()]
        for header in (_header(read(path)) for each in folders for path in _markdown_in(each / "agents")):
            if f"name: {call.subagent_kind}" in map(str.strip, header.split("\n")):
                return "omitClaudeMd" not in header
        return False
