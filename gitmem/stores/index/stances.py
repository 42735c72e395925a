"""What an English sentence decides. A *stance* is a thing that a sentence adopts, turns down or changes.

This reads text alone. reversals.py pairs the stances of different turns.
"""

import re
from collections.abc import Collection, Iterator
from functools import cache
from typing import NamedTuple

from gitmem.base.records import Part
from gitmem.stores.index.cues import Kind, cues_in
from gitmem.stores.index.passages import bounded_sentences
from gitmem.stores.index.terms import STOP, routine_terms, terms
from gitmem.stores.index.vocabulary import STOP_WORDS

FOR = (Kind.CHOOSES, Kind.USES, Kind.RESTORES)
AGAINST = (Kind.REJECTS, Kind.REMOVES, Kind.PASSES_OVER)


class Stance(NamedTuple):
    kind: Kind
    thing: frozenset[str]  # the terms that name it
    scope: str  # the first term of Z in "dropped X from Z", or a changed thing's new value
    sentence: str


# A thing of these kinds is named by the word before: "the Redis approach" is Redis.
_KINDS_OF_THING = "approach idea plan library package dependency solution option integration"
_ARTICLES = {"the", "a", "an", "our", "my", "all", "old", "existing", "whole", "entire"}
_ADVERBS = """instead rather entirely completely altogether everywhere anymore today here since via over back
    like without under between across per through out up off actually okay ok yes think decided"""
_ENDS_A_NAME = STOP_WORDS.union(_ADVERBS.split())
_LONGEST_NAME = 4
READ_CHARS = 8000  # of a request, a reply or a note
_WORD = r"[\w@][\w@+#/-]*(?:[.'][\w+#/-]+)*"
_UNDECIDED = (
    r"\?\W*$|^\W*(?:should|shall|can|could|do|does|did|is|are|why|what|how|when) (?:we|i|you|it|the|did|do)\b"
    r"|\b(?:if|unless|whether|would|could|might|may|maybe|perhaps|consider\w*|temporarily|option \w+:"
    r"|alternatively|for example|want me to|one day|eventually)(?!\w)"
)
_REASON = r"[;:—]| - |\b(?:because|since|which|as|so)\b"  # what follows may suppose things
_DENIED = (
    r"(?:\b(?:not|never|nobody|no need|no reason|without|doubt|against|avoid|before|when"
    r"|instead of|rather than)|n't)(?: [\w']+){0,3} $"
)
# What stands before a verb that somebody does. It is no verb in "for abandoned carts".
_DOER = (
    r"(?:^|[^\w\s/]|\b(?:i|we|ve|re|m|ll|s|have|has|am|are|will|and|so|then|to|also|now|just|please|\w+ly))"
    r" ?$"
)
_COMMIT_REPORTS = ("committed:", "committed as ")  # they retell what an earlier turn did
_RETRACTING = ("scrap", "scratch", "revert", "undo", "forget")
_RETRACTION = (
    rf"(?:(?:no|actually|ok|hmm|please)\W+)*(?:{'|'.join(_RETRACTING)}) (?:that|it)\s*(?:[,.;:!—]|$)"
)


def stances(text: str, kinds: Collection[Kind] = tuple(Kind)) -> list[Stance]:
    """Return the text's stances in order. Questions, suppositions and denials have none."""
    found: list[Stance] = []
    said = sentences(text)
    find_cues = cues_in("\n".join(said).lower(), kinds)
    for sentence in said:
        plain = sentence.lower()
        if plain.startswith(_COMMIT_REPORTS):
            continue
        for cue, kind in find_cues(plain):
            claim = plain[: cue.end()] + re.split(_REASON, plain[cue.end() :])[0]
            if not (plain.endswith("?") or re.search(_UNDECIDED, claim)):
                found += _stance(kind, cue, sentence)
    return found


def sentences(text: str) -> list[str]:
    """Return a text's sentences, without blocks of code and marks of emphasis."""
    prose = "\n".join(text.split("```")[::2]).replace("**", "").replace("`", "").replace("’", "'")
    prose = re.sub(r"'s out\b(?! of)", " is out", prose) if "'s out" in prose else prose
    return [" ".join(sentence.split()) for sentence in bounded_sentences(prose)]


