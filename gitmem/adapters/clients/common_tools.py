"""The tools that read a file, edit one or run a command, under the names that clients give them.

Most clients' tools differ only in their spelling, so they share this table. Hooks load it.
"""

from gitmem.adapters.clients.claude_shaped import number_at, objects_in, text_at
from gitmem.adapters.clients.tool_uses import CommandRun, FileEdit, FileRead, ToolUse, after_success

# The tools' names, in lower case.
_SHELLS = ("bash", "shell", "powershell", "run_shell_command")
_READERS = ("read", "view", "read_file", "readfile")
_EDITORS = ("edit", "multiedit", "strreplace", "replace", "write", "create", "write_file")
_PATCHERS = ("apply_patch", "applypatch", "patch")
# Their arguments' names.
_PATH = ("file_path", "filePath", "path")
_OLD = ("old_string", "oldString", "old_str", "oldText")
_NEW = ("new_string", "newString", "new_str", "newText", "content", "contents", "file_text")
_WORKDIR = ("workdir", "working_directory", "directory")
_PATCH = ("patchText", "patch", "input")

Arguments = dict[str, object]


def as_arguments(given: object) -> Arguments:
    """A tool that takes a patch may get it as a bare string."""
    return given if isinstance(given, dict) else {"input": given} if isinstance(given, str) else {}


def _first(given: Arguments, names: tuple[str, ...]) -> str:
    return next(filter(None, (text_at(given, name) for name in names)), "")


def command_of(tool: str, given: Arguments) -> str:
    return text_at(given, "command") if tool.lower() in _SHELLS else ""


def workdir_of(given: Arguments) -> str:
    """Return the folder that a command is to run in, if its call names one."""
    return _first(given, _WORKDIR)


def path_of(tool: str, given: Arguments) -> str:
    return _first(given, _PATH) if tool.lower() in _READERS + _EDITORS else ""


def edits_of(tool: str, given: Arguments) -> list[FileEdit]:
    """Return the edits that a call asks for. One that writes a whole file does not tell what was there."""
    if tool.lower() in _PATCHERS:
        from gitmem.adapters.clients.codex.patches import files_in_patch

        return [FileEdit.of_patch(*each) for each in files_in_patch(_first(given, _PATCH))]
    if not (tool.lower() in _EDITORS and (path := _first(given, _PATH))):
        return []
    edits = objects_in(given.get("edits")) or [given]
    before, after = (
        "\n".join(filter(None, (_first(each, names) for each in edits))) for names in (_OLD, _NEW)
    )
    return [FileEdit(path, before, after)]


def tool_uses(tool: str, given: Arguments, output: str, failed: bool) -> list[ToolUse]:
    if command := command_of(tool, given):
        return [CommandRun(command, output)] if failed else after_success(command, output)
    if failed:
        return []
    if tool.lower() in _READERS and (path := path_of(tool, given)):
        first, count = number_at(given, "offset") or 1, number_at(given, "limit") or None
        match given.get("view_range"):
            case [int(first), int(last)]:
                count = last - first + 1 if last >= first else None
        return [FileRead(path, None, max(first, 1), count)]
    return [*edits_of(tool, given)]
