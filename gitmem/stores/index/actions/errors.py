"""What a failed command's output says: its key line, and the kind of trouble that the line tells of."""

import re

KEY_LINE_CHARS = 160
KEY_LINE_END = " ⋯ "  # in a session, this parts the key line from the end of the other output
_EDGE_LINES = 40  # read at each end of a long output


class Trouble:
    """The kinds of trouble. In an output with several, the first in this list counts."""

    UNFINISHED = 0  # red tests, lint findings and compile errors
    MISUSE = 1  # the command cannot work here as it was typed
    PASSING = 2  # the network's or the repository's state at that moment
    OTHER = 3
    NONE = 4  # the line tells of no error


_RED = (
    r"(?:^|: )\(fail\) |^(?:--- FAIL|FAIL|not ok |[✗✕●] |error(?:\[E| TS))"
    r"| fail \d|\.\.\.Failed|[Ff]ound \d+ error"
    r"|\b[1-9]\d* (?:\w+ )?(?:failed|failing|fail|failures?|issues?|problems?)\b"
    r"|^\S+\.\w+(?::\d+(?::\d+|:(?! ?in ))|\(\d+,\d+\))"  # a place in a source file
)
_GREEN = (
    r"^(?:\S+: )?(?:\(pass\)|[✓✔]|--- PASS:|PASS(?:ED)?) "  # a test of an error has that word in its name
)
_UNFINISHED = """assertionerror|assertion failed|syntaxerror|typeerror|nameerror|attributeerror|decodeerror
    |referenceerror|indentationerror|tests failed|test failed|build failed|could not compile|compilation fail
    |import cycle|would reformat|code style issues|panic:|failures:|failed to compile
    |execution failed for task|hook failed|panicked at"""
_MISUSE = """command not found|: not found|unknown command|unknown subcommand|unknown flag|unknown option
    |unknown argument|unknown shorthand|unknown json field|unrecognized|unrecognised|not recognized
    |invalid option|illegal option|invalid choice|invalid command|unexpected argument|no such command
    |no such subcommand|no such option|no such target|no such script|is not a git command|no task
    |is not a docker command|no rule to make target|missing script|script not found|no matches found
    |no module named|permission denied|flag provided but not defined|externally-managed|is not set
    |doesn't accept|failed to spawn|unknown lifecycle|know how to build|contain recipe|find a script"""
_NO_SUCH_COMMAND = r"\b(?:command|task|option|target) \S+ (?:not found|does not exist|could not be found)"
# These tell of the machine or the folder, and not of the code.
_SETUP = """enoent|no such file|not found in|could not find|connection refused|cannot connect|requires|specify
    |not installed|not running|configured to|unsupported|no configuration|usage:|working directory"""
_PASSING = """: eof|timed out|timeout|deadline exceeded|connection reset|could not resolve host|rate limit
    |temporar|bad gateway|service unavailable|interrupted|.lock'|conflict|could not apply|[rejected]
    |would be overwritten|already exists|nothing to commit|did not match any|unknown revision|unstaged changes
    |already in use|econnreset|socket hang up|(notfound)"""
_WRONG_FOLDER = r"\bcd:(?:\d+:| \S+:)? (?:no such|can't cd)"  # the shell is somewhere else at the moment
_OTHER = """error|fatal|cannot|can't|could not|couldn't|failed|unable|not found|denied|refused|invalid|missing
    |no such|must |required|requires|err!|usage:"""
# A wrong address, or a slip in a query or its input. The next one has the same words and another cause.
_ONE_OFF = r"(?i)\bHTTP\S* 404\b|\bpars(?:e|ing)\b.*\bline \d+,? col"
# Wrappers such as make and npm add these, whatever went wrong.
_ECHOES = """exited with|exit code|exit status|task failed|*** [|elifecycle|failed to push some|script failed
    |complete log|npm error code|npm err! code|traceback (most"""
_GRADLE_ECHOES = ("FAILURE: Build failed with", "BUILD FAILED in")  # also after a task that does not exist


def _cues(listed: str) -> list[str]:
    return [cue.partition("\n")[0] for cue in listed.split("|")]


_CUES = [_cues(listed) for listed in (_UNFINISHED, _MISUSE, _PASSING, _OTHER)]
_ECHO_CUES = _cues(_ECHOES)


def trouble_in(line: str) -> int:
    if line.startswith(_GRADLE_ECHOES) or re.search(_GREEN, line):
        return Trouble.NONE
    if re.search(_RED, line):
        return Trouble.UNFINISHED
    lowered = line.lower()
    if "cd:" in lowered and re.search(_WRONG_FOLDER, lowered):
        return Trouble.PASSING
    if re.search(_NO_SUCH_COMMAND, lowered):
        return Trouble.MISUSE
    trouble = next(
        (kind for kind, cues in enumerate(_CUES) if any(cue in lowered for cue in cues)), Trouble.NONE
    )
    return Trouble.NONE if trouble == Trouble.OTHER and is_echo(line) else trouble


def is_about_setup(line: str) -> bool:
    return any(cue in line.lower() for cue in _cues(_SETUP))


def is_one_off(line: str) -> bool:
    return bool(re.search(_ONE_OFF, line))


def is_echo(line: str) -> bool:
    return line.startswith(("$ ", "> ", *_GRADLE_ECHOES)) or any(cue in line.lower() for cue in _ECHO_CUES)


def _trimmed(line: str) -> str:
    if line[0] in "{}":  # a program may print its message straight after the JSON that it got
        line = line.rpartition("}")[2] or line
    return " ".join(line[:1000].split())[:KEY_LINE_CHARS]


def key_line(output: str) -> str:
    """Return the line that best says what went wrong, or "" if none speaks of an error."""
    lines = list(filter(str.strip, output.splitlines()))
    lines = [_trimmed(line) for line in lines[:_EDGE_LINES] + lines[_EDGE_LINES:][-_EDGE_LINES:]]
    if "Traceback (most" in output:
        lines.reverse()  # Python names the error last, after lines of source
    best = min(lines, key=trouble_in, default="")
    return best if trouble_in(best) != Trouble.NONE else ""


def gist(error: str) -> str:
    """Return an error without what varies between two of its occurrences: the shell, paths and numbers."""
    error = re.sub(r"^(?:\(eval\)|\S*sh):(?: line)? ?(?:\d+:)? ", "", error.lower())
    if missing := re.fullmatch(r"(?:command not found: (\S+)|(\S+): (?:command )?not found)", error):
        return f"command not found: {missing[1] or missing[2]}"
    words = ("PATH" if "/" in word or "*" in word.strip("*") else word for word in error.split())
    return re.sub(r"\b[0-9a-f]*\d[0-9a-f]*\b", "0", " ".join(words))
