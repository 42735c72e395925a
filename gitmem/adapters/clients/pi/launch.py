"""How pi is started."""

from gitmem.adapters.clients.launching import Launcher


class PiLauncher(Launcher):
    PROGRAM = "pi"
    RESUME = ("--session", "{}")
    START = ("--", "{}")
