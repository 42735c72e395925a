"""The English phrases by which a sentence adopts, turns down or changes a thing."""

import re
from collections.abc import Callable, Collection
from enum import IntEnum
from functools import cache


class Kind(IntEnum):
    CHOOSES = 0  # "we will use X"
    USES = 1  # "added X", "is stored in X"
    RESTORES = 2  # "back to X"
    REJECTS = 3  # "X is out": the words of a decision
    REMOVES = 4  # "replaced X": also the words of everyday edits
    PASSES_OVER = 5  # "Y instead of X"
    CHANGES = 6  # "raised X to 60"
    RETRACTS = 7  # "scrap that", of the turn before


_BE = "(?:is|are|was|were|has been|have been|got)(?: now| being| officially| fully| completely)?"
_MOVE = "(?:switch|migrat|mov|port)(?:e|ed|ing)?"
_FEW_WORDS = r"(?: [\w.-]+){0,4}?"
_TURNED_DOWN = "abandoned|scrapped|ditched|retired"
_TAKEN_AWAY = "removed|replaced|reverted|superseded|gone|dropped|rejected|no longer needed"
_ADJUST = "rais|lower|increas|decreas|reduc|bump|chang|extend|shorten"
# A cue is a pattern, in which _ stands for the thing. It comes after its hints, one of which the text must
# hold: compiling every pattern would take a quarter of the Stop hook's time.
_CUES = {
    Kind.CHOOSES: [
        ("use ", "(?:^|(?<=: )|(?<=let's )|(?<=ll )|(?<=we )|(?<=to )|(?<=should ))use _"),
        ("adopt|chose|choose|pick", "(?:adopt(?:ed)?|cho+se|chosen|pick(?:ed)?) _"),
        ("recommend |opted for|in favo|decision:", "(?:recommend|opted for|in favou?r of|decision:) _"),
        ("go with|ing with|went with|stick with|stay with", "(?:go|went|stick|stay)(?:ing)? with _"),
        ("settled on|decided on|agreed on|standardi", "(?:settled|decided|agreed|standardi[sz]ed?) on _"),
        (
            "it is|is in|choice|the pick|our pick",
            r"_ (?:it is(?! \w)|is in(?! \w)|is (?:our|the) (?:choice|pick))",
        ),
    ],
    Kind.USES: [
        ("", "(?:us(?:e|es|ed|ing)|keep|kept|add(?:ed)?|introduced|implemented|integrated|installed) _"),
        ("enabled |set up ", "(?:enabled|set up) _"),
        ("", f"(?:{_MOVE}|replaced?|swap(?:ped)?){_FEW_WORDS} (?:to|with) _"),
        ("", r"(?:\w+ed|sent|built|runs?|lives?|deploy|go|goes) (?:with|on|in|into|through|via) _"),
        ("", f"(?:build|store|put|run|send){_FEW_WORDS} (?:on|in|with|through) _"),
        ("will ", "_ will(?= (?!not))"),
    ],
    Kind.RESTORES: [
        ("back to", "(?<!falls )(?<!fall )(?<!fell )(?<!falling )back to(?: using)? _"),
        ("restor|reinstat|reintroduc|re-ad", "(?:restor|reinstat|reintroduc|re-add|re-adopt)(?:e|ed|ing)? _"),
        ("ing back|brought back", "(?:bring|bringing|brought) back _"),
        ("is back|are back", "_ (?:is|are) back(?! to)"),
    ],
    Kind.REJECTS: [
        (
            "is out|re out|as out|een out|got out|now out|ing out|ly out",
            rf"_ {_BE} out(?! (?!and|as|because|after|since|for|now|in favo|of the picture)\w|-)",
        ),
        ("off the table|ruled out", f"_ {_BE} (?:off the table|ruled out)"),
        ("our mind|my mind", "changed? (?:our|my) minds? (?:about|on) _"),
        (_TURNED_DOWN, f"_ {_BE} (?:{_TURNED_DOWN})"),
        ("no longer ", f"_ {_BE} no longer (?:used|in use|an option|the plan)"),
        (
            "a mistake|dead end|no-go|the wrong c",
            "_ (?:is|was|were|turned out to be) (?:a mistake|a dead end|a no-go|the wrong (?:choice|call))",
        ),
        ("work out|pan out", "_ (?:didn't|did not) (?:work|pan) out"),
        ("has to go|have to go", r"_ (?:has|have) to go(?! \w)"),
        ("abandon|ditch|scrap|retir", "(?:abandon|ditch|scrap|scrapp|retir|retire)(?:ed|ing)? _"),
        ("forget ", "(?:^|(?<=, ))forget(?: about)? _"),
        (
            "longer us|stop us|stopped us|quit us|t us|going to us|be us",
            "(?:no longer|stop|stopped|quit|won't|will not|let's not|not going to) (?:be )?us(?:e|ing) _",
        ),
        (
            "anymore|any more|any longer|after all",
            "(?:don't|do not|not) (?:use|using|need|going with)(?=.* (?:any ?more|any longer|after all)) _",
        ),
        (
            "decided |up on|ruled out",
            "(?:decided against|decided not to use|(?:gave|give|given|giving) up on|ruled out)(?: using)? _",
        ),
        ("away from| off ", f"{_MOVE} (?:away from|off of|off) _"),
        ("decision to use|decision on", r"(?:revers|revert)\w* (?:the|our) decision (?:to use|on) _"),
    ],
    Kind.REMOVES: [
        (
            "drop|remov|revert|replac|swap|uninstall",
            "(?:dropp?|remove?|revert|replace?|swapp?|uninstall)(?:ed|ing)?(?: out)? _",
        ),
        (
            "replaces|supersedes|rid of|rolled back",
            "(?:replaces|supersedes|(?:get|got|getting) rid of|rolled back) _",
        ),
        ("rip out|ripped out|tore out|took out|backed out", "(?:rip|ripped|tore|took|backed) out _"),
        ("no more ", "(?:^|(?<=, ))no more _"),
        ("now, not ", "(?<=now, )not _"),
        ("don't use|do not use", "(?:don't|do not) use _"),
        (" from ", f"{_MOVE}{_FEW_WORDS} from(?: using)? _"),
        (_TAKEN_AWAY, f"_ {_BE} (?:{_TAKEN_AWAY})"),
        ("t work", r"_ (?:didn't|did not|doesn't|does not) work(?=.*\bso .*(?:instead|switched|went with))"),
    ],
    Kind.PASSES_OVER: [
        (
            "instead of|rather than|in place of|we can",
            "(?:instead of|rather than|in place of|we can't use|we cannot use)(?: using)? _",
        ),
        (", not ", r"(?<=, )not(?= [\w.-]+$) _"),
    ],
    Kind.CHANGES: [
        (_ADJUST, f"(?:{_ADJUST})(?:e|ed)? _"),
        (
            "is now |ed to ",
            r"_ (?:is now|(?:was|is|has been) (?:raised|lowered|increased|reduced|changed) to)(?= \d)",
        ),
    ],
}

