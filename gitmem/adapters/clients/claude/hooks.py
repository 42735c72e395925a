"""Claude Code's side of a hook call."""

from gitmem.adapters.clients.claude_shaped import ClaudeShapedHookCall, text_at
from gitmem.adapters.clients.interface import Moment

WAKEUP = "<task-notification>"  # starts a prompt that the client wrote, when a background task ended


class ClaudeHookCall(ClaudeShapedHookCall):
    MOMENTS = {
        "SessionStart": Moment.START,
        "UserPromptSubmit": Moment.PROMPT,
        "Stop": Moment.STOP,
        "StopFailure": Moment.FAILURE,
        "SessionEnd": Moment.END,
        "PreToolUse": Moment.BEFORE_TOOL,
    }
    FOLDER_VARIABLE = "CLAUDE_PROJECT_DIR"
    SESSION_VARIABLE = "CLAUDE_CODE_SESSION_ID"

    def read(self, payload: dict[str, object]) -> None:
        super().read(payload)
        self.prompt_id = text_at(payload, "prompt_id")
        if self.prompt.lstrip().startswith(WAKEUP):
            self.prompt = ""

    def still_in_context(self, transcript_tail: str) -> str:
        return transcript_tail.rpartition('"compact_boundary"')[2]
