"""What kind of prompt this is, judged by its wording alone."""

from collections.abc import Container
from itertools import pairwise, product

from gitmem.stores.index.subjects import word_counts
from gitmem.stores.index.terms import terms
from gitmem.stores.index.vocabulary import PLEASANTRIES, ROUTINE_WORDS, STOP_WORDS

QUESTION_CHARS = 400
NEW_SHARE = 0.6  # of a question's words, for it to have left the chat's subject
# A line of a stack trace that points into other people's code is the same whatever went wrong.
_LIBRARY_PATHS = ("site-packages", "node_modules", "node:internal", "/lib/python", "/pkg/mod/", "/.cargo/")
# A question about the past has a word from the left of one of these rows, and then one from its right.
_ABOUT_THE_PAST = (
    ("did didn't have haven't had", "we i"),
    ("why when how what where who", "did was were"),
    ("which what earlier previous last", "session sessions chat chats conversation"),
    ("we", "decided agreed discussed chose"),
    ("remind", "me"),
    ("you", "remember"),
    ("last", "time"),
)
_QUESTION_WORDS = ("what", "which", "why", "who", "where", "how", "do we", "does", "is ", "are ", "was ")
# With one of these, a question is about something in the chat, or asks the agent to act.
_POINTING_WORDS = frozenset(("this", "that", "these", "those", "it", "here", "they", "them", "you", "your"))
_PUNCTUATION = ',.:;!?()"¡¿…。！？，、'


def _said(prompt: str) -> list[str]:
    return [word.strip(_PUNCTUATION) for word in prompt.lower().split()]


def is_small_talk(prompt: str) -> bool:
    """Recognise the commonest prompts before any word is stemmed or looked up."""
    return all(word in ROUTINE_WORDS or word in STOP_WORDS or word in PLEASANTRIES for word in _said(prompt))


def own_words(prompt: str) -> str:
    """Return the prompt without the lines of a pasted log that name a library's files."""
    lines = prompt.splitlines()
    if len(lines) < 3:
        return prompt
    return "\n".join(line for line in lines if not any(path in line for path in _LIBRARY_PATHS))


def asks_about_the_past(prompt: str) -> bool:
    if len(prompt) > QUESTION_CHARS:
        return False
    pairs = set(pairwise(_said(prompt.replace("’", "'"))))
    return any(not pairs.isdisjoint(product(left.split(), right.split())) for left, right in _ABOUT_THE_PAST)


def asks_something_new(prompt: str, chat_terms: Container[str]) -> bool:
    """Tell whether a prompt is a question that needs nothing from its chat, and has another subject."""
    text = prompt.strip().lower()
    if len(text) > QUESTION_CHARS or not text.startswith(_QUESTION_WORDS):
        return False
    words = [word for word in word_counts([terms(prompt)]) if " " not in word]
    is_new = bool(words) and sum(word not in chat_terms for word in words) >= NEW_SHARE * len(words)
    return is_new and _POINTING_WORDS.isdisjoint(_said(text))
