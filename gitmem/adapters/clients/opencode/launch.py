"""How OpenCode is started."""

from gitmem.adapters.clients.launching import FILE_MENTION, Launcher


class OpencodeLauncher(Launcher):
    PROGRAM = "opencode"
    RESUME = ("--session", "{}")
    START = ("--prompt", "{}")
    ESCAPES = (FILE_MENTION,)
