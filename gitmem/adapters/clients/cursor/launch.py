"""How Cursor is started."""

from gitmem.adapters.clients.launching import FILE_MENTION, Launcher


class CursorLauncher(Launcher):
    PROGRAM = "cursor-agent"
    RESUME = ("--resume", "{}")
    START = ("--", "{}")
    ESCAPES = (FILE_MENTION,)
