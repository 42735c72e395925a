"""How Gemini CLI is started."""

from gitmem.adapters.clients.launching import Launcher


class GeminiLauncher(Launcher):
    PROGRAM = "gemini"
    RESUME = ("--resume", "{}")
    START = ("--prompt-interactive", "{}")
    ESCAPES = ((r"(?<!\\)@(?=\S)", r"\\@"),)  # @ attaches a file, even inside a word
