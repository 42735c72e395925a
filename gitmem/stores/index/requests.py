"""What a user's message asks for, in its own words. A greeting, "go on" or a pasted log asks for nothing."""

from collections.abc import Iterator
from itertools import takewhile

from gitmem.stores.index.conclusions import is_code
from gitmem.stores.index.prose import sentences
from gitmem.stores.index.vocabulary import PLEASANTRIES, ROUTINE_WORDS, STOP_WORDS

APPROVED_PLAN = "[approved plan] "
_PLAN_OPENING = "Implement the following plan:"
_PUNCTUATION = ",.:;!?()[]\"'…。！？"
_OPENINGS = (
    "hi ", "hey ", "hello ", "ok ", "okay ", "yes ", "yeah ", "nice ", "great ", "cool ", "thanks ", "so ",
    "and ", "also ", "now ", "please ", "pls ", "can you ", "could you ", "would you ", "can we ",
    "could we ", "let's ", "lets ", "i want you to ", "i'd like you to ", "i'd like to ", "help me ",
)  # fmt: skip
_NO_SUBJECT = ("pls", "private", "redacted", "forgotten")  # the last three stand for hidden text
_LOG_SIGNS = ("$", "➜", "❯", "{", "Traceback", "FAIL", "FAILED", "ERROR", "WARN", "INFO", "panic:")
_LONGEST_PATH = 40


def has_subject(text: str) -> bool:
    """Tell whether a text has a word that would not fit just any chat."""
    for word in text.lower().split():
        word = word.strip(_PUNCTUATION).partition("'")[0]
        forms = {word, word[:-1] if word.endswith(("s", "d")) else word, word.removesuffix("ing")}
        forms |= {word.removesuffix("ed"), word.removesuffix("es")}
        is_common = any(forms & known for known in (STOP_WORDS, ROUTINE_WORDS, PLEASANTRIES))
        if not is_common and sum(map(str.isalpha, word)) > 1 and word not in _NO_SUBJECT:
            return True
    return False


def _starts_log(word: str) -> bool:
    """Tell whether a word is a shell's prompt, a log's level or time, or a compiler's FILE:LINE:."""
    has_numbers = word.count(":") > 1 and any(piece.isdecimal() for piece in word.split(":"))
    return has_numbers or word.strip("[]") in _LOG_SIGNS or word.endswith(("Error:", "Exception:"))


def _short_name(word: str) -> str:
    """Shorten a long path or address, unless it may hold a secret that redaction knows by its start."""
    is_plain = len(word) > _LONGEST_PATH and not any(sign in word[1:] for sign in "@=?+")
    return "/".join(word.rstrip("/").split("/")[-2:]) if is_plain else word


def _without_opening(text: str) -> str:
    while (said := text[:24].lower().replace(",", "").replace("!", "")).startswith(_OPENINGS):
        opening = next(opening for opening in _OPENINGS if said.startswith(opening))
        text = text.split(" ", opening.count(" "))[-1]
        if opening.startswith(("can ", "could ", "would ")):
            text = text.removesuffix("?")
    return text


def is_plan(request: str) -> bool:
    return request.startswith((APPROVED_PLAN, _PLAN_OPENING))


def asked_in(request: str) -> Iterator[str]:
    """Yield the sentences of a request that have a subject, up to any pasted log."""
    command, _, arguments = request.partition(" ")
    if command.startswith("/") and "/" not in command[1:]:
        request = f"{command[1:].rpartition(':')[2]} {arguments}" if has_subject(arguments) else ""
    if request.startswith("[") and request.endswith("]"):
        return  # a stand-in, such as "[image]"
    words = request.removeprefix(APPROVED_PLAN).removeprefix(_PLAN_OPENING).split()
    own = " ".join(takewhile(lambda word: not _starts_log(word), words))
    for sentence in sentences(own):
        text = " ".join(map(_short_name, sentence.text.split()))
        is_long_enough = text.count(" ") > 1 or len(text.encode()) >= 15
        if is_long_enough and has_subject(text) and not is_code(text):
            yield _without_opening(text).rstrip(":")