def stored_stances(part: Part) -> Iterator[tuple[str, int, str, str, str]]:
    """Yield each stance that may reverse another, as the index keeps it: after a term to find it by."""
    if part.superseded:
        return
    opening = part.request[:80].lower()
    if any(verb in opening for verb in _RETRACTING) and re.match(_RETRACTION, part.request.lower()):
        yield "", Kind.RETRACTS, "", "", part.request[:200]
    text = f"{part.request[:READ_CHARS]}\n{part.body[:READ_CHARS]}"
    found = stances(text, [kind for kind in Kind if kind != Kind.USES])
    for kind, thing, scope, sentence in dict.fromkeys(found):
        term = max(sorted(thing - routine_terms()), key=len)
        yield term, kind, " ".join(sorted(thing)), scope, sentence


def telling_terms(text: str) -> frozenset[str]:
    """Return the terms that can say what a text is about."""
    return frozenset(term for term in terms(text) if term[0] != STOP) - routine_terms()


def _stance(kind: Kind, cue: re.Match[str], sentence: str) -> Iterator[Stance]:
    # Identifiers are split by their capitals, so read the sentence as written if its places agree.
    text = sentence if len(sentence) == len(cue.string) else cue.string
    head, tail = text[: cue.start()], text[cue.end() :]
    if re.search(_DENIED, head.lower()) or head.count('"') % 2:
        return
    is_bare_verb = kind in AGAINST and not cue.lastindex and " " not in cue[0] and cue[0][-1] != "s"
    if is_bare_verb and not re.search(_DOER, head.lower()):
        return
    if cue.lastindex:
        name = _name(_tokens(head)[::-1])[::-1]
        if name and name[-1][0].isupper():  # "after the test Apache Kafka is out" is about Kafka
            name = name[-1:]
    else:
        tokens = _tokens(tail)
        while tokens and tokens[0].lower() in _ARTICLES:
            del tokens[0]
        name = _name(tokens)
        tail = " " + " ".join(tokens[len(name) :])
    thing = frozenset(term for term in terms(" ".join(name)) if term[0] != STOP) - _kinds_of_thing()
    if len(name) > _LONGEST_NAME or not thing - routine_terms():
        return
    if kind == Kind.REMOVES and cue[0].startswith("mov") and name[0].islower():  # "moved it from utils"
        return
    if kind == Kind.CHANGES:
        if value := re.match(r" (\d.*)" if cue.lastindex else r" (?:from .{1,20}? )?to (\d.*)", tail):
            yield Stance(kind, thing, terms(value[1])[0], sentence)
        return
    # In "swapped X for Y", Y is the successor and no scope.
    leads = "from|in" if re.match("swap|scrap|ditch|drop|abandon", cue[0]) else "from|in|for"
    scope = re.match(rf"(?: (?:with|by|to)(?: [\w.-]+){{1,3}}?)? (?:{leads}) (?!favou?r)([\w ./-]+)", tail)
    where = _name([word for word in _tokens(scope[1]) if word.lower() not in _ARTICLES]) if scope else []
    telling = telling_terms(" ".join(where)) - _everywhere()
    yield Stance(
        kind, thing, next((term for term in terms(" ".join(where)) if term in telling), ""), sentence
    )


def _tokens(text: str) -> list[str]:
    return re.findall(rf"{_WORD}|\S", text)


def _name(tokens: list[str]) -> list[str]:
    """Return the leading tokens, up to punctuation or a word that cannot be part of a name."""
    for at, token in enumerate(tokens):
        word = token.lower()
        if word in _ENDS_A_NAME or word.partition("'")[0] in STOP_WORDS or not re.match(_WORD, word):
            return tokens[:at]
    return tokens


@cache
def _kinds_of_thing() -> frozenset[str]:
    return frozenset(terms(_KINDS_OF_THING))


@cache
def _everywhere() -> frozenset[str]:
    return frozenset(terms("stack codebase app system repository dependencies good reasons sake simplicity"))
