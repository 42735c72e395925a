"""Telling, without a model, whether a sentence is a standing rule: one that holds in later chats too.

Four signals decide: the sentence's form, whether it is tied to the moment, whether it speaks of things in
general, and whether the prompt around it sets a task.
"""

import re

from gitmem.stores.curated.statements import POLITE, lasting_sentences, own_sentences, unquoted

FILLER = (
    r"(?i)^(?:(?:ok(?:ay)?|and|but|also|so|oh|ugh|hey|nope|yes|yeah|btw|fyi|note|actually|please|pls|thanks"
    r"|no(?! +(?!don'?t|do not|never|use|stop|we |please)\w)|again(?=[,:])"
    r"|(?:important|rule|reminder|one (?:more )?thing)(?=:))\b(?!-\w)[^\w`*\"“]+)+"
)
# A project takes one of each group.
RIVALS = """npm pnpm yarn bun, pip uv poetry pipenv pdm, tabs spaces, jest vitest mocha,
    pytest unittest nose, black ruff yapf, eslint biome, maven gradle, webpack vite,
    postgres postgresql mysql sqlite, docker podman"""
_TOOL = f"(?:{'|'.join(RIVALS.replace(',', '').split())})"
_PROJECT = r"(?:repo|repository|project|codebase)"
# A bare "remember you have a debugger" is a nudge, and not a request to keep anything.
_REMEMBER = (
    r"(?i)^(?:remember(?: that| this|[,:]| to(?= .*(?:always|never|every|prefer|call me|answer|reply))"
    rf"| to(?= .*\b{_TOOL}\b)|(?= (?:i|we|my|our)\b))|запомни)[,:]? (?!(?:when|what|how|why|where)\b)"
)
# "Remember to run the tests" is a step of the task in hand. A choice of tool or manner is not.
_ERRAND = (
    r"(?i)\bremember,? (?:not )?to (?!(?:not )?(?:use|prefer|avoid|call me|answer|reply|respond|speak)\b)"
)
LASTING_WORDS = (
    r"\b(?:always|never|ever|every|each time|whenever|from now on|going forward|future|next time|prefer"
    r"|before (?:each|any|\w+ing)|in (?:this|all|any) (?:repo|project|codebase))"
)
_DONT = r"(?:don'?t|do not)"
_PAST = r"(?!embed\b|\w*eed\b)\w+ed\b"
_MISHAP = r"get|got|see|saw|ha[dv]|did|said|hit|forg[eo]t|break|end up|run into|seem"
_OPENING = (
    r"^(?:(?:in|for|across|when|whenever|before|after|globally)\b[^,]{0,60}, )?"
    r"(?:please |make sure (?:to|you) )?"
)

# How work is done, as opposed to what the program does. "Results must be sorted" is a feature.
_PRACTICE = (
    r"(?:commit(?:s|ted| messages?| subjects?)|prs?|pull requests?|branch(?:es| names)|main|master|replies"
    r"|answers|production)\b"
)

# Signal 1, the form. These forms say by themselves that they are meant to last.
_LASTING = "|".join([
    rf"{_OPENING}(?:always|never|{_DONT} ever|всегда|никогда|впредь) (?!mind|seen|heard|been|the |{_PAST})",
    # A bare "you always" is a complaint.
    rf"(?:^we|\b(?:we|you) (?:should|must)|\bthat you) (?:always|never) (?!{_MISHAP}|{_PAST})",
    r"^i (?:always|never) (?:want|use)|, ever\W*$|^as a rule\b",
    r"\bfrom now on\b|^(?:going forward|in (?:the )?future|next time)\b(?!,? (?:i|it|we (?!should|must))\b)",
    r"^(?:whenever|every time|each time) you\b[^,]*, (?!(?:i|it|the|you)\b)",
    r"^(?:please )?use .* for (?:all|every) (?:commit|pr|new)",
    r"^(?:please |make sure to |remember to )?(?:run|ask|check|update)\b.* (?:before|after) (?:every|each)"
    r" (?:commit|push|pr|release|change|task)\b",
    r"^(?:i (?:really |generally |usually |much )?|(?=.* over ))prefer (?!an?\b|the\b|option|your)",
    rf"^in (?:this|all my) {_PROJECT}s?,? "
    r"(?:we (?!want|need|have|had|are|can)|use|always|never|all|every|\w+s )",
    rf"^(?:we |{_DONT} )?use .* in this {_PROJECT}",
    rf"^we(?:'ve| have)? (?:(?:{_DONT} |no longer |only )?use (?!the|an?\b)|decided|agreed|switched)",
    r"^(?:our|the) (?:\w+ )?(?:convention|policy|rule)(?: here)? is\b",
    r"\b(?:we should|let'?s) .*\b(?:us(?:e|ing)) .*\b(?:wherever|everywhere)\b",
])  # fmt: skip
# These correct the agent, and last only if the other signals agree. `rest` is what they are about.
_NO_HABIT = (
    r"worry|bother|know|think|see|care|mind|understand|get|have|need|want|like|remember|recall|seem|work"
    r"|start|begin|implement|proceed|continue|wait|try|retry|look|go|do|be|stop"
)
_CORRECTING = (
    rf"{_OPENING}(?:(?:you (?:must|should)(?: not|n'?t)|{_DONT}|i told you not to|stop(?= \w+ing\b)"
    rf"|quit) (?!(?:{_NO_HABIT})(?:ing)?\b)[\w-]+|avoid|no(?= [\w -]+ in {_PRACTICE})"
    r"|(?:only )?use(?=.*\b(?:not|never|instead of|rather than) )|only use)(?P<rest> .+)"
)
_OBLIGING = (
    r"^(?P<rest>(?:(?:all|every|each|new) (?:[\w-]+ ){1,3}?|(?:[\w-]+ ){0,2}?[\w-]+s ))"
    r"(?P<verb>must|should|ha(?:ve|s) to|needs?(?: to)?) (?!be \w+ing\b|be able|have \w+(?:ed|en)\b)"
    r"(?!(?:be )?(?:go|pass|work|fine|green|fix|remov|delet|updat|chang|add)\w*\W*$)"
)
_ROUTINE = (
    rf"{_OPENING}(?:(?:you|we) (?:must|should|have to|need to) )?(?:run|ask|check)\b.* before (?:you )?"
    r"(?:commit|push|add|install|delet|open|merg)\w*"
    r"|^(?:when|before|after)(?: you \w+| \w+ing) (?:\w+ )?\w+s, (?:use|put|keep|write|run)\b"
)

