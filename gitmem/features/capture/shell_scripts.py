"""Reading a shell script as a list of simple commands, as far as its text alone allows."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

UNKNOWN = "\0"  # stands for what only the shell can tell, such as a variable's value
MAX_CHARS = 1024 * 1024
MAX_TOKENS = 10_000  # words and operators, not counting heredocs

_HEREDOC = r"""(?<!<)<<(-?)[ \t]*(['"\\]?)([A-Za-z_][\w.-]*)['"]?"""
_PIECE = r"""'[^']*+'|"(?:\\.|[^"\\])*+"|\\.|[^\s;&|()<>'"\\]++"""
_TOKEN = (
    r"(?s)\\\n|#[^\n]*|(?P<redirect>(?:\d|&)?(?:<<<|<<|>>|>\||[<>]&?))|(?P<operator>&&|\|\||[;&|()\n])"
    rf"""|(?P<word>(?:{_PIECE})++)|(?P<unclosed>['"].*)"""
)
_PREFIXES = r"\w+=.*|[{}!]|if|then|elif|else|fi|while|until|do|done|time|env|command|sudo"
_OUTPUTS = (">", ">>", ">|", "1>", "1>>", "&>", "&>>")


class Command(NamedTuple):
    words: list[str]  # the program's name without its folder, then its arguments
    folder: str  # where it runs, relative to where the script began
    after: str  # the operator before it
    stdin: str | None  # the text of its heredoc, which is the input that is written out in the script
    outputs: list[tuple[str, bool]]  # each file that its output goes to, and whether it is appended

    @property
    def program(self) -> str:
        return "".join(self.words[:1])

    @property
    def git(self) -> list[str]:
        """Git's subcommand and its arguments, or nothing for another program."""
        words = self.words[1:] if self.program == "git" else []
        while words and words[0].startswith("-"):
            words = words[2:] if words[0] in ("-C", "-c") else words[1:]
        return words


def _without_heredocs(script: str) -> tuple[str, dict[str, str]]:
    """Return the script with a number in place of each heredoc, and their texts."""
    lines, code, texts = script.split("\n"), [], dict[str, str]()
    last_place = {line.strip(): place for place, line in enumerate(lines)}
    place = 0

    def take(start: re.Match[str]) -> str:
        nonlocal place
        strips_tabs, quoted, name = start.groups()
        if last_place.get(name, -1) < place:
            return start[0]
        ends = (at for at in range(place, len(lines)) if lines[at].lstrip("\t" * len(strips_tabs)) == name)
        end = next(ends, last_place[name])
        text = "".join(f"{line}\n" for line in lines[place:end])
        texts[str(len(texts))] = text if quoted else _expanded(text)
        place = end + 1
        return f"<< {len(texts) - 1}"

    while place < len(lines):
        place += 1
        code.append(re.sub(_HEREDOC, take, lines[place - 1]))
    return "\n".join(code), texts


def _expanded(text: str) -> str:
    return re.sub(r'\\([$`"\\])|\\\n|[$`]', lambda found: found[1] or UNKNOWN * (found[0] in "$`"), text)


def _unquoted(piece: re.Match[str]) -> str:
    text = piece[0]
    if text[0] == "'":
        return text[1:-1]
    if text[0] == '"':
        return _expanded(text[1:-1])
    return text[1:].strip("\n") if text[0] == "\\" else re.sub(r"[$`*?]", UNKNOWN, text)


def commands_in(script: str, depth: int = 0) -> Iterator[Command]:
    """Yield the script's commands in order. One that is too long to read is a single unknown command."""
    code, heredocs = _without_heredocs(script[:MAX_CHARS].replace("\r\n", "\n"))
    tokens = list(islice(re.finditer(_TOKEN, f"{code}\n;"), MAX_TOKENS + 1))
    if len(script) > MAX_CHARS or len(tokens) > MAX_TOKENS:
        yield Command([UNKNOWN], UNKNOWN, "", None, [])
        return
    folders, redirect = [""], ""  # a folder for each open subshell
    command = Command([], "", "", None, [])
    for token in tokens:
        if token["redirect"]:
            redirect = token[0]
        elif token["word"]:
            word = re.sub(f"(?s){_PIECE}", _unquoted, token[0])
            if redirect == "<<" and word in heredocs:
                command = command._replace(stdin=heredocs[word])
            elif redirect == "<<<":
                command = command._replace(stdin=f"{word}\n")
            elif redirect in _OUTPUTS and not word.startswith("/dev/"):
                command.outputs.append((word, redirect.endswith(">>")))
            elif not redirect and (command.words or not re.fullmatch(_PREFIXES, word, re.DOTALL)):
                command.words.append(word if command.words else os.path.basename(word))
            redirect = ""
        elif token["unclosed"]:
            yield command._replace(words=[UNKNOWN])
        elif operator := token["operator"]:
            words = command.words
            if command.program in ("cd", "pushd", "popd"):
                target = words[1] if len(words) == 2 and words[1][:1] not in "-~" else UNKNOWN
                folders[-1] = os.path.join(folders[-1], target)
            elif len(words) > 2 and re.fullmatch(r"(ba|z)?sh -l?c", " ".join(words[:2])) and depth < 2:
                for inner in commands_in(words[2], depth + 1):
                    yield inner._replace(folder=os.path.join(command.folder, inner.folder))
            elif words or command.outputs:
                yield command
            elif operator == "\n":
                continue  # the operator before it still holds
            if operator == "(":
                folders.append(folders[-1])
            elif operator == ")" and len(folders) > 1:
                folders.pop()
            command = Command([], folders[-1], operator, None, [])
