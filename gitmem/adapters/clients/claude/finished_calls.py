"""What a tool call did, as Claude Code tells the hook after it."""

from gitmem.adapters.clients.claude_shaped import number_at, object_at, objects_in, text_at
from gitmem.adapters.clients.tool_uses import CommandRun, FileEdit, FileRead, ToolUse, after_success


def _edit(path: str, given: dict[str, object], response: dict[str, object]) -> FileEdit:
    if hunks := objects_in(response.get("structuredPatch")):
        patch = [
            str(line) for hunk in hunks if isinstance(lines := hunk.get("lines"), list) for line in lines
        ]
        return FileEdit.of_patch(path, patch)
    if "content" in given:
        return FileEdit(path, text_at(response, "originalFile"), text_at(given, "content"))
    edits = objects_in(given.get("edits")) or [given]
    return FileEdit(
        path, *("\n".join(text_at(edit, key) for edit in edits) for key in ("old_string", "new_string"))
    )


def tool_uses(tool: str, given: dict[str, object], payload: dict[str, object]) -> list[ToolUse]:
    response, path, command = (
        object_at(payload, "tool_response"),
        text_at(given, "file_path"),
        text_at(given, "command"),
    )
    if "error" in payload:
        first_line, _, output = text_at(payload, "error").partition("\n")
        return [CommandRun(command, output)] if command and first_line.startswith("Exit code") else []
    if command:
        return after_success(command, text_at(response, "stdout"))
    if path and tool == "Read":
        text = text_at(object_at(response, "file"), "content") or None
        return [FileRead(path, text, number_at(given, "offset") or 1, number_at(given, "limit") or None)]
    return [_edit(path, given, response)] if path else []
