"""Where injection is decided: which of the past, if any, is put before the model with a prompt.

There are two reasons to speak. A passage answers a prompt that stands on its own (answers.py), or an earlier
chat is about the same thing as this one (same_subject.py). docs/ranking.md explains both.
"""

from collections.abc import Container
from functools import partial
from typing import NamedTuple

from gitmem.base.records import Hit, Meaning
from gitmem.features.inject.prompts import asks_about_the_past, asks_something_new, is_small_talk, own_words
from gitmem.features.inject.same_subject import closeness_to_chat, related, signals, telling_hit
from gitmem.stores.index.index import Index
from gitmem.stores.index.likeness import most_alike, said_so_far, subject_of
from gitmem.stores.index.matching import Hidden, Match, load, snapshot

FEWEST_SUBJECT_TERMS = 15  # a chat that has said less than this has no subject yet
SOME_EVIDENCE, STRONG_EVIDENCE = 0.1, 0.22
SPELT_OUT_CHARS = 100


class Asker(NamedTuple):
    """The chat that a prompt belongs to."""

    worktree: str
    hidden: Hidden  # its own session, and teammates' if they are not wanted
    branch: str = ""
    given: Container[str] = ()  # the ids of the entries that it already has


def relevant(
    index: Index, prompt: str, asker: Asker, limit: int, width: int = 240, meaning: Meaning | None = None
) -> list[Hit]:
    """Return the parts of the past that the chat should be told of, best first. For most prompts, none."""
    prompt = "" if is_small_talk(prompt) else own_words(prompt)
    hits: dict[str, Hit] = {}

    def offer(hit: Hit) -> None:
        if all(hit.summary != other.summary for other in hits.values()):
            hits.setdefault(hit.entry.id, hit)

    with snapshot(index):
        so_far = said_so_far(index, asker.hidden.key)
        subject = subject_of(index, so_far, prompt)
        alike = most_alike(index, subject, asker.worktree, asker.hidden)
        if bar := _bar_for_answers(prompt, so_far):
            from gitmem.features.inject.answers import answers  # most prompts are follow-ups

            alone = subject_of(index, {}, prompt) if so_far else None
            like_prompt = most_alike(index, alone, asker.worktree, asker.hidden) if alone else alike
            found, weights = answers(index, prompt, like_prompt, asker.worktree, asker.hidden, limit, meaning)
            for match in found if asks_about_the_past(prompt) else found[:1]:
                if match.score >= bar:
                    offer(_answering_hit(index, match, weights, width))
        has_subject = len(subject.weights) >= FEWEST_SUBJECT_TERMS
        candidates = signals(index, alike if has_subject else [], asker.hidden.key)
        unseen = {each: seen for each, seen in candidates.items() if each.entry_id not in asker.given}
        closeness = partial(closeness_to_chat, index, meaning, asker.hidden.key, prompt) if meaning else None
        for chance, likeness in related(index, unseen, asker.branch, closeness):
            if hit := telling_hit(index, likeness.block, subject, width):
                offer(hit._replace(score=chance))
        chosen = [hit for hit in hits.values() if hit.entry.id not in asker.given][:limit]
        return _with_reversals(index, chosen, asker) if chosen else []


def _answering_hit(index: Index, match: Match, weights: dict[str, float], width: int) -> Hit:
    from gitmem.stores.index.excerpts import answer  # most prompts get no row

    entry, part = load(index, match)
    text = answer(part, match.passage, weights, width, entry.title)
    return Hit(entry, part.anchor, part.when, text, False, 1 + match.score)  # above every chance


def _with_reversals(index: Index, hits: list[Hit], asker: Asker) -> list[Hit]:
    """Add what reverses the hits, beyond the limit. Leave out what the asking chat has itself reversed."""
    from gitmem.features.recall.rows import later_first
    from gitmem.stores.index.reversals import with_reversals  # most prompts have no hits

    paired = with_reversals(index, hits, asker.worktree, asker.hidden.kind)
    return later_first([hit for hit in paired if hit.entry.key != asker.hidden.key])


def _bar_for_answers(prompt: str, so_far: dict[str, int]) -> float | None:
    """Return the evidence that a passage needs to answer the prompt, or None if the prompt is a follow-up."""
    if asks_about_the_past(prompt):
        return SOME_EVIDENCE
    if len(so_far) >= FEWEST_SUBJECT_TERMS:
        return STRONG_EVIDENCE if asks_something_new(prompt, so_far) else None
    # A request of a few words matches by chance more easily than a question, or a task that is spelt out.
    is_telling = len(prompt) >= SPELT_OUT_CHARS or asks_something_new(prompt, so_far)
    return (SOME_EVIDENCE if is_telling else STRONG_EVIDENCE) if prompt else None
