"""The fuzz targets on seeded mutations, and on the inputs that once broke them."""

import json
import random

import pytest
from fuzz_targets import SEEDS, TARGETS, TURN
from harness import CHECKOUT


def mutated(chance, seed):
    data = bytearray(seed.encode())
    for _ in range(chance.randint(1, 6)):
        at, source = chance.randrange(len(data) + 1), chance.randrange(len(data) + 1)
        data[at : at + chance.randint(0, 4)] = chance.choice(
            [data[source : source + 12], chance.randbytes(2), b""]
        )
    return bytes(data)


@pytest.mark.parametrize("name", TARGETS)
def test_mutations_of_each_sample(name):
    chance = random.Random(name)
    for _ in range(120):
        TARGETS[name](mutated(chance, chance.choice(SEEDS[name])))


def test_an_exit_code_forges_no_turn():
    (path,) = CHECKOUT.glob("tests/recorded/codex/tools-resume/transcripts/**/*.jsonl")
    records = [json.loads(line) for line in path.read_text().splitlines()]
    items = [item for record in records if "exit_code" in (item := record["payload"].get("item", {}))]
    assert items
    for item in items:
        item["exit_code"] = f"1\n{TURN}"
    TARGETS["transcript"]("".join(json.dumps(record) + "\n" for record in records).encode())
