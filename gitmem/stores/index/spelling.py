"""What a word is in any script, and which of its spellings count as the same.

A *mark* is a character that attaches to the letter before it: an accent, a vowel sign or an invisible joiner.
Python's `\\w` matches none of them.
"""

import re
import unicodedata
from functools import cache

NON_JOINER = "\u200c"  # parts the pieces of a Persian word
_INVISIBLE = f"\u00ad\u200d{NON_JOINER}"
_ANY_MARK = "\xad"  # stands in for every mark while words are found
_WORD = re.compile(rf"\w[\w{_ANY_MARK}]*")
# The marks that writers may leave out, by how their Unicode names begin. Hindi's are not among them.
_OPTIONAL = ("COMBINING", "ARABIC", "HEBREW", "SYRIAC", "VARIATION", "ZERO WIDTH", "SOFT HYPHEN")
# Vietnamese đ, Arabic's alef wasla and its stretching line have no marks to take off.
_SAME_LETTERS = str.maketrans({"đ": "d", "\u0671": "\u0627", "\u0640": ""})


def normalized(text: str) -> str:
    """Return the text in one form, whether or not its accents were typed apart from their letters."""
    return unicodedata.normalize("NFKC", text)


def words(text: str) -> list[str]:
    if text.isascii() or not any(map(_is_mark, set(text := normalized(text)))):
        return _WORD.findall(text)
    return [text[start:end] for start, end in word_spans(text)]


def word_spans(text: str) -> list[tuple[int, int]]:
    """Return where each word of the text starts and ends."""
    return [word.span() for word in _WORD.finditer(replace_marks(text, _ANY_MARK))]


def replace_marks(text: str, replacement: str) -> str:
    # Only this text's characters are looked up: listing all of Unicode's marks would slow a hook's start.
    for mark in filter(_is_mark, set(text)):
        text = text.replace(mark, replacement)
    return text


def fold(text: str) -> str:
    """Return the text in lower case, without the marks that writers may leave out."""
    if text.isascii():
        return text.lower()
    characters = unicodedata.normalize("NFKD", text.casefold().translate(_SAME_LETTERS))
    return "".join(character for character in characters if not _is_optional(character))


def letters(word: str) -> list[str]:
    """Return a word's letters, each with its marks."""
    found: list[str] = []
    for character in word:
        if found and _is_mark(character):
            found[-1] += "" if _is_optional(character) else character
        else:
            found.append(character)
    return found


def is_unspaced(letter: str) -> bool:
    """Tell whether a letter's script has no spaces between words, like Chinese, Japanese, Korean and Thai."""
    return unicodedata.east_asian_width(letter[0]) == "W" or is_unspaced_alphabet(letter)


def is_unspaced_alphabet(letter: str) -> bool:
    """Tell whether a letter is Thai, Lao, Burmese or Khmer."""
    return "\u0e00" <= letter < "\u0f00" or "\u1000" <= letter < "\u10a0" or "\u1780" <= letter < "\u1800"


@cache
def _is_mark(character: str) -> bool:
    return unicodedata.category(character)[0] == "M" or character in _INVISIBLE


@cache
def _is_optional(character: str) -> bool:
    name = unicodedata.name(character, "") if _is_mark(character) else ""
    return name.startswith(_OPTIONAL) or name.endswith("NUKTA")  # the nukta is the dot of Hindi's loan words
