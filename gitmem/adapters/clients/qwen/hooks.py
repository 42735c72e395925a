"""Qwen Code's side of a hook call."""

import os

from gitmem.adapters.clients.claude_shaped import (
    ClaudeShapedHookCall,
    json_object,
    object_at,
    text_at,
    text_in,
    without_blocks,
)
from gitmem.adapters.clients.interface import Moment
from gitmem.adapters.clients.typed_prompts import as_command, turn_id
from gitmem.base.fast_start import TYPE_CHECKING

if TYPE_CHECKING:
    from gitmem.adapters.clients.tool_uses import ToolUse

_FRESH_SECONDS = 2.0  # an older reply is that of an earlier turn


def typed(sent: str, shown: str) -> str:
    """Return the prompt, given what the model was `sent` and what the client showed, if it tells."""
    text = sent.partition("--- Content from referenced files ---")[0]
    for tag in ("qwen:user-prompt-submit-context", "system-reminder"):
        text = without_blocks(tag, text)
    # What is shown has a long paste only as a placeholder, but has a command as it was typed.
    return shown.strip() if shown.startswith("/") else as_command(text.strip())


def output_in(said: str) -> str:
    """Return what a command printed, out of the client's report of it."""
    return said.partition("\nOutput: ")[2].rpartition("\nError: ")[0] or said


class QwenHookCall(ClaudeShapedHookCall):
    # The client drops what a hook says at a subagent's start.
    MOMENTS = {
        event: moment for event, moment in ClaudeShapedHookCall.MOMENTS.items() if "agent" not in event
    }
    MOMENTS |= {"StopFailure": Moment.FAILURE, "PostToolUseFailure": Moment.AFTER_TOOL}
    COMPACTION_MARK = '"subtype":"chat_compression"'
    FOLDER_VARIABLE = "QWEN_PROJECT_DIR"
    SESSION_VARIABLE = "QWEN_CODE_SESSION_ID"
    HOOKS_FILE = "settings.json"

    @classmethod
    def user_folder(cls) -> str:
        return os.path.expanduser(os.environ.get("QWEN_HOME") or "~/.qwen")

    def read(self, payload: dict[str, object]) -> None:
        super().read(payload)
        if self.moment != Moment.PROMPT:
            return
        self.prompt = typed(self.prompt, text_at(payload, "submitted_prompt"))
        self.prompt_id = turn_id(self.session, text_at(payload, "timestamp"), self.prompt)
        if self.subagent or not self.prompt:  # the hook fires again after each tool's result
            self.moment = None

    def unwritten_reply(self) -> str:
        """A transcript that ends in a reply has this one, or else lags by a whole turn."""
        last = json_object(self.last_record_with('"parts":['))
        return self.reply if last.get("type") in ("user", "tool_result") else ""

    def is_turn_written(self) -> bool:
        if self.unwritten_reply():
            return True
        from gitmem.base.text import parse_time

        last = json_object(self.last_record_with('"type":"assistant"'))
        age = (parse_time(self.payload.get("timestamp")) or 0) - (parse_time(last.get("timestamp")) or 0)
        said = text_in(object_at(last, "message").get("parts")).strip()
        return age < _FRESH_SECONDS and said.endswith(
            text_at(self.payload, "last_assistant_message").strip()[-40:]
        )

    def tool_uses(self) -> "list[ToolUse]":
        from gitmem.adapters.clients.common_tools import tool_uses
        from gitmem.adapters.clients.tool_uses import FileEdit

        response, error = object_at(self.payload, "tool_response"), text_at(self.payload, "error")
        output = output_in(error or text_in(response.get("llmContent")))
        uses = tool_uses(self.tool, self.tool_input, output, bool(error))
        for use in uses:
            if isinstance(use, FileEdit) and "content" in self.tool_input:
                use.before = text_at(object_at(response, "returnDisplay"), "originalContent")
        return uses

    def text_in_context(self) -> str:
        return super().text_in_context().replace("&gt;", ">")

    def turn_messages(self) -> list[tuple[str, bool]]:
        """A prompt that a schedule or a goal wrote reaches the hook as a typed one does."""
        record = json_object(self.last_record_with('"type":"user"'))
        text = text_in(object_at(record, "message").get("parts"))
        return [(text, record.get("provenance", "real_user") == "real_user")] if text else []
