"""How a client is started: on one of its own chats, or with a first prompt. Each client fills in the data."""

import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from gitmem.adapters.clients.events import Origin
from gitmem.adapters.clients.table import class_of, reader_of

FILE_MENTION = (r"(?<![\w\\/`'\"])@(?=\S)", r"\\@")  # a word that starts with @ attaches a file


class Launcher:
    PROGRAM: str  # its name on PATH
    # The arguments that reopen a chat, with `{}` for its id. A client that has none always gets a brief.
    RESUME: tuple[str, ...] = ()
    START: tuple[str, ...]  # those that open an interactive chat, with `{}` for its first prompt
    # What the client would act on in a prompt, such as @FILE: a pattern, and the replacement that disarms it.
    ESCAPES: tuple[tuple[str, str], ...] = ()
    CLOSED_FOLDERS: tuple[str, ...] = ()  # the names of its folders of chats that it does not reopen

    def __init__(self, client: str) -> None:
        self.client = client

    def program(self) -> str:
        """Return the program's absolute path, or "" if it is not installed."""
        found = shutil.which(self.PROGRAM)
        return str(Path(found).absolute()) if found else ""

    def escaped(self, prompt: str) -> str:
        for pattern, replacement in self.ESCAPES:
            prompt = re.sub(pattern, replacement, prompt)
        return prompt

    def resume_command(self, chat: str) -> list[str]:
        return [self.program(), *(word.format(chat) for word in self.RESUME)]

    def start_command(self, prompt: str) -> list[str]:
        return [self.program(), *(word.format(self.escaped(prompt)) for word in self.START)]

    def chats_to_reopen(self, chat: str, roots: list[Path], known: Iterable[Path]) -> Iterator[Origin]:
        """Yield the chats in those of the client's own files that may hold `chat`.

        `known` are the files that it was read from. The client may have renamed or compressed them since,
        so a file with the start of the id in its name is read too.
        """
        reader = reader_of(self.client)
        folders = reader.folders(roots) if self.RESUME else []
        folders = [folder.resolve() for folder in folders if folder.name not in self.CLOSED_FOLDERS]
        own = [path for path in known if any(map(path.resolve().is_relative_to, folders))]
        for paths in (own, *(folder.rglob(f"*{chat[:8]}*") for folder in folders)):
            for path in paths:
                if path.name.lower().endswith(reader.SUFFIXES) and path.is_file():
                    with suppress(OSError):
                        yield from reader(path).chats(roots)


def launcher_of(client: str) -> Launcher:
    launcher: type[Launcher] = class_of(client, "launch", "Launcher")
    return launcher(client)
