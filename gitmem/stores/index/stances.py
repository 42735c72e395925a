"""What an English sentence decides. A *stance* is a thing that a sentence adopts, turns down or changes.

This reads text alone. reversals.py pairs the stances of different turns.
"""

import re
from collections.abc import Collection, Iterator
from enum import IntEnum
from functools import cache
from typing import NamedTuple

from gitmem.base.records import Part
from gitmem.stores.index.passages import bounded_sentences
from gitmem.stores.index.terms import STOP, routine_terms, terms
from gitmem.stores.index.vocabulary import STOP_WORDS


class Kind(IntEnum):
    CHOOSES = 0  # "we will use X"
    USES = 1  # "added X", "is stored in X"
    RESTORES = 2  # "back to X"
    REJECTS = 3  # "X is out": the words of a decision
    REMOVES = 4  # "replaced X": also the words of everyday edits
    PASSES_OVER = 5  # "Y instead of X"
    CHANGES = 6  # "raised X to 60"
    RETRACTS = 7  # "scrap that", of the turn before


FOR = (Kind.CHOOSES, Kind.USES, Kind.RESTORES)
AGAINST = (Kind.REJECTS, Kind.REMOVES, Kind.PASSES_OVER)


class Stance(NamedTuple):
    kind: Kind
    thing: frozenset[str]  # the terms that name it
    scope: str  # the first term of Z in "dropped X from Z", or a changed thing's new value
    sentence: str


_BE = "(?:is|are|was|were|has been|have been|got)(?: now| being| officially| fully| completely)?"
_MOVE = "(?:switch|migrat|mov|port)(?:e|ed|ing)?"
_FEW_WORDS = r"(?: [\w.-]+){0,4}?"
# Each cue is next to its thing, which stands where the _ is.
_CUES = {
    Kind.CHOOSES: """(?:^|(?<=: )|(?<=let's )|(?<=ll )|(?<=we )|(?<=to )|(?<=should ))use _
        | (?:adopt(?:ed)?|cho+se|chosen|pick(?:ed)?|recommend|opted for|in favou?r of|decision:) _
        | (?:go|going|went|stick|sticking|stay|staying) with _
        | (?:settled|decided|agreed|standardi[sz]ed?) on _
        | _ (?:it is(?! \\w)|is in(?! \\w)|is (?:our|the) (?:choice|pick))""",
    Kind.USES: f"""(?:us(?:e|es|ed|ing)|keep|kept|add(?:ed)?|introduced|implemented|integrated|installed) _
        | (?:enabled|set up) _ | (?:{_MOVE}|replaced?|swap(?:ped)?){_FEW_WORDS} (?:to|with) _
        | (?:\\w+ed|sent|built|runs?|lives?|deploy|go|goes) (?:with|on|in|into|through|via) _
        | (?:build|store|put|run|send){_FEW_WORDS} (?:on|in|with|through) _ | _ will(?= (?!not))""",
    Kind.RESTORES: """(?<!falls )(?<!fall )(?<!fell )(?<!falling )back to(?: using)? _
        | (?:restor|reinstat|reintroduc|re-add|re-adopt)(?:e|ed|ing)? _
        | (?:bring|bringing|brought) back _ | _ (?:is|are) back(?! to)""",
    Kind.REJECTS: f"""_ {_BE} out(?! (?!and|as|because|after|since|for|now|in favo|of the picture)\\w|-)
        | _ {_BE} (?:off the table|ruled out) | changed? (?:our|my) minds? (?:about|on) _
        | _ {_BE} (?:abandoned|scrapped|ditched|retired|no longer (?:used|in use|an option|the plan))
        | _ (?:is|was|were|turned out to be) (?:a mistake|a dead end|a no-go|the wrong (?:choice|call))
        | _ (?:didn't|did not) (?:work|pan) out | _ (?:has|have) to go(?! \\w)
        | (?:abandon|ditch|scrap|scrapp|retir|retire)(?:ed|ing)? _ | (?:^|(?<=, ))forget(?: about)? _
        | (?:no longer|stop|stopped|quit|won't|will not|let's not|not going to) (?:be )?us(?:e|ing) _
        | (?:don't|do not|not) (?:use|using|need|going with)(?=.* (?:any ?more|any longer|after all)) _
        | (?:decided against|decided not to use|(?:gave|give|given|giving) up on|ruled out)(?: using)? _
        | {_MOVE} (?:away from|off of|off) _ | (?:revers|revert)\\w* (?:the|our) decision (?:to use|on) _""",
    Kind.REMOVES: f"""(?:dropp?|remove?|revert|replace?|swapp?|uninstall)(?:ed|ing)?(?: out)? _
        | (?:replaces|supersedes|(?:rip|ripped|tore|took|backed) out|(?:get|got|getting) rid of|rolled back) _
        | (?:^|(?<=, ))no more _ | (?<=now, )not _ | (?:don't|do not) use _
        | {_MOVE}{_FEW_WORDS} from(?: using)? _
        | _ {_BE} (?:removed|replaced|reverted|superseded|gone|dropped|rejected|no longer needed)
        | _ (?:didn't|did not|doesn't|does not) work(?=.*\\bso .*(?:instead|switched|went with))""",
    Kind.PASSES_OVER: """(?:instead of|rather than|in place of|we can't use|we cannot use)(?: using)? _
        | (?<=, )not(?= [\\w.-]+$) _""",
    Kind.CHANGES: """(?:rais|lower|increas|decreas|reduc|bump|chang|extend|shorten)(?:e|ed)? _
        | _ (?:is now|(?:was|is|has been) (?:raised|lowered|increased|reduced|changed) to)(?= \\d)""",
}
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
_RETRACTION = (
    r"(?:(?:no|actually|ok|hmm|please)\W+)*(?:scrap|scratch|revert|undo|forget) (?:that|it)\s*(?:[,.;:!—]|$)"
)


