"""The one table of settings. An `MB_*` variable beats git config `gitmem.*`, which beats the default."""

from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar

from gitmem.errors import UsageError

T = TypeVar("T")
TABLE: list["Setting[Any]"] = []


def switch(text: str) -> bool:
    if text.lower() in ("on", "1", "true", "yes", "auto"):
        return True
    if text.lower() in ("off", "0", "false", "no"):
        return False
    raise ValueError("on or off")


def whole_number(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        raise ValueError("a whole number")
    return int(text)


class Setting(Generic[T]):
    def __init__(self, name: str, variable: str, parse: Callable[[str], T], default: T, meaning: str) -> None:
        self.name, self.variable, self.parse = name, variable, parse
        self.default, self.meaning = default, meaning
        TABLE.append(self)

    @property
    def key(self) -> str:
        return f"gitmem.{self.name}"


# fmt: off
SESSION_CAPTURE = Setting("sessionCapture", "MB_SESSION_CAPTURE", switch, True,
    "Record chats. Turns made while it is off are never imported later.")
MEMORY_USE = Setting("memoryUse", "MB_MEMORY_USE", switch, True,
    "Give chats the recent sessions and the relevant past.")
REDACT_SECRETS = Setting("redactSecrets", "MB_REDACT_SECRETS", switch, True,
    "Replace keys, tokens and passwords before anything is stored.")
SESSION_CHEATSHEET = Setting("sessionCheatsheet", "MB_SESSION_CHEATSHEET", switch, True,
    "Open each chat with a short guide to the memory commands.")
RECENT_KEEP = Setting("recentKeep", "MB_RECENT_KEEP", whole_number, 5,
    "Sessions listed under Recent Sessions.")
RECENT_MAX_BYTES = Setting("recentMaxBytes", "MB_RECENT_MAX_BYTES", whole_number, 4000,
    "Size of Recent Sessions in a chat.")
RECALL_LIMIT = Setting("recallLimit", "MB_RECALL_LIMIT", whole_number, 10,
    "Rows that recall prints without -k.")
SEMANTIC = Setting("semantic", "MB_SEMANTIC", switch, True,
    "Off keeps search to keywords. This version has keyword search only.")
SEMANTIC_TOPK = Setting("semanticTopk", "MB_SEMANTIC_TOPK", whole_number, 3,
    "Most entries added to one prompt; 0 adds none.")
TRACK_SESSIONS = Setting("trackSessions", "MB_TRACK_SESSIONS", switch, False,
    "Put finished session files in bank commits.")
NO_MEMORY = Setting("noMemory", "MB_NO_MEMORY", switch, False,
    "Read nothing and write nothing. The flag --no-memory sets it for one run.")
EPHEMERAL = Setting("ephemeral", "MB_EPHEMERAL", switch, False,
    "Read, but write nothing. The flag --ephemeral sets it for one run.")
# fmt: on


def _plain(name: str) -> str:
    return name.lower().removeprefix("gitmem.").removeprefix("mb_").replace("_", "").replace("-", "")


def find(name: str) -> Setting[Any]:
    """A setting by any spelling: memoryUse, memory_use, gitmem.memoryUse or MB_MEMORY_USE."""
    for setting in TABLE:
        if _plain(name) in (_plain(setting.name), _plain(setting.variable)):
            return setting
    raise UsageError(f"there is no setting {name!r}; `git mem config list` shows them all")


def spell(value: object) -> str:
    return ("on" if value else "off") if isinstance(value, bool) else str(value)


class Settings:
    """The values in force. One that cannot be read counts as unset, and is listed in `problems`."""

    def __init__(self, environment: Mapping[str, str], config: Mapping[str, str]) -> None:
        self.config = config
        self.variables = {s.variable: environment[s.variable] for s in TABLE if environment.get(s.variable)}
        self.problems: list[str] = []
        self._chosen = {setting: self._choose(setting) for setting in TABLE}

    def _choose(self, setting: Setting[Any]) -> tuple[Any, str]:
        for origin, name, text in (
            ("environment", setting.variable, self.variables.get(setting.variable)),
            ("git config", setting.key, self.config.get(setting.key.lower())),
        ):
            if text is not None:
                try:
                    return setting.parse(text.strip()), origin
                except ValueError as expected:
                    self.problems.append(f"{name}={text!r} is ignored: it must be {expected}")
        return setting.default, "default"

    def __getitem__(self, setting: Setting[T]) -> T:
        value: T = self._chosen[setting][0]
        return value

    def origin(self, setting: Setting[Any]) -> str:
        return self._chosen[setting][1]

    @property
    def may_write(self) -> bool:
        return not (self[NO_MEMORY] or self[EPHEMERAL])

    @property
    def captures(self) -> bool:
        return self.may_write and self[SESSION_CAPTURE]

    @property
    def injects(self) -> bool:
        return self[MEMORY_USE] and not self[NO_MEMORY]