# Signal 2: words that tie a sentence to its moment, or show that the user does not assert it.
_PASSING = (
    r"\b(?:now(?! on)|yet|today|tonight|yesterday|this time|at the moment|for the time being|until|myself"
    r"|above|below|i'?ll|i (?:think|guess|asked|don'?t think)|maybe|might|wonder|not true|says?(?! _)|said"
    r"|thinks)\b|:$|^(?:why|how come|if we)\b|#\d|\b(?:lines?|comments?|options?|steps?|items?|pr) \d"
    rf"|\b(?:this|these|those)\b(?! {_PROJECT}|[^:]*: \S)|\[private\]"
    r"|(?:^|\b(?:in|on|for|of|to|with|from) |^(?:\S+ ){1,2}?(?:use |do )?)that\b(?! you)"
    r"|\b(?:always|never) \w+ (?:it|them|that)\b|^(?:\S+ ){0,2}(?:ever \w+ |use )?(?:it|them)\b"
    # A request to act, after the part that looked like a rule.
    r"|(?:[,;]| -) (?:(?:so|and|but) )?(?:please \w|(?:can|could|would) you|let'?s|just\b|only \w+\W*$"
    r"|(?:is|are|do|does|why|any) |(?:migrate|replace|fix|remove|delete|change|update) (?:it|that))"
)
_WE_USE_AND_ACT = r"^we .*[,;] .*\b(?:it|them|that)\b|^we (?!should|must).* in \S+\.\w{1,4}\b"
# After the name of a tool, "here" means the project.
_HERE = r"(?<!convention )(?<!rule )\b(?:here|there)\b(?! (?:is|are)\b)"
_TOOL_HERE = rf"\b({_TOOL}|^we use \S+) here\b"
# "Don't change anything" asks for an answer in place of an edit.
_HANDS_OFF = (
    r"\b(?:chang|edit|modify|touch|writ|mak|fix|commit|push)\w* (?:any )?"
    r"(?:anything|(?:code )?changes|edits|code|files|behaviou?r)(?: else)?\W*(?:$|,)"
)

# Signal 3: it speaks of a kind of thing ("commits"), not of one thing ("the commit", "setup.py").
_PARTICULAR = (
    r"^\W*(?:the|an?|my|our|your|other|both|some|anything)\b|\b(?:in|on|to|for|from) (?:the|an?)\b|\b\d+\b"
)
_SHORT = 120  # characters; a longer sentence explains a case
_FILE = r"\w\.(?:py|[jt]sx?|go|rs|rb|java|md|json|ya?ml|toml|css|html|sh|lock)\b"
_CRAFT = (
    rf"\b(?:{_PRACTICE}|(?:test|comment|docstring|import|function|method|variable|name|migration|error"
    r"|secret|log|component|module|script|type|endpoint|handler|exception|config|commit|change)s?\b"
    r"|code\b|quer(?:y|ies)|dependenc|class)"
)

