"""How Claude Code is started."""

from gitmem.adapters.clients.launching import FILE_MENTION, Launcher


class ClaudeLauncher(Launcher):
    PROGRAM = "claude"
    RESUME = ("--resume", "{}")
    START = ("--", "{}")
    ESCAPES = (FILE_MENTION,)
