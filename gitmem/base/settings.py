"""The one table of settings. An `MB_*` variable beats git config `gitmem.*`, which beats the default."""

from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar

from gitmem.base.errors import GitmemError, UsageError
from gitmem.base.fast_start import OFF

T = TypeVar("T")
TABLE: list["Setting[Any]"] = []


def switch(text: str) -> bool:
    if text.lower() in ("on", "1", "true", "yes", "auto"):
        return True
    if text.lower() in OFF:
        return False
    raise ValueError("on or off")


def is_off(text: str) -> bool:
    return text.strip().lower() in OFF


def whole_number(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        raise ValueError("a whole number")
    return int(text)


def one_of(*choices: str) -> Callable[[str], str]:
    """Return a parser that accepts these choices. Every spelling of off selects the last one."""

    def parse(text: str) -> str:
        if text.lower() in OFF:
            return choices[-1]
        if text.lower() not in choices:
            raise ValueError(f"one of {', '.join(choices)}")
        return text.lower()

    return parse


def api_url(text: str) -> str:
    """Return the base URL of a chat API in one spelling. It may have no part that could hold a key."""
    if not text or is_off(text):
        return ""
    scheme, _, rest = text.partition("://")
    is_plain = text.isascii() and text.isprintable() and not set(text) & set("@?# ")
    if scheme not in ("http", "https") or not rest.partition("/")[0] or not is_plain:
        raise ValueError("an http or https URL with no password or query, such as http://localhost:11434/v1")
    base = text.rstrip("/") if "/" in rest.rstrip("/") else text.rstrip("/") + "/v1"
    return base.removesuffix("/chat/completions")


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
    "Give chats curated memory, the recent sessions and the relevant past, and allow the read-only tools.")
MEMORY_GENERATE = Setting("memoryGenerate", "MB_MEMORY_GENERATE", switch, True,
    "Learn preferences, conventions and decisions from what you say. remember works without it.")
REDACT_SECRETS = Setting("redactSecrets", "MB_REDACT_SECRETS", switch, True,
    "Replace keys, tokens and passwords before anything is stored.")
SESSION_CHEATSHEET = Setting("sessionCheatsheet", "MB_SESSION_CHEATSHEET", switch, True,
    "Open each chat with a short guide to the memory commands.")
READ_NOTES = Setting("readNotes", "MB_READ_NOTES", switch, True,
    "When the agent reads a file, tell it of reverted work, unmerged work or a reason behind those lines.")
EDIT_NOTES = Setting("editNotes", "MB_EDIT_NOTES", switch, True,
    "When an edit removes an earlier chat's lines, or brings back reverted ones, tell the agent.")
PITFALLS = Setting("pitfalls", "MB_PITFALLS", switch, True,
    "Tell a chat of commands that keep failing here, and how an earlier chat got past an error.")
SUBAGENT_MEMORY = Setting("subagentMemory", "MB_SUBAGENT_MEMORY", switch, True,
    "Give subagents the curated facts, the pitfalls and the notes at their tool calls.")
SHARE_FACTS = Setting("shareFacts", "MB_SHARE_FACTS", switch, True,
    "Share the project's facts with its other clones on this machine. Run `init` after a change.")
RECENT_KEEP = Setting("recentKeep", "MB_RECENT_KEEP", whole_number, 5,
    "Sessions listed under Recent Sessions.")
RECENT_MAX_BYTES = Setting("recentMaxBytes", "MB_RECENT_MAX_BYTES", whole_number, 4000,
    "Size of Recent Sessions in a chat, in bytes. A value over 4500 counts as 4500, because clients cut "
    "what a hook adds.")
RECALL_LIMIT = Setting("recallLimit", "MB_RECALL_LIMIT", whole_number, 10,
    "Rows that recall prints without -k.")
SEMANTIC = Setting("semantic", "MB_SEMANTIC", switch, True,
    "Search by meaning too, once reindex has run. Off keeps to keywords.")
SEMANTIC_MODEL = Setting("semanticModel", "MB_SEMANTIC_MODEL", str, "",
    "The embedding model: a hub name or a folder. Unset, the one that reindex last used, "
    "and at first Xenova/all-MiniLM-L6-v2.")
SEMANTIC_TOPK = Setting("semanticTopk", "MB_SEMANTIC_TOPK", whole_number, 3,
    "The most sessions and notes to add to one prompt; 0 adds none.")
SUMMARY_BACKEND = Setting("summaryBackend", "MB_SUMMARY_BACKEND",
    one_of("auto", "claude-code", "codex", "anthropic", "openai", "command", "none"), "auto",
    "Who answers model calls: claude-code, codex, anthropic, openai, command or none. auto is command or "
    "openai if one is set up, else claude-code if it is installed, else codex if it is logged in with "
    "ChatGPT, else none.")
SUMMARIZE_BIN = Setting("summarizeBin", "MB_SUMMARIZE_BIN", str, "",
    "The command back end: a program, with any arguments, that reads the prompt on stdin.")
OPENAI_URL = Setting("openaiUrl", "MB_OPENAI_URL", api_url, "",
    "The openai back end: the base URL of an OpenAI-compatible API. Only git config sets it; "
    "the variable is refused.")
OPENAI_MODEL = Setting("openaiModel", "MB_OPENAI_MODEL", str, "",
    "The openai back end's model, for every job. Only git config sets it; the variable is refused.")
HAIKU_MODEL = Setting("haikuModel", "MB_HAIKU_MODEL", str, "haiku",
    "The model for summaries and recaps.")
SONNET_MODEL = Setting("sonnetModel", "MB_SONNET_MODEL", str, "sonnet",
    "The model for auto-notes and conflicts --judge.")
