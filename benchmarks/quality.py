"""Does recall find the right session, and does the prompt hook bring it and otherwise stay quiet?"""

import random
from collections import defaultdict
from statistics import mean, stdev

from data import bank_of, copy_name, session_id

SHOULD_INJECT = ("keyword", "task", "file")


def reciprocal_rank(question, ranked):
    """Among the first ten distinct sessions."""
    right = set(map(session_id, question["gold"]))
    return next(
        (1 / place for place, found in enumerate(list(dict.fromkeys(ranked))[:10], 1) if found in right), 0
    )


def banks(sessions, questions):
    for name in dict.fromkeys(question.get("bank") for question in questions):
        yield [s for s in sessions if s.get("bank") == name], [q for q in questions if q.get("bank") == name]


def ranking(sessions, questions, peers, modes, setup):
    """MRR for each system and, with both modes, what hybrid gains on keywords."""
    scores = defaultdict(list)
    for held, asked in banks(sessions, [question for question in questions if question["gold"]]):
        texts = [question["question"] for question in asked]
        found = {name: peer(held, texts) for name, peer in peers.items()}
        with bank_of(held) as repo:
            for mode in modes:
                setup(repo, mode)
                found[f"gitmem, {mode}"] = [repo.found(text, "-k", "10") for text in texts]
        for name, ranked in found.items():
            scores[name] += map(reciprocal_rank, asked, ranked)
    if len(modes) == 2:
        pairs = zip(scores["gitmem, keywords"], scores["gitmem, hybrid"], strict=True)
        scores["gain"] = [hybrid - keywords for keywords, hybrid in pairs]
    return {name: with_interval(values) for name, values in scores.items()}


def with_interval(values):
    """The mean, and half the width of its 95% confidence interval."""
    return f"{mean(values):.3f} ± {1.96 * stdev(values) / len(values) ** 0.5:.3f}"


def _injections(repo, questions, copies=1):
    """Whether each prompt got its session, or for one that has none, anything."""
    for question in questions:
        said = repo.chat().ask(question["question"])
        names = (copy_name(name, copy) for name in question["gold"] for copy in range(copies))
        right = any(session_id(name)[:8] in said for name in names)
        yield question["kind"], right if question["gold"] else bool(said)


def _shares(results):
    groups = {
        "right": [hit for kind, hit in results if kind in SHOULD_INJECT],
        "paraphrase": [hit for kind, hit in results if kind == "paraphrase"],
        "noise": [hit for kind, hit in results if kind.startswith("neg_")],
    }
    return {name: f"{sum(hits)}/{len(hits)}" for name, hits in groups.items() if hits}


def gate(repo, questions, copies):
    """In a bank of repeated sessions, any copy of the right one is right."""
    return _shares(list(_injections(repo, questions, copies)))


def gate_in_banks_of_three(sessions, questions):
    """Each question's session with two others, and one negative prompt."""
    chance, results = random.Random(1), []
    negatives = [question for question in questions if not question["gold"]]
    for place, question in enumerate(q for q in questions if q["kind"] in SHOULD_INJECT):
        right = [session for session in sessions if session["id"] == question["gold"][0]]
        others = chance.sample([session for session in sessions if session["id"] not in question["gold"]], 2)
        with bank_of(right + others) as repo:
            results += _injections(repo, [question, *negatives[place : place + 1]])
    return _shares(results)
