"""What a client (a coding agent's program) must provide. Hooks load this first, so it imports little.

To add the client `acme`, list it in `table.CLIENTS`, and write a package `acme/` here with five classes:

- `hooks.AcmeHookCall`, a HookCall, reads a hook's payload and spells the answer. Every prompt waits for that
  module, so it imports nothing slow. Start from `claude_shaped.py` if the client copies Claude Code's hooks.
- `transcript.AcmeReader`, a TranscriptReader, finds chats and turns them into the events of `events.py`.
  Start from `jsonl.JsonlReader` if the client appends JSON lines to a file.
- `install.AcmeInstaller`, an `installing.Installer`, puts gitmem into the client's settings and takes it out.
  Start from `hook_lists.py` if the client runs commands as hooks, and from `plugins.py` if it loads plugins.
- `launch.AcmeLauncher`, a `launching.Launcher`, lists the arguments that reopen a chat or start one.
- `instructions.AcmeInstructions`, an `instruction_files.Instructions`, lists the files that the client gives
  its model by itself, such as AGENTS.md.

If the client wraps a hook's context in a tag, add that to FRAME_TAGS.
"""

import os
import time
from abc import ABC, abstractmethod

from gitmem.base.fast_start import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Mapping, Sequence
    from pathlib import Path
    from typing import Any

    from gitmem.adapters.clients.events import Origin, TurnEvents
    from gitmem.adapters.clients.tool_uses import ToolUse

BRIEF_TAG = "gitmem_brief"  # around the account of an earlier chat with which `resume` starts a new one
# Remembered text must not open or close one of these.
FRAME_TAGS = ("system-reminder", "system_reminder", "hook_context", "qwen:", "user_query", BRIEF_TAG)
BRIEF_STAND_IN = "[brief of {}]"  # what a session records of a brief, with the earlier session's id
PROJECT_FLAG = "--project"  # marks the call of a hook that `init --local` wrote


def without_briefs(prompt: str, stand_in: str = "") -> str:
    """Return the prompt with `stand_in` in the place of each brief, which is not the user's own words."""
    if f"<{BRIEF_TAG} " not in prompt:
        return prompt
    import re

    # A brief that has lost its end, as a paste can, runs to the end of the prompt.
    brief = rf'(?s)<{BRIEF_TAG} of="([\w.-]{{1,20}})">\s*# .*?(?:</{BRIEF_TAG}>|\Z)'
    return re.sub(brief, lambda found: stand_in.format(found[1]), prompt).strip()


class Moment:
    """The moments of a chat at which gitmem acts. This is no enum, because `enum` is slow to load."""

    START = "start"  # a chat begins, resumes or has been compacted
    PROMPT = "prompt"
    BEFORE_TOOL = "before tool"
    AFTER_TOOL = "after tool"  # whether it worked or failed
    SUBAGENT = "subagent"  # one begins
    STOP = "stop"  # the agent has finished its turn
    FAILURE = "failure"  # the turn broke off, and the client drops the hook's answer
    END = "end"


class Hosting:
    """What is known of a chat that runs in its client's background server, apart from the user's terminal."""

    def __init__(self, terminals: dict[int, dict[str, str]]) -> None:
        self.terminals = terminals  # the variables of each client process that the chat may belong to, by id
        self.needs_terminal = False  # whether it surely belongs to one of them, if there are any
        self.server_variables: dict[str, str] = {}  # those that are known to say nothing about the chat
        self.moved_from = ""  # the chat that it continues


def wait_until(is_written: "Callable[[], bool]") -> None:
    """Give a client that writes its transcript in the background two seconds to catch up."""
    deadline = time.monotonic() + 2
    while not is_written() and time.monotonic() < deadline:
        time.sleep(0.01)


