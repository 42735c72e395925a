"""Gemini CLI's side of a hook call."""

from gitmem.adapters.clients.claude_shaped import (
    ClaudeShapedHookCall,
    number_at,
    object_at,
    text_at,
    without_blocks,
)
from gitmem.adapters.clients.interface import Moment
from gitmem.adapters.clients.typed_prompts import as_command, turn_id
from gitmem.base.fast_start import TYPE_CHECKING

if TYPE_CHECKING:
    from gitmem.adapters.clients.tool_uses import ToolUse


def typed(prompt: str) -> str:
    """Return the prompt without what hooks, commands and `@file` add to it."""
    text = prompt.partition("--- Content from referenced files ---")[0]
    return as_command(without_blocks("hook_context", text).strip())


class GeminiHookCall(ClaudeShapedHookCall):
    MOMENTS = {
        "SessionStart": Moment.START,
        "BeforeAgent": Moment.PROMPT,
        "AfterAgent": Moment.STOP,
        "SessionEnd": Moment.END,
        "BeforeTool": Moment.BEFORE_TOOL,
        "AfterTool": Moment.AFTER_TOOL,
    }
    COMPACTION_MARK = "<state_snapshot>"
    FOLDER_VARIABLE = "GEMINI_PROJECT_DIR"

    def read(self, payload: dict[str, object]) -> None:
        super().read(payload)
        # `prompt_response` joins all of a turn's narration, and the transcript has the reply by then.
        self.prompt = "" if "prompt_response" in payload else typed(self.prompt)
        if self.prompt:
            self.prompt_id = turn_id(self.session, text_at(payload, "timestamp"), self.prompt)

    def tool_uses(self) -> "list[ToolUse]":
        from gitmem.adapters.clients.tool_uses import CommandRun, FileEdit, FileRead, after_success

        given, response = self.tool_input, object_at(self.payload, "tool_response")
        said, shown = text_at(response, "llmContent"), object_at(response, "returnDisplay")
        path = text_at(given, "file_path") or text_at(given, "absolute_path")
        if response.get("error"):
            return []  # the client drops a hook's context then
        if command := text_at(given, "command"):
            output, has_code, code = said.partition("Output: ")[2].rpartition("\nExit Code: ")
            if has_code and code[:1] != "0":
                return [CommandRun(command, output)]
            return after_success(command, text_at(response, "returnDisplay"))
        if path and self.tool == "read_file":
            return [FileRead(path, said or None, number_at(given, "start_line") or 1)]
        before = text_at(given, "old_string") or text_at(shown, "originalContent")
        return (
            [FileEdit(path, before, text_at(given, "new_string") or text_at(given, "content"))]
            if path
            else []
        )

    def refusal(self, reason: str) -> dict[str, object]:
        return {"decision": "deny", "reason": reason}

    def last_compaction(self) -> str:
        """A compaction is named after its summary, which the client writes down as a message of the user."""
        record = self.last_record_with(self.COMPACTION_MARK)
        before, _, summary = record.rpartition(self.COMPACTION_MARK)
        # A tool's output may hold the tag too, but is no part called "text".
        opening = before.rpartition('"text":')[2].lstrip()
        if not summary or not (opening == '"' or opening.startswith(('"<scratchpad>', '"```'))):
            return ""
        from gitmem.base.text import checksum

        return checksum(summary.partition("</state_snapshot>")[0])

    def text_in_context(self) -> str:
        return super().text_in_context().replace("&gt;", ">")