MODEL_TIMEOUT = Setting("modelTimeout", "MB_MODEL_TIMEOUT", whole_number, 120,
    "Seconds that one model call may take.")
SUMMARY_MAX_CHARS = Setting("summaryMaxChars", "MB_SUMMARY_MAX_CHARS", whole_number, 60000,
    "The most characters of a session's log to send in one call. The middle turns are left out first.")
CATCHUP_MAX = Setting("catchupMax", "MB_CATCHUP_MAX", whole_number, 2,
    "How many sessions that went idle without ending are summarised each time a chat starts.")
SESSION_JUDGE = Setting("sessionJudge", "MB_SESSION_JUDGE", switch, True,
    "Draw auto-notes from a session that edited files or was long.")
JUDGE_MIN_TURNS = Setting("judgeMinTurns", "MB_JUDGE_MIN_TURNS", whole_number, 4,
    "Turns that make a session without edits long enough for auto-notes.")
AUTO_CAPTURE = Setting("autoCapture", "MB_AUTO_CAPTURE", one_of("defer", "auto", "strict", "off"), "defer",
    "When a session's progress stub reaches the bank: defer (with a later command), auto (at its end), "
    "strict (never, with a hint) or off.")
CONSOLIDATE_DAYS = Setting("consolidateDays", "MB_CONSOLIDATE_DAYS", whole_number, 30,
    "Age in days from which consolidate takes a session.")
CONFLICTS_MAX_CANDIDATES = Setting("conflictsMaxCandidates", "MB_CONFLICTS_MAX_CANDIDATES", whole_number, 10,
    "Pairs that conflicts --judge asks the model about.")
SHOW_PRIVATE = Setting("showPrivate", "MB_SHOW_PRIVATE", switch, False,
    "Allow search --show-private.")
TRACK_SESSIONS = Setting("trackSessions", "MB_TRACK_SESSIONS", switch, False,
    "Put finished session files in bank commits, and let the bank's other files quote prompts and replies.")
DRIFT_WARN_COMMITS = Setting("driftWarnCommits", "MB_DRIFT_WARN_COMMITS", whole_number, 5,
    "The bank counts as stale once this many commits have been made since it last changed.")
DRIFT_WARN_DIRTY_LINES = Setting("driftWarnDirtyLines", "MB_DRIFT_WARN_DIRTY_LINES", whole_number, 50,
    "The bank counts as stale once it has this many uncommitted lines.")
NUDGES = Setting("nudges", "MB_NUDGES", switch, True,
    "Say when the bank is stale: now and then at a commit or after a turn, and to each new chat.")
FRESHNESS_BANNER = Setting("freshnessBanner", "MB_FRESHNESS_BANNER", switch, True,
    "Tell a new chat when the bank is stale, unless nudges is off.")
AUTO_COMMIT = Setting("autoCommit", "MB_AUTO_COMMIT", switch, False,
    "Commit the bank after done and consolidate --apply.")
NOTES = Setting("notes", "MB_NOTES", switch, False,
    "Mirror summaries to refs/notes/gitmem, on the commits that their sessions produced.")
INJECT_TEAM = Setting("injectTeam", "MB_INJECT_TEAM", switch, False,
    "Give chats your teammates' sessions too. Their text then reaches your agent unasked.")
ALL_REPOS = Setting("allRepos", "MB_ALL_REPOS", switch, True,
    "Let recall --all-repos, show and the agent's tools read this clone's sessions from elsewhere.")
AUTO_SYNC = Setting("autoSync", "MB_AUTO_SYNC", switch, False,
    "Sync in the background after each chat, with the remotes that you have approved in sync.")
SERVER = Setting("server", "MB_SERVER", switch, True,
    "Keep a server running while you chat, which makes hooks faster and lets prompts match by meaning.")
NO_MEMORY = Setting("noMemory", "MB_NO_MEMORY", switch, False,
    "Read nothing and write nothing. The flag --no-memory sets it for one run.")
EPHEMERAL = Setting("ephemeral", "MB_EPHEMERAL", switch, False,
    "Read, but write nothing. The flag --ephemeral sets it for one run.")
# fmt: on

# These say where chats are sent. They take no variable, since a project's tracked files can set any: a
# client's settings, or a .env file.
CONFIG_ONLY = (OPENAI_URL, OPENAI_MODEL)


def _plain(name: str) -> str:
    return name.lower().removeprefix("gitmem.").removeprefix("mb_").replace("_", "").replace("-", "")


def find(name: str) -> Setting[Any]:
    """Return the setting with this name, spelled memoryUse, memory_use, gitmem.memoryUse or MB_MEMORY_USE."""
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
        for setting in CONFIG_ONLY:
            if self.variables.pop(setting.variable, None):
                self.problems.append(
                    f"{setting.variable} is ignored, as a project's files could set it; "
                    f"unset it, and use `git mem config set {setting.name}`"
                )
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

    def note_stored(self, key: str, value: str) -> None:
        """Take up a value that was just written to git config, and that is no setting of the table."""
        self.config = {**self.config, key: value}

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
    def learns(self) -> bool:
        return self.captures and self[MEMORY_GENERATE]

    @property
    def injects(self) -> bool:
        return self[MEMORY_USE] and not self[NO_MEMORY]

    def require_writing(self) -> None:
        if not self.may_write:
            raise GitmemError(
                "this writes memory, which --no-memory and --ephemeral (or their MB_ variables) forbid"
            )

    def require_reading(self) -> None:
        if self[NO_MEMORY]:
            raise GitmemError("memory is off in this run; drop --no-memory or unset MB_NO_MEMORY")
