"""The user's running client programs, read from /proc or, on macOS, from `ps`."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from gitmem.adapters.clients.interface import Hosting


class Process(NamedTuple):
    id: int
    arguments: list[str]  # without the program's own name
    variables: dict[str, str]
    folder: str


def _variables(assignments: list[str]) -> dict[str, str]:
    return {name: value for name, _, value in (each.partition("=") for each in assignments)}


def _is_named(program: str, names: tuple[str, ...]) -> bool:
    return os.path.basename(program).startswith(names)


class ProcFolder:
    def _read(self, process: int, name: str) -> str:
        with open(f"/proc/{process}/{name}", "rb", buffering=0) as stream:
            return os.fsdecode(stream.read())

    def ids(self) -> list[int]:
        return [int(name) for name in os.listdir("/proc") if name.isdigit()]

    def parent(self, process: int) -> int:
        try:
            return int(self._read(process, "stat").rpartition(")")[2].split()[1])
        except OSError:
            return 0

    def if_named(self, process: int, names: tuple[str, ...]) -> Process | None:
        with suppress(OSError):  # it has ended, or is another user's
            program, *arguments = self._read(process, "cmdline").rstrip("\0").split("\0")
            if _is_named(program, names):
                variables = _variables(self._read(process, "environ").split("\0"))
                return Process(process, arguments, variables, os.readlink(f"/proc/{process}/cwd"))
        return None


def _ps(*arguments: str) -> str:
    import subprocess

    return os.fsdecode(subprocess.run(["ps", *arguments], capture_output=True).stdout)


class PsListing:
    """`ps` parts arguments and variables with blanks, so a value that holds one is cut short."""

    def __init__(self) -> None:
        rows = (line.split() for line in _ps("xww", "-o", "pid=,ppid=,command=").split("\n"))
        self._rows = {int(row[0]): row[1:] for row in rows if row[2:] and f"{row[0]}{row[1]}".isdecimal()}

    def ids(self) -> list[int]:
        return list(self._rows)

    def parent(self, process: int) -> int:
        return int(self._rows[process][0]) if process in self._rows else 0

    def if_named(self, process: int, names: tuple[str, ...]) -> Process | None:
        _, program, *arguments = self._rows.get(process, ["", ""])
        if not _is_named(program, names):
            return None
        with_variables = _ps("eww", "-o", "command=", "-p", str(process)).split()
        variables = _variables(with_variables[1 + len(arguments) :])
        return Process(process, arguments, variables, os.path.realpath(variables.get("PWD", "/")))


class Programs:
    """The processes of one client, whose program's name starts with one of `names`. No other is read."""

    def __init__(self, *names: str) -> None:
        self.names = names
        self._table = ProcFolder() if os.path.exists("/proc/self/stat") else PsListing()

    def all(self) -> Iterator[Process]:
        return filter(None, (self._table.if_named(process, self.names) for process in self._table.ids()))

    def above(self, process: int) -> Process | None:
        """Return the nearest of them among a process's ancestors."""
        while process := self._table.parent(process):
            if found := self._table.if_named(process, self.names):
                return found
        return None


def hosted_by(server: Process, terminals: list[Process], roaming: list[Process], folder: str) -> Hosting:
    """Describe a chat in `folder` that a server runs for a terminal. `roaming` ones may show any folder."""
    here = [each for each in terminals if each.folder == os.path.realpath(folder)]
    found = Hosting({each.id: each.variables for each in (here + roaming if here else terminals)})
    found.needs_terminal, found.server_variables = True, server.variables
    return found
