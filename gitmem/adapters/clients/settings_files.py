"""A client's settings files. They are the user's: whatever is not gitmem's stays as it is."""

import codecs
import json
import stat
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from gitmem.adapters.clients.json_text import rewritten, without_comments, without_last_commas
from gitmem.base import files
from gitmem.base.errors import GitmemError

Settings = dict[str, Any]


def needs_repair(fault: str) -> GitmemError:
    return GitmemError(f"{fault}; repair it and run this again")


def read_exactly(path: Path) -> str:
    """Return the text with its own line ends, but without a byte order mark."""
    return files.decode(path.read_bytes(), path) if path.exists() else ""


def write_back(path: Path, text: str, is_empty: bool) -> None:
    """Write through a symlink and keep the mode and byte order mark. Delete a file that is left empty."""
    if is_empty and not path.is_symlink():
        path.unlink()
        return
    path = path.resolve()
    mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else files.PRIVATE_FILE
    encoding = "utf-8-sig" if path.exists() and path.read_bytes().startswith(codecs.BOM_UTF8) else "utf-8"
    files.write_atomic(path, text.encode(encoding, "backslashreplace"), mode)


def hooks_in(group: Settings) -> list[Settings]:
    """Return a group's hooks. In a client that has no groups, it is a hook itself."""
    return list(group.get("hooks", [group]))


def commands_in(settings: Settings) -> list[tuple[str, str]]:
    """Return every hook's event and command."""
    return [
        (event, str(hook.get("command", "")))
        for event, groups in (settings.get("hooks") or {}).items()
        for group in groups
        for hook in hooks_in(group)
    ]


class JsonFile(NamedTuple):
    path: Path
    takes_comments: bool = False
    takes_last_commas: bool = False

    def read(self) -> Settings:
        text = read_exactly(self.path)
        text = without_comments(text) if self.takes_comments else text
        text = without_last_commas(text) if self.takes_last_commas else text
        try:
            settings = json.loads(text.rstrip() or "{}")
            commands_in(settings)
        except json.JSONDecodeError as error:
            raise needs_repair(f"{self.path}:{error.lineno} is not valid JSON ({error.msg})") from None
        except (AttributeError, TypeError, RecursionError):
            raise needs_repair(f"{self.path} is not an object whose hooks are lists of hook groups") from None
        return dict(settings)

    def set_at(self, keys: list[str], change: Callable[[Any], Any]) -> bool:
        """Replace the value under `keys` by `change` of it. What that leaves empty is removed."""

        def changed(node: Any, keys: list[str]) -> Any:
            if not keys:
                return change(node)
            key, members = keys[0], dict((node or {}).items())
            value = changed(members.get(key), keys[1:])
            if value == members.get(key):
                return node
            members[key] = value
            return {name: item for name, item in members.items() if name != key or item}

        settings = self.read()
        try:
            wanted = changed(settings, keys)
        except (AttributeError, TypeError):
            raise needs_repair(f"{self.path} has an odd `{keys[0]}`") from None
        if wanted == settings:
            return False
        text = read_exactly(self.path)
        text = rewritten(text if without_comments(text).strip() else "{}\n" + text, wanted)
        write_back(self.path, text, is_empty=text.strip() == "{}")
        return True
