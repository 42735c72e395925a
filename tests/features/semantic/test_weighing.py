"""How nearness in meaning is weighed, on made-up vectors."""

import numpy as np
import pytest

from gitmem.features.inject.same_subject import Signals, related
from gitmem.stores.index.likeness import Likeness
from gitmem.stores.index.scanning import Scanner, block_cosines, packed
from gitmem.stores.index.vectors import Vectors

AXES = np.eye(64, dtype=np.float32)
TOPIC = AXES[0]
ON_TOPIC, LONG, UNEMBEDDED = 1, 2, 3


def at_cosine(cosine, axis):
    return packed(cosine * TOPIC + (1 - cosine**2) ** 0.5 * AXES[axis])


@pytest.fixture
def vectors(tmp_path):
    with Vectors(tmp_path / "vectors.sqlite", wait=1) as vectors:
        vectors.add(ON_TOPIC, [(0, n, 0, at_cosine(cosine, n + 1)) for n, cosine in enumerate((0.4, 0.5))])
        vectors.add(LONG, [(0, n, 0, at_cosine(0.6 if n == 7 else 0, n + 3)) for n in range(30)])
        yield vectors


def test_a_block_on_the_topic_beats_a_long_one_with_a_lucky_passage(vectors):
    scanner = Scanner()
    scanner.load(vectors)
    first = [(each.checksum, each.passage) for each in scanner.nearest(vectors, TOPIC, 0)[:3]]
    assert first == [(ON_TOPIC, 1), (ON_TOPIC, 0), (LONG, 7)]


def test_a_chat_is_compared_with_the_mean_of_each_embedded_block(vectors):
    cosines = block_cosines(vectors, [packed(TOPIC)], [ON_TOPIC, LONG, UNEMBEDDED], 0)
    assert cosines == pytest.approx({ON_TOPIC: 0.58, LONG: 0.11}, abs=0.01)


@pytest.mark.parametrize(
    ("lead", "by_keywords", "near", "far"),
    [(0.05, False, True, False), (0.08, True, True, False), (0.2, True, True, True)],
)
def test_meaning_decides_a_doubtful_subject_and_keywords_stand_in_for_it(lead, by_keywords, near, far):
    candidates = {Likeness(lead, 20, 1, "id", "session", 0, ""): Signals(lead, age=0, shared=3)}

    def is_related(closeness):
        return bool(related(None, candidates, "", closeness))

    assert is_related(None) == is_related(lambda _: {}) == by_keywords
    assert (is_related(lambda _: {1: 0.9}), is_related(lambda _: {1: 0.2})) == (near, far)


def test_the_model_is_not_asked_about_a_hopeless_candidate():
    candidates = {Likeness(0.01, 2, 1, "id", "session", 0, ""): Signals(0.01, age=2)}
    assert related(None, candidates, "", lambda _: pytest.fail("the model was asked")) == []
