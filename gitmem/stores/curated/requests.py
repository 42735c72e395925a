"""Whether a prompt asks to change memory.

"Forget" and "remember" mostly steer the task in hand: "Forget the tests, just build it". So they count only
when they are said to the agent, about something that memory holds, and not for the moment alone.
"""

import re

from gitmem.stores.curated.rules import FILLER, LASTING_WORDS, is_errand
from gitmem.stores.curated.statements import own_sentences, unquoted

_COMMAND = r"^/(?:gitmem:|prompts:)?(?:mb )?(?:remember|forget)\b|^\$(?:remember|forget)\b"
_ASKING = r"\b(?:please|(?:can|could|would|will) you|(?:want|need|like) you to|you (?:can|should|must))"
_ADVERBS = r"(?:(?:please|also|just|now|then|always) )*"
_OPENING = rf"(?:^|{_ASKING} ){_ADVERBS}"
_CLAUSE = rf"(?:^|[,;:—-] |{_ASKING} |\b(?:and|but|so) ){_ADVERBS}"

_MEMORY = (
    r"(?:(?:your|the project|project|global|pinned|curated|long-term) memor(?:y|ies)\b"
    r"(?! (?:us(?:e|age)|leak|alloc|limit|footprint|pool|bar|map|manag|layout|model|bank))"
    r"|MEMORY\.md|mem\.[g-z]{7})"
)
_ENTRY = r"(?:(?:entr|polic|memor)(?:y|ies)|(?:fact|rule|preference|convention|decision|note)s?)"
_NAMES_MEMORY = "|".join([
    rf"{_OPENING}(?:update|change|correct|remove|delete) .{{0,80}}\b{_ENTRY}\b.{{0,80}} (?:in|from) memory\b",
    r"(?<!n't )(?<!not )(?<!never )"
    r"\b(?:add|save|store|pin|put|write|update|change|correct|remove|delete|drop|erase)\b"
    rf".{{0,200}}{_MEMORY}",
    rf"{_CLAUSE}(?:add|save|pin|commit) (?:this|that|it) (?:to|in) memory\b",
    r"^(?:add|save) to memory:",
    rf"{_CLAUSE}forget\b.{{0,200}}(?:{_MEMORY}|\bfrom memory\b|\b(?:permanently|for good|forever)\b)",
])  # fmt: skip

_NO_FACT = r"when|how|why|what|where|whether|if|me|the time|(?:about )?(?:it|that)\W*$"
_REMEMBER = "|".join([
    rf"{_OPENING}(?:remember|memori[sz]e|(?:keep|bear) in mind)\b(?![-_.(]\w| (?:{_NO_FACT})(?!\w))",
    rf"{_CLAUSE}(?:remember|memori[sz]e) (?:it|that|this)\W*$",
    rf"{_CLAUSE}(?:remember|(?:keep|bear) in mind)[:,] ",
    rf"{_CLAUSE}(?:remember|(?:keep|bear) in mind|(?:don'?t|do not|never) forget)[:,]? (?:that|i|we|my|our) ",
    rf"{_CLAUSE}(?:remember|(?:don'?t|do not|never) forget)\b(?=.*{LASTING_WORDS})",
    r"\bзапомни",
])  # fmt: skip
_STATED = r"(?:i|we|you)(?:'ve| have)? (?:\w+ )?(?:said|told|mentioned|asked|know|learn|remember|saved|pin)"
_DETAIL = r"(?:name|address|e-?mail|number|birthday|url|hostname|password|token|key|timezone)"
_FORGET = "|".join([
    rf"{_CLAUSE}forget (?:about )?(?:"
    r"that (?!one\b|for\b|and\b|then\b|idea|approach|plan|last)[\w']+ \w"  # a clause: "that we use pnpm"
    r"|(?:i|we) \w"
    rf"|(?:what|everything|anything|all|the \w+)(?: that)? {_STATED}.* (?:about|on|regarding) "
    r"|(?:everything|anything) about "
    r"|_"  # a quotation
    rf"|(?:(?!and |then )[\w'./-]+ ){{0,5}}(?:{_ENTRY}|{_DETAIL})"
    r"(?:\W*$|[,;:]| (?:about|on|that|for|of|to|which|saying|and|please|i|we|you)\b| _))",
    rf"{_ASKING} forget (?:that|this)\W*$",
    r"(?<!не )\bзабудь(?:те)?(?:,? что| .{0,60}(?:правил|факт|памят|предпочтени))",
])  # fmt: skip
_FOR_THE_MOMENT = (
    r"\b(?:for (?:now|today|the moment|a (?:moment|second|minute|while)|this (?:one|task|pr|branch|change))"
    r"|this time|right now)\b"
)
# What follows a real request is its reason or the new fact, not the next thing to do.
_REASON = r"(?:i|we|you|it|that|this|they|the|my|our|use|please|thanks?|because|since|as|which|not|_+)\b"
_GET_ON_WITH_IT = (
    rf"\bforget\b.*(?:(?:[,;]| [—-]) (?!{_REASON})\w"
    r"|\band (?:just|let'?s|focus|go|move|get|make|fix|build|ship|start|write|run|try|do)\b)"
    r"|\b(?:пока|просто)\b"
)


def _asks(sentence: str) -> bool:
    def has(pattern: str) -> bool:
        return re.search(pattern, sentence, re.IGNORECASE) is not None

    if has(_COMMAND) or has(_NAMES_MEMORY):
        return True
    is_question = sentence.endswith("?") and not has(_ASKING)
    if is_question or has(_FOR_THE_MOMENT) or is_errand(sentence):
        return False
    return has(_REMEMBER) or (has(_FORGET) and not has(_GET_ON_WITH_IT))


def asks_for_a_change(prompt: str) -> bool:
    """Return whether the user, in their own words, asks to remember, update or forget something."""
    said = (re.sub(FILLER, "", sentence) for sentence in own_sentences(prompt.replace("’", "'")))
    return any(_asks(unquoted(each.replace("`", ""))) for each in said)
