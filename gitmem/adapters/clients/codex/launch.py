"""How Codex CLI is started."""

from gitmem.adapters.clients.launching import Launcher


class CodexLauncher(Launcher):
    PROGRAM = "codex"
    RESUME = ("resume", "{}")
    START = ("--", "{}")
    ESCAPES = ((r"\$(?=[a-z])", "＄"),)  # $name loads a skill, and a backslash does not stop it
    CLOSED_FOLDERS = ("archived_sessions",)
