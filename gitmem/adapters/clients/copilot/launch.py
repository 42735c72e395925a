"""How Copilot CLI is started."""

from gitmem.adapters.clients.launching import FILE_MENTION, Launcher


class CopilotLauncher(Launcher):
    PROGRAM = "copilot"
    RESUME = ("--resume={}",)
    START = ("--interactive", "{}")
    ESCAPES = (FILE_MENTION,)
