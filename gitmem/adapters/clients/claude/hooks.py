"""Claude Code's side of a hook call."""

from gitmem.adapters.clients.claude_shaped import ClaudeShapedHookCall, text_at
from gitmem.adapters.clients.interface import Moment

WAKEUP = "<task-notification>"  # starts a prompt that the client wrote, when a background task ended


class ClaudeHookCall(ClaudeShapedHookCall):
    MOMENTS = ClaudeShapedHookCall.MOMENTS | {"StopFailure": Moment.FAILURE}
    COMPACTION_MARK = '"compact_boundary"'
    FOLDER_VARIABLE = "CLAUDE_PROJECT_DIR"
    SESSION_VARIABLE = "CLAUDE_CODE_SESSION_ID"

    def read(self, payload: dict[str, object]) -> None:
        super().read(payload)
        self.prompt_id = text_at(payload, "prompt_id")
        if self.prompt.lstrip().startswith(WAKEUP):
            self.prompt = ""