def stances(text: str, kinds: Collection[Kind] = tuple(_CUES)) -> list[Stance]:
    """Return the text's stances in order. Questions, suppositions and denials have none."""
    found: list[Stance] = []
    for sentence in sentences(text):
        plain = sentence.lower()
        cues = [(cue, kind) for kind in kinds for cue in _pattern(kind).finditer(plain)]
        for cue, kind in sorted(cues, key=lambda pair: pair[0].end()):
            claim = plain[: cue.end()] + re.split(_REASON, plain[cue.end() :])[0]
            if not (plain.endswith("?") or re.search(_UNDECIDED, claim)):
                found += _stance(kind, cue, sentence)
    return found


def sentences(text: str) -> list[str]:
    """Return a text's sentences, without blocks of code and marks of emphasis."""
    prose = re.sub(r"\*\*|`", "", "\n".join(text.split("```")[::2])).replace("’", "'")
    prose = re.sub(r"'s out\b(?! of)", " is out", prose)
    return [" ".join(sentence.split()) for sentence in bounded_sentences(prose)]


def stored_stances(part: Part) -> Iterator[tuple[str, int, str, str, str]]:
    """Yield each stance that may reverse another, as the index keeps it: after a term to find it by."""
    if part.superseded:
        return
    if re.match(_RETRACTION, part.request.lower()):
        yield "", Kind.RETRACTS, "", "", part.request[:200]
    text = f"{part.request[:READ_CHARS]}\n{part.body[:READ_CHARS]}"
    found = stances(text, [kind for kind in _CUES if kind != Kind.USES])
    for kind, thing, scope, sentence in dict.fromkeys(found):
        term = max(sorted(thing - routine_terms()), key=len)
        yield term, kind, " ".join(sorted(thing)), scope, sentence


def telling_terms(text: str) -> frozenset[str]:
    """Return the terms that can say what a text is about."""
    return frozenset(term for term in terms(text) if term[0] != STOP) - routine_terms()


@cache
def _pattern(kind: Kind) -> re.Pattern[str]:
    """Return a pattern for a kind's cues. Its group matches if the thing stands before the cue."""
    cues = re.split(r"\s+\| ", _CUES[kind])
    before = "|".join(cue[2:] for cue in cues if cue.startswith("_")) or "(?!)"
    after = "|".join(cue[:-2] for cue in cues if cue.endswith("_"))
    return re.compile(rf"\b(?=[a-z])(?:({before})\b|(?:{after})(?= ))")


def _stance(kind: Kind, cue: re.Match[str], sentence: str) -> Iterator[Stance]:
    # Identifiers are split by their capitals, so read the sentence as written if its places agree.
    text = sentence if len(sentence) == len(cue.string) else cue.string
    head, tail = text[: cue.start()], text[cue.end() :]
    if re.search(_DENIED, head.lower()) or head.count('"') % 2:
        return
    is_bare_verb = kind in AGAINST and not cue[1] and " " not in cue[0] and cue[0][-1] != "s"
    if is_bare_verb and not re.search(_DOER, head.lower()):
        return
    if cue[1]:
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
        if value := re.match(r" (\d.*)" if cue[1] else r" (?:from .{1,20}? )?to (\d.*)", tail):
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