class HookCall(ABC):
    """One call of a hook. `read` sets those of the fields below that the client's payload tells."""

    MOMENTS: dict[str, str]  # the Moment of each of the client's events
    FOLDER_VARIABLE = ""  # the environment variable that names the project's folder, if there is one
    SESSION_VARIABLE = ""  # the one that gives the chat's id to the agent's commands
    SERVER_BYPASS: dict[str, str] = {}  # the variables that keep the client from using its background server
    SERVER_ARGUMENTS: tuple[str, ...] = ()  # the client's flags and subcommands that need the server
    SERVER_VARIABLE = ""  # the variable that `hosting` reads
    # Where gitmem's hooks are, in the client's folder. It is named if every copy of a hook would run.
    HOOKS_FILE = ""
    SKILL_PREFIX = "/"  # what the user types before a skill's name
    SHOWS_NOTICES = True  # whether the user sees a hook's notice
    SHARES_TRANSCRIPT = False  # whether all chats are in one file

    session = transcript = folder = ""  # the chat's id, its file, and the folder that the agent is in
    prompt_id = prompt = reply = ""  # the turn's id, what the user typed, and the agent's last words
    compacted = planning = False  # the chat starts from a summary of itself; the agent may only plan
    tool = subagent = ""  # the tool's name, and the id of the subagent that the call is about
    subagent_kind = ""  # the name of its definition
    start_folder = "."  # where the chat began; whoever serves the call sets it
    starts_meanwhile = False  # the start hook runs beside this prompt's, and gives the facts
    has_outcome = False  # the call tells how a command ended, and the transcript will not

    def __init__(self, event: str, payload: dict[str, object]) -> None:
        self.event, self.moment = event, self.MOMENTS.get(event)
        self.tool_input: dict[str, object] = {}
        self.read(payload)
        self.prompt = without_briefs(self.prompt)

    @abstractmethod
    def read(self, payload: dict[str, object]) -> None: ...

    @classmethod
    def client(cls) -> str:
        return cls.__name__.removesuffix("HookCall").lower()

    @classmethod
    def user_folder(cls) -> str:
        """Return the folder of the user's settings for the client."""
        return os.path.expanduser(f"~/.{cls.client()}")

    @classmethod
    def project_folder(cls) -> str:
        """Return the name of the folder with a project's settings for the client."""
        return f".{cls.client()}"

    def keep_outcome(self) -> None:  # noqa: B027, because most clients need none
        """Write the command's outcome down, for the client's reader."""

    @classmethod
    def hosting(
        cls, child: int, variables: "Mapping[str, str]", folder: str, starting: bool
    ) -> Hosting | None:
        """Return None unless the client's background server started the process `child`, such as a hook."""
        return None

    def tool_uses(self) -> "list[ToolUse]":
        """Return what the finished tool call read or edited, and its command if that may have failed."""
        return []

    def has_failed(self) -> bool:
        """Tell whether that command did fail. This is seldom asked, so it may read the transcript."""
        return True

    def has_copy_of(self, request_id: str) -> bool:
        """Tell whether the transcript holds this turn of another chat, as that of a fork does."""
        return False

    def turn_messages(self) -> list[tuple[str, bool]]:
        """Return the prompts of the current turn, each with whether the user typed it.

        A client whose hook tells as much needs none: it leaves `prompt` empty unless the user typed it.
        """
        return []

    def last_prompt_ids(self, session: str) -> set[str]:
        """Return the ids of another chat's last answered prompt and any later ones, if chats can be moved."""
        return set()

    @abstractmethod
    def spell(self, context: str = "", notice: str = "", denial: str = "") -> dict[str, object]:
        """Return the JSON that gives the model context, shows the user a notice, or denies a tool call."""

    def printed(self, answer: dict[str, object]) -> str:
        import json

        return f"{json.dumps(answer)}\n" if answer else ""

    def unwritten_reply(self) -> str:
        """Return the reply of the transcript's last turn, in case the transcript lacks it."""
        return self.reply

    def is_prompt_written(self) -> bool:
        """Tell whether `turn_messages` can know of the current prompt yet."""
        return True

    def is_turn_written(self) -> bool:
        """Tell whether the turn that has just ended can be read. Some clients write in the background."""
        return True

    def last_compaction(self) -> str:
        """Return a name for the chat's latest compaction, if the client tells no hook of one. Else ""."""
        return ""

    def since_compaction(self) -> str:
        """Return the records that the model has had since its latest compaction, if any is on record."""
        return ""

    @abstractmethod
    def text_in_context(self) -> str:
        """Return the end of what the model still has, with injected text as gitmem gave it."""


class TranscriptReader(ABC):
    """One pass over what is new in the chat `session`. Its `transcript` is any file, even a database.

    `cursor` says where the last pass stopped, and is empty at first. It is a list of JSON values that
    gitmem stores and only the reader understands. Events that are read twice do no harm.
    """

    SUFFIXES: tuple[str, ...]  # of the transcripts' names, in lower case
    SHARED_FOLDERS = False  # whether `folders` are those of all projects

    def __init__(self, transcript: "Path", cursor: "Sequence[Any]" = (), session: str = "") -> None:
        self.transcript, self.cursor, self.session = transcript, cursor, session
        self.broken_lines = 0  # the records that `turns` had to skip
        self.has_content = False  # `turns` met what looks like a conversation, even in a form it cannot read
        self.title = ""  # the client's own name for the chat, if `turns` met one
        self.title_is_users = False  # the user chose it
        self.found_turn = False  # it met a request, or more of the turn that was open at the cursor

    @staticmethod
    @abstractmethod
    def folders(roots: "list[Path]") -> "list[Path]":
        """Return the folders that may hold chats begun in or below these roots, among other chats."""

    def is_own_format(self) -> bool:
        """Return whether only this client writes such a file. What no reader claims is Claude Code's."""
        return False

    def is_subagent(self) -> bool:
        """Return whether the file holds a subagent's work, which is part of another file's chat."""
        return False

    @abstractmethod
    def chats(self, roots: "Sequence[Path]" = ()) -> "list[Origin]":
        """Return the chats in the file. `roots` are where to look for a folder that it names by a hash."""

    @abstractmethod
    def unread_bytes(self) -> int:
        """Return roughly how far the file has grown past the cursor, and 0 only if nothing is new."""

    @abstractmethod
    def turns(self) -> "Iterator[TurnEvents]":
        """Yield the turn that is open at the cursor, even if empty, and all later ones. Move the cursor."""

    @abstractmethod
    def private_messages(self) -> "Iterator[str]":
        """Yield the user's messages before the cursor that hold <private> text, which is stored nowhere."""


def hook_call_of(client: str) -> type[HookCall]:
    """Return the client's class, or raise ModuleNotFoundError. `table.py` is too slow to load for this."""
    name = f"{client.title()}HookCall"
    module = __import__(f"gitmem.adapters.clients.{client}.hooks", fromlist=[name])
    found: type[HookCall] = getattr(module, name)
    return found
