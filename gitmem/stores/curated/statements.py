"""The user's own sentences in a prompt, and the cheap test of which may be worth keeping."""

import re
from collections.abc import Collection, Iterator

from gitmem.base.text import checksum
from gitmem.stores.curated.topics import CRAFT, PEEVE

LONGEST = 400
_TYPED_CHARS, _TYPED_LINES = 1500, 15  # nobody types more than this without pasting
# A tag that opens within a line and never closes, as in Result<T>, is a word.
_NOT_OWN = (
    r"(?sm)(```|~~~).*?(?:\1|\Z)|<([A-Za-z][\w-]*)[^<>]{0,200}>.*?</\2>"
    r"|(?:^ *<[A-Za-z][^<>]{0,200}>|(?<![/-])<[A-Za-z][^<>]{0,200}>$|(?i:<private>)).*"
)
_CUT = "\0"  # ends a sentence that has lost its rest, and may now say something else
_QUOTATION = r'["“][^"“”]*["”]|`[^`\n]*`'
_SENTENCE_END = r"(?i)(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)\s+"
_WRAPPED = r"(,|\b(?:the|an?|and|or|to|of|in|on|for|with|before|after|when|unless|you)) *\r?\n(?=[a-z])"
_QUOTED_LINE = r"[>|+$❯⏺⎿]|//|\t|    |\d+[→|\t]"
_ANNOUNCES_PASTE = (
    r"(?i)\b(?:this|these|following|here|below|says?|said|reads|wrote|pasted?|file|contents?|output|error"
    r"|logs?|review|comments?|feedback|readme|docs?|\w+\.\w{1,4})\b[^:.!?]{0,60}:(?:\s|$)"
    r"|^(?:please )?(?:translate|summari[sz]e|proofread)\b[^:.!?]{0,60}(?::\s|:?$)"
)
_ANNOUNCES_OWN = (
    r"(?i)^(?:always|never)\b[^:.!?]*: \S|^(?!.*\b(?:says?|said|reads|wrote|pasted?|file|output|readme)\b.*:)"
    r".*\b(?:remember|from now on|in this (?:repo|project)|(?:my|our) (?:rule|pref|convention))"
)
_BULLET = r"^(?:[-*]|\d+[.)]) "
# Users tack a rule onto a request, such as the rule about a commit's credits onto the request to commit.
_NEW_THOUGHT = "|".join([
    r"(?i) - (?=let'?s |we )",
    r"(?:,|,? and|,? but) (?=(?:don'?t|do not|never) [^,]*(?:co-?author|attribution))",
    r"(?:,? and|,) (?=from now on,? \w)",
    r"(?<=author), (?=then|and|commit|push|make)",
])  # fmt: skip
# The gate. Every Stop compiles it, so it only finds words: rules.py looks at what they do in the sentence.
_CUE = (
    r"\b(?:always|never(?! ?mind)|ever|from now on|(?:going|moving) forward|next time|as a rule|convention"
    r"|(?:every|each|all) (?:commit|push|pr)s?|whenever (?:you|we)|(?:every|each) time you"
    r"|prefer|remember(?! (?:when|what|how))|we(?:'ve| have)? (?:(?:don'?t |do not |only )?use|decided|agreed"
    r"|switched)|(?:stop|quit|you keep) \w+ing|i (?:hate|dislike)|rather you|told you|you forgot|you must"
    r"|in (?:this|all my) (?:repo|project|codebase)\w*|всегда|никогда|впредь|запомни|предпочитаю)\b"
    r"|\b(?:wherever|everywhere|better (?:not )?to|principle|directive)\b"
    # These count only where a sentence begins.
    r"|^(?:\W*(?:and|but|so|also|please|pls|btw|ok|no|ugh|important)\b)*\W*"
    r"(?:don'?t|do not|avoid|only use|in (?:the )?future|our (?:\w+ )?(?:policy|rule)"
    rf"|use \S+ (?:not|instead of|rather than)|(?:absolutely )?no (?:more )?{PEEVE})\b"
    r"|^no[,.!] (?:use|run|put|write|import) "
    r"|^(?!the )(?:\S+ ){0,2}\w\w+s must "
)
# Most sentences with one of these are about the task in hand, so they count only beside a word of the craft.
_WEAK_CUE = (
    r"\bmust\b|(?:[,;:]| so| and| but) (?:don'?t|do not|avoid)\b|^(?:keep |no (?!need)\w+ (?:\w+ )?in )"
    r"|^(?:ask|run) .*before|^(?:when|before|after) (?:you \w+|\w+ing)[^,]*, (?:use|put|keep|write|run)\b"
    r"|^(?!the )(?:\S+ ){0,3}(?:\w\w+s|code|pr) (?:should|ha(?:ve|s) to|need)"
    r"|^(?:all|every|each) .*(?:should|needs)"
)
_FOR_NOW = r"\b(?:now(?! on)|yet|today|tonight|yesterday|this time|at the moment|for the time being|until)\b"
# A question that only asks politely: "Could you stop adding comments?"
POLITE = r"(?i)^(?:can|could|would|will) you (?:please )?(?=stop \w+ing|always|never|avoid)"


