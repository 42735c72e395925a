"""How Qwen Code is started."""

from gitmem.adapters.clients.gemini.launch import GeminiLauncher
from gitmem.adapters.clients.launching import Launcher


class QwenLauncher(Launcher):
    PROGRAM = "qwen"
    RESUME = ("--resume", "{}")
    START = ("--prompt-interactive", "{}")
    ESCAPES = GeminiLauncher.ESCAPES  # it began as a copy of that client
