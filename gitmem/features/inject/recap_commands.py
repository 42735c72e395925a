"""The commands of a chat that belong in its recap: those worth running again, and those that never worked."""

import re
from collections import Counter

from gitmem.features.inject.recap_sentences import Kind, Line
from gitmem.stores.index.actions.errors import KEY_LINE_END
from gitmem.stores.index.actions.failures import HIDDEN_FAILURE
from gitmem.stores.sessions.turns import RUNS_GITMEM, Turn

MOST_WORKING, MOST_FAILED = 6, 3
_ERROR_CHARS = 100
# These look around or do a chore once. An agent needs no reminder of them.
_EVERYDAY = """ls cat head tail less grep egrep rg ag find fd sed awk wc echo printf pwd cd which type tree
    stat file diff sort uniq cut tr jq mkdir rm rmdir mv cp touch chmod ln sleep true test [ git gh kill pkill
    ps lsof open date env du df xargs nl tee export set command for while do done if then else fi"""
_ONLY_TRIMS_OUTPUT = r"(?: 2>&1| 2>/dev/null| \| (?:head|tail)(?: -n)?(?: -?\d+)?)+$"
_LONGEST_COMMAND = 200  # characters; a longer one holds a commit's message
# What follows a pipe, a semicolon or `||` decides the exit code, and so hides a failure.
_HIDES_FAILURE = r"\||;"


def commands(turns: list[tuple[int, Turn]]) -> list[Line]:
    uses: Counter[str] = Counter()
    last: dict[str, tuple[int, str]] = {}  # each command's latest turn and outcome
    succeeded = set()
    for number, turn in turns:
        for line in (line for line in turn.texts("ran") if HIDDEN_FAILURE not in line):
            typed, _, outcome = line.removeprefix("`").partition("` → ")
            command = re.sub(_ONLY_TRIMS_OUTPUT, "", typed)
            uses[command] += 1
            is_telling = not re.search(_HIDES_FAILURE, _unquoted(typed))
            if is_telling and outcome.startswith(("ok", "exit")):
                last[command] = number, outcome
            elif outcome == "ok" and last.get(command, (0, "piped"))[1] != "ok":
                last[command] = number, "piped"
            if outcome.startswith("ok"):
                succeeded.add(command)
    worked = set(map(_program, succeeded))
    working: dict[str, Line] = {}
    failed: dict[str, Line] = {}
    for command in sorted(last, key=lambda command: (uses[command], last[command][0]), reverse=True):
        is_short = len(command) <= _LONGEST_COMMAND and not command.endswith("…")
        if not (program := _program(command)) or not is_short or "<<" in command:
            continue
        number, outcome = last[command]
        if outcome == "ok":
            working.setdefault(program, Line(Kind.RAN, number, f"`{command}`", 3))
        elif outcome == "piped" and uses[command] > 1 and "|" not in _unquoted(command):
            working.setdefault(program, Line(Kind.RAN, number, f"`{command}` (exit code not seen)", 2))
        elif outcome.startswith("exit") and program not in worked:
            code, _, error = outcome.partition(KEY_LINE_END)[0].partition(": ")
            error = error if len(error) <= _ERROR_CHARS else f"…{error[-_ERROR_CHARS:]}"
            text = f"`{command}` failed with {code}: {error}".removesuffix(": ")
            failed.setdefault(program, Line(Kind.DROPPED, number, text, 1.5))
    return [*list(working.values())[:MOST_WORKING], *list(failed.values())[:MOST_FAILED]]


def _unquoted(command: str) -> str:
    return re.sub(r"'[^']*'|\"[^\"]*\"", "''", command)


def _program(command: str) -> str:
    """Return what a command runs, such as "go test" or "npm run lint". It is empty for an everyday one."""
    if command.startswith("#") or "=$(" in command or re.search(RUNS_GITMEM, command):
        return ""
    for step in re.split(r"&&|\|\||;", _unquoted(command)):
        words = [word for word in step.partition("|")[0].split() if not re.match(r"\w+=", word)]
        if words and words[0] not in _EVERYDAY.split() and {"--help", "--version"}.isdisjoint(words):
            return " ".join([words[0], *(word for word in words[1:3] if re.fullmatch(r"\w[\w:-]*", word))])
    return ""