def unquoted(text: str) -> str:
    """Blank out quotations and inline code, which are not the user's own words. The length is kept."""
    return re.sub(_QUOTATION, lambda found: "_" * len(found[0]), text)


def sentences(text: str) -> list[str]:
    """Split a user's text into sentences, never inside a quotation."""
    cuts = [0, *(at for gap in re.finditer(_SENTENCE_END, unquoted(text)) for at in gap.span()), len(text)]
    return [text[start:end] for start, end in zip(cuts[::2], cuts[1::2], strict=True)]


def own_sentences(prompt: str) -> Iterator[str]:
    """Yield a prompt's sentences, without code blocks, quoted lines and anything after a paste begins."""
    text = prompt.strip()
    if len(text) > _TYPED_CHARS or text.count("\n") > _TYPED_LINES:
        text = text[:_TYPED_CHARS].partition("\n")[0]
    text = re.sub(_NOT_OWN, f"{_CUT}\n>", text)
    text = re.sub(_QUOTATION, lambda found: f"{_CUT}\n>" if "\n" in found[0] else found[0], text)
    for line in re.sub(_WRAPPED, r"\1 ", text).splitlines():
        if re.match(r"#+ |---", line):
            return
        bare = unquoted(line)
        paste = None if re.search(_ANNOUNCES_OWN, bare) else re.search(_ANNOUNCES_PASTE, bare)
        if line.strip() and not re.match(_QUOTED_LINE, line):
            typed = line[: paste.end()] if paste else line
            yield from sentences(re.sub(_BULLET, "", typed.strip()))
        if paste:
            return


def lasting_sentences(prompt: str) -> list[str]:
    """Return the sentences that may state a preference, a correction, a convention or a decision."""
    if prompt.lstrip().startswith(("/", "!")):
        return []
    typed = own_sentences(prompt.replace("’", "'"))
    said = [part for each in typed for part in re.split(_NEW_THOUGHT, each)]
    whole = [each for each in said if len(each) <= LONGEST and not each.endswith(_CUT)]
    stated = [each for each in whole if not each.endswith("?") or re.match(POLITE, each)]
    return [each for each in stated if _may_last(unquoted(each).lower())]


def _may_last(bare: str) -> bool:
    has_cue = re.search(_CUE, bare) or (re.search(_WEAK_CUE, bare) and re.search(CRAFT, bare))
    return bool(has_cue) and not re.search(_FOR_NOW, bare)


def _as_stored(text: str) -> str:
    return text.replace("’", "'").replace("•", "·")


def mark_of(sentence: str) -> str:
    """Return a sentence's mark: its length and checksum, which find it again but hold none of its text."""
    return f"{len(sentence)}-{checksum(_as_stored(sentence))}"


def marked_sentences(text: str, marks: Collection[str]) -> dict[str, str]:
    """Return the marked sentences that the text still holds, by mark."""
    starts = [word.start() for word in re.finditer(r"\S+", text)]
    lengths = {int(mark.partition("-")[0]) for mark in marks}
    pieces = (text[start : start + length] for start in starts for length in lengths)
    return {mark: piece for piece in pieces if (mark := mark_of(piece)) in marks}
