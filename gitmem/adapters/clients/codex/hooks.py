"""Codex CLI's side of a hook call."""

from gitmem.adapters.clients.claude_shaped import ClaudeShapedHookCall, text_at


def typed(prompt: str) -> str:
    """Return the prompt with gitmem's `$skill` spelled `/skill`, as it is in the other clients."""
    is_ours = prompt.split(maxsplit=1)[:1] in (["$mb"], ["$remember"], ["$forget"])
    return prompt.lstrip().replace("$", "/", 1) if is_ours else prompt


class CodexHookCall(ClaudeShapedHookCall):
    COMPACTION_MARK = '"type":"compacted"'
    SESSION_VARIABLE = "CODEX_THREAD_ID"

    def read(self, payload: dict[str, object]) -> None:
        super().read(payload)
        self.prompt_id = text_at(payload, "turn_id")
        self.prompt = "" if text_at(payload, "agent_id") else typed(self.prompt)  # a model prompts a subagent
