"""The one way to ask a language model, whichever back end answers."""

import shutil
from typing import Literal

from gitmem.adapters.models import claude_code, command
from gitmem.adapters.models.answer import Answer
from gitmem.base.errors import ModelError
from gitmem.base.sanitize import sanitize
from gitmem.base.settings import (
    HAIKU_MODEL,
    MODEL_TIMEOUT,
    SONNET_MODEL,
    SUMMARIZE_BIN,
    SUMMARY_BACKEND,
    Settings,
)

__all__ = ["Answer", "ask", "backend_name"]

_MODELS = {"haiku": HAIKU_MODEL, "sonnet": SONNET_MODEL}


def backend_name(settings: Settings) -> str:
    """The back end in force. An API key selects nothing: its owner may not mean to spend it here."""
    if settings[SUMMARY_BACKEND] != "auto":
        return settings[SUMMARY_BACKEND]
    if settings[SUMMARIZE_BIN]:
        return "command"
    return "claude-code" if shutil.which(claude_code.PROGRAM) else "none"


def ask(settings: Settings, role: Literal["haiku", "sonnet"], instructions: str, text: str) -> Answer:
    """A whole answer, or a ModelError. Secrets and private text are never sent, whatever the settings."""
    model = settings[_MODELS[role]] or role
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