_HINTED = {kind: [(hints.split("|"), cue) for hints, cue in cues] for kind, cues in _CUES.items()}

Found = list[tuple[re.Match[str], Kind]]


def cues_in(text: str, kinds: Collection[Kind]) -> Callable[[str], Found]:
    """Return a function that finds the cues in one sentence of this lower-case text, in order.

    A match has a first group if its thing stands before it.
    """
    likely = [
        (kind, present, _pattern(cue))
        for kind in kinds
        for hints, cue in _HINTED.get(kind, ())
        if (present := [*filter(text.__contains__, hints)])
    ]

    def find(sentence: str) -> Found:
        every = [
            (match, kind)
            for kind, hints, pattern in likely
            if any(map(sentence.__contains__, hints))
            for match in pattern.finditer(sentence)
        ]
        if not every:
            return []
        found, ends = [], dict.fromkeys(kinds, 0)
        for match, kind in sorted(every, key=lambda pair: (pair[0].start(), not pair[0].lastindex)):
            if match.start() >= ends[kind]:  # of two that overlap, the first counts
                found.append((match, kind))
                ends[kind] = match.end()
        return sorted(found, key=lambda pair: (pair[0].end(), pair[1]))

    return find


@cache
def _pattern(cue: str) -> re.Pattern[str]:
    return re.compile(rf"\b({cue[2:]})\b" if cue.startswith("_") else rf"\b(?:{cue[:-2]})(?= )")
