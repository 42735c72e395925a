"""Secrets caught, text damaged, and growth of time: scripts/run python benchmarks/redaction.py FOLDER

FOLDER holds a sessions.jsonl with no secrets in it.
"""

import argparse
import random
import re
import string
from functools import partial
from pathlib import Path

from data import read_lines
from fuzz_targets import SEEDS, TARGETS
from timing import seconds

from gitmem.base.redact import redact

# Ways in which people paste a secret (§), written apart from the tests and not used to tune the redactor.
PASTED = r"""
DATABASE_URL="postgresql://app:§@db.example.invalid:5432/shop?sslmode=require"
  STRIPE_WEBHOOK_SECRET: '§'
spring.datasource.password=§
client = OpenAI(api_key="§")
headers = {"Authorization": "Token §"}
docker run -e POSTGRES_PASSWORD=§ postgres:17
kubectl create secret generic db --from-literal=password=§
amqps://worker:§@mq.example.invalid/vhost
DefaultEndpointsProtocol=https;AccountName=shop;AccountKey=§;
Cookie: session=§; theme=dark
secret_key_base: §
resource "db" "main" { master_password = "§" }
the admin login is root / §
jdbc:mysql://db.example.invalid/shop?user=app&password=§
git clone https://oauth2:§@example.invalid/team/app.git
$env:GH_TOKEN = "§"
openssl enc -aes-256-cbc -pass pass:§
gh secret set DEPLOY_KEY --body "§"
define('DB_PASSWORD', '§');
requests.get(url, auth=("app", "§"))
helm install app chart --set auth.rootPassword=§
SENTRY_DSN=https://§@errors.example.invalid/42
heroku config:set JWT_SECRET=§
pwd: §
System.setProperty("api.token", "§");
""".strip().splitlines()


def caught():
    chance, missed = random.Random(1), []
    for form in PASTED:
        secrets = ["".join(chance.choices(string.ascii_letters + string.digits, k=24)) for _ in range(20)]
        if sum(secret in redact(form.replace(r"\n", "\n").replace("§", secret)) for secret in secrets) > 1:
            missed.append(form)
    print(f"caught {len(PASTED) - len(missed)} of {len(PASTED)} forms; missed:", *missed, sep="\n  ")


def damaged(folder):
    turns = [turn for session in read_lines(folder / "sessions.jsonl") for turn in session["turns"]]
    texts = [text for turn in turns for text in (turn["prompt"], turn["reply"], *turn["files"]) if text]
    print(f"changed {sum(redact(text) != text for text in texts)} of {len(texts)} ordinary texts")


def growth(name, size):
    """Each piece of a sample is repeated in its place. Linear time grows 8-fold with 8 times the input."""
    rows = []
    for seed in SEEDS[name]:
        for piece in {*re.findall(r"\S+\s?|\w+|\W", seed)}:
            pumped = (seed.replace(piece, piece * (n // len(piece)), 1).encode() for n in (size // 8, size))
            small, large = (seconds(partial(TARGETS[name], text)) for text in pumped)
            rows.append((large, large / small, piece))
    large, factor, piece = max(rows)
    print(f"{name}: slowest of {len(rows)} is {piece!r}: {large:.2f} s, {factor:.0f}-fold")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--size", type=int, default=80_000)
    options = parser.parse_args()
    caught()
    damaged(options.folder)
    for name in SEEDS:
        growth(name, options.size)


if __name__ == "__main__":
    main()
