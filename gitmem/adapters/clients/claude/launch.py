"""How Claude Code is started."""

from gitmem.adapters.clients.launching import Launcher


class ClaudeLauncher(Launcher):
    PROGRAM = "claude"
    RESUME = ("--resume", "{}")
    START = ("--", "{}")
    ESCAPES = ((r"(?<![\w\\/`'\"])@(?=\S)", r"\\@"),)  # a word that starts with @ attaches a file