# Signal 4: the prompt sets a task, so its other sentences are most likely that task's requirements.
_TASK = (
    r"(?:^|\b(?:can|could|would) you (?:please )?|\blet'?s |\bi(?: want|'d like| need)(?: you)? to )"
    r"(?:add|write|create|build|implement|refactor|fix|make(?! sure)|change|update|remove|rename|move|migrate"
    r"|generate|review|convert|replace|investigate|debug|explain|design|rewrite|analy[sz]e|find|read|look)\b"
)
_MOST_OTHERS = 3  # sentences without a cue; a prompt with more discusses a task, even if it commands none
_BEHAVIOUR = r"^(?:always|never) (?:return|throw|raise|show|display|block|retry|send|render|accept|allow)\b"
_EVERYWHERE = (
    r"(?i)\b(?:in|for|across) (?:all|every|any)(?: of)?(?: my)? (?:project|repo)|^(?:remember )?globally\b"
)


def is_errand(sentence: str) -> bool:
    """Tell whether a sentence says "remember to" of something that is to be done once."""
    return bool(re.search(_ERRAND, sentence)) and not re.search(LASTING_WORDS, sentence, re.IGNORECASE)


def _asked_to_remember(text: str) -> re.Match[str] | None:
    return None if is_errand(text) else re.match(_REMEMBER, text)


def as_entry(sentence: str) -> str:
    """Return the sentence without the words that only lead up to it."""
    text = re.sub(FILLER, "", sentence)
    if polite := re.match(POLITE, text):
        return text[polite.end() :].rstrip("?")
    asked = _asked_to_remember(text)
    return text[asked.end() :] if asked else text


def _bare(text: str) -> str:
    plain = unquoted(text).replace("’", "'").replace("*", "").lower()
    return re.sub(_TOOL_HERE, r"\1", plain)


def _is_passing(bare: str) -> bool:
    return any(re.search(pattern, bare) for pattern in (_PASSING, _HANDS_OFF, _WE_USE_AND_ACT))


def _is_general(bare: str) -> bool:
    """Tell whether the sentence corrects or obliges, and speaks of things in general."""
    if len(bare) > _SHORT or re.search(_FILE, bare) or re.search(rf"{_DONT} forget", bare):
        return False
    if found := re.search(_CORRECTING, bare):
        is_choice = re.match(r"use \S+,? (?:not|never|instead of|rather than)", bare)
        if is_choice and not re.search(rf"\b{_TOOL}\b|{_CRAFT}|[_.]\w", found["rest"]):
            return False  # "use blue, not green"
        return not re.search(_PARTICULAR, found["rest"].partition(",")[0])
    if found := re.search(_OBLIGING, bare):
        return bool(re.search(_CRAFT, found["rest"]) and not re.search(_PARTICULAR, found["rest"]))
    return bool(re.search(_ROUTINE, bare))


def _is_rule(sentence: str, in_task: bool, listed: bool) -> bool:
    bare = _bare(as_entry(sentence))
    if _is_passing(bare) or re.search(_HERE, bare):
        return False
    if _asked_to_remember(re.sub(FILLER, "", sentence)):
        return True
    if re.search(_LASTING, bare):
        return not (in_task and (listed or re.search(_BEHAVIOUR, bare)))
    is_habit = re.match(r"(?:stop|quit) ", bare) or re.search(rf"\b{_PRACTICE}", bare)
    # An item of a list most likely answers one of the agent's questions.
    may_last = bool(is_habit and not (in_task and listed)) or not (in_task or listed)
    return may_last and _is_general(bare)


def standing_rules(prompt: str) -> list[str]:
    """Return the sentences of a prompt that are standing rules."""
    prompt = prompt.replace("’", "'")
    said = lasting_sentences(prompt)
    others = [_bare(as_entry(each)) for each in own_sentences(prompt)] if said else []
    in_task = len(others) - len(said) > _MOST_OTHERS or any(re.search(_TASK, each) for each in others)
    items = re.findall(r"(?m)^ *(?:[-*]|\d+[.)]) (.*)", prompt)
    return [each for each in said if _is_rule(each, in_task, any(each in item for item in items))]


def correction(sentence: str) -> str:
    """Return the entry that a correction becomes once a second chat repeats it, or "" if it is none."""
    text = re.sub(r"(?i)^you forgot to\b", "Don't forget to", as_entry(sentence))
    text = re.sub(r"(?i) (?:here|again)\b(?=[,.!;]|$)", "", text)
    bare = _bare(text)
    overrules = re.match(
        r"(?i)no(?:pe)?[,.!] (?:use |(?:run|put|keep|write|import) .* (?:with|in|from) )", sentence
    )
    has_form = overrules or bare.startswith(("never", "always")) or re.search(_CORRECTING, bare)
    return (
        text
        if (has_form or _is_general(bare)) and not _is_passing(bare) and not re.search(_HERE, bare)
        else ""
    )


def is_global(sentence: str) -> bool:
    return re.search(_EVERYWHERE, sentence) is not None
