"""The one way to ask a language model, whichever back end answers."""

import shutil
from typing import Literal

from gitmem.adapters.models import claude_code, command
from gitmem.adapters.models.answer import MODEL_SETTINGS, ModelAnswer
from gitmem.base.errors import ModelError
from gitmem.base.sanitize import sanitize
from gitmem.base.settings import MODEL_TIMEOUT, SUMMARIZE_BIN, SUMMARY_BACKEND, Settings


def backend_name(settings: Settings) -> str:
    """Return the back end in force. An API key selects nothing: its owner may not mean to spend it here."""
    if settings[SUMMARY_BACKEND] != "auto":
        return settings[SUMMARY_BACKEND]
    if settings[SUMMARIZE_BIN]:
        return "command"
    return "claude-code" if shutil.which(claude_code.PROGRAM) else "none"


def ask(settings: Settings, role: Literal["haiku", "sonnet"], instructions: str, text: str) -> ModelAnswer:
    """Return a whole answer, or raise ModelError. No setting lets a secret or private text be sent."""
    model = settings[MODEL_SETTINGS[role]] or role
    request = (model, sanitize(instructions), sanitize(text), settings[MODEL_TIMEOUT])
    match backend_name(settings):
        case "anthropic":
            from gitmem.adapters.models import anthropic_api  # the SDK is slow to load

            return anthropic_api.ask(*request)
        case "claude-code":
            return claude_code.ask(*request)
        case "command":
            return command.ask(settings[SUMMARIZE_BIN], *request)
    raise ModelError(
        f"no model is set up; set {SUMMARY_BACKEND.variable} to claude-code, anthropic or command"
    )
