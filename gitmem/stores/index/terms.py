"""Turn text into the terms that the index holds and that queries ask for."""

import sqlite3
from collections.abc import Collection, Iterable
from functools import cache
from itertools import chain, groupby, pairwise

from gitmem.base.fast_start import allocate_lock
from gitmem.base.text import checksum
from gitmem.stores.index.spelling import NON_JOINER, fold, is_unspaced, is_unspaced_alphabet, letters, words
from gitmem.stores.index.vocabulary import IRREGULAR, ROUTINE_WORDS, STOP_WORDS

# A term's first character says what it is; a plain word has no mark.
STOP, DATE, BRANCH, EDITED, READ = "~", "#", "@", "+", "="
LONGEST_WORD = 64
PATH_DEPTH = 5
_CACHED_WORDS = 100_000
_RUSSIAN_ENDINGS = ("ами", "ями", "ого", "его", "ому", "ему", "ов", "ев", "ам", "ах", "ях", "ом", "ем", "ую")
_known: dict[str, tuple[str, ...]] = {}
_in_use = allocate_lock()  # the threads of the browser and the tools share the cache and the stemmer


def terms(text: str) -> list[str]:
    """Return the terms of a text in order, stop words included."""
    found = words(text)
    try:
        return [*chain.from_iterable(map(_known.__getitem__, found))]
    except KeyError:
        return [*chain.from_iterable(analyse(found))]


def analyse(found: list[str]) -> list[tuple[str, ...]]:
    """Return each word's terms: its pieces, then the whole word if it is an identifier."""
    with _in_use:
        if len(_known) > _CACHED_WORDS:
            _known.clear()
        if new := {word: _forms(word) for word in set(found).difference(_known)}:
            stems = _english_stems({form for forms in new.values() for form in forms if form.isalnum()})
            for word, forms in new.items():
                _known[word] = tuple(map(stems.get, forms, forms))
        return [_known[word] for word in found]


def plain_stems(plain: Collection[str]) -> list[str]:
    """Stem lower-case words that are not stop words. The result is that of `terms`, but comes faster."""
    with _in_use:
        english = _english_stems(plain)
    return [english.get(word) or _base(fold(word)) for word in plain]


def path_terms(path: str, mark: str) -> list[str]:
    """Return a term for each suffix of a path, shortest first."""
    names = [".".join(words(name)) for name in fold(path).replace("\\", "/").split("/")]
    names = [name.replace("_", "-") for name in names if name][-PATH_DEPTH:]
    return [mark + "/".join(names[-depth:]) for depth in range(1, len(names) + 1)]


def branch_term(branch: str) -> str:
    return BRANCH + checksum(branch)


@cache
def routine_terms() -> frozenset[str]:
    return frozenset(plain_stems(ROUTINE_WORDS))


def _forms(word: str) -> list[str]:
    if word.isascii():
        if word.isalpha() and word[1:].islower():  # a shortcut for most words, with the same result
            word = word[:LONGEST_WORD].lower()
            return [STOP + word if word in STOP_WORDS else IRREGULAR.get(word, word)]
        return _identifier(word)
    forms: list[str] = []
    for unspaced, group in groupby(letters(word.replace(NON_JOINER, "_")), is_unspaced):
        run = list(group)
        forms += _unspaced(run) if unspaced else _identifier("".join(run))
    return forms


def _unspaced(run: list[str]) -> list[str]:
    """Return overlapping pairs of letters, which find a word wherever it starts, and then each letter."""
    # One Chinese character has a meaning. One Thai letter seldom has, so it counts as a stop word.
    singles = [STOP + letter if is_unspaced_alphabet(letter) else letter for letter in run]
    return [*map("".join, pairwise(run)), *singles]


def _identifier(word: str) -> list[str]:
    pieces = [fold(piece) for name in word[:LONGEST_WORD].split("_") if name for piece in _humps(name)]
    if len(pieces) > 1:
        pieces.append("".join(pieces))
    return [STOP + piece if piece in STOP_WORDS else _base(piece) for piece in pieces if piece]


def _humps(name: str) -> list[str]:
    """Split parseHTTPHeader into parse, HTTP and Header. URLs stays whole."""
    if name[1:].islower():
        return [name]
    starts = [
        at
        for at in range(1, len(name))
        if name[at].isupper()
        and (name[at - 1].islower() or (name[at + 1 : at + 2].islower() and name[at + 1 :] != "s"))
    ]
    return [name[start:end] for start, end in pairwise([0, *starts, len(name)])]


def _base(word: str) -> str:
    if "а" <= word[-1] <= "я":
        ending = next((ending for ending in _RUSSIAN_ENDINGS if word.endswith(ending)), "")
        stem = word.removesuffix(ending).rstrip("аеиоуыьэюя")
        return stem if len(stem) > 2 else word
    return IRREGULAR.get(word, word)


def _english_stems(forms: Iterable[str]) -> dict[str, str]:
    """Return the stem of each ASCII word, using SQLite's Porter stemmer."""
    english = [form for form in forms if form.isascii()]
    if not english:
        return {}
    db = _stemmer()
    try:
        db.execute("INSERT INTO words (rowid, text) VALUES (1, ?)", (" ".join(english),))
        return {english[at]: stem for stem, at in db.execute("SELECT term, offset FROM stems")}
    finally:
        db.rollback()


@cache
def _stemmer() -> sqlite3.Connection:
    db = sqlite3.connect(":memory:", check_same_thread=False)
    db.execute(
        "CREATE VIRTUAL TABLE words USING fts5(text, tokenize='porter ascii', content='', columnsize=0)"
    )
    db.execute("CREATE VIRTUAL TABLE stems USING fts5vocab(words, instance)")
    return db
