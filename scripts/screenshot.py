"""Rewrite docs/browser.svg from an invented history: scripts/run python scripts/screenshot.py"""

import asyncio
import os
import random
import re
import sys
import tempfile
import time
import uuid
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from harness import CHECKOUT, Repo

from gitmem.apps.tui.app import Browser
from gitmem.features.demo.scripted_chats import CHATS

QUESTIONS = [
    ("How are refunds matched to orders?", "By the provider's charge id, which each order stores."),
    ("Which tests cover the coupon rules?", "test_coupons.py covers stacking and expiry."),
    ("Where is the shipping rate chosen?", "In shipping.py, by weight band and country."),
    ("Why do invoices skip numbers?", "A number is drawn before the payment is confirmed."),
]


def fill(repo):
    chance, now = random.Random(1), time.time()
    for number in range(90):
        prompt, reply = QUESTIONS[number % len(QUESTIONS)]
        days_ago = 10 + number * 3 if number < 4 else chance.uniform(20, 48)
        chat = repo.chat(str(uuid.UUID(int=chance.getrandbits(128))), when=now - days_ago * 86400)
        chat.user(prompt).reply(reply)
    repo.mem("import", repo.home / "transcripts")
    for scripted in CHATS:
        chat = repo.chat(scripted.id, when=now - scripted.days_ago * 86400)
        for turn in scripted.turns:
            chat.user(turn.prompt)
            for name, text in turn.files.items():
                chat.write(name, text)
            chat.reply(turn.reply).stop()
            chat.when += 300
        repo.git("add", "--all")
        repo.git("commit", "-q", "-m", scripted.commit, f"--date=@{chat.when:.0f}")
    repo.git("revert", "--no-edit", "HEAD")
    repo.mem("flush")


async def picture():
    app = Browser()
    async with app.run_test(size=(100, 30)) as pilot:
        await pilot.pause(3)
        await pilot.press("down")
        await pilot.pause(3)
        return app.export_screenshot()


def main():
    with tempfile.TemporaryDirectory() as folder:
        repo = Repo.create(Path(folder).resolve()).init()
        fill(repo)
        os.environ.clear()
        os.environ.update(repo.env)
        os.chdir(repo.root)
        svg = asyncio.run(picture())
    svg = re.sub(r"(?s)@font-face \{.*?\}|<!--.*?-->", "", svg)
    svg = svg.replace("Fira Code,", "Menlo, DejaVu Sans Mono, Consolas,").replace(
        "<svg ", '<svg xml:space="preserve" ', 1
    )
    svg = svg.replace("font-size: 20px", "font-size: 20.26px")  # so that these fonts fill their cells
    (CHECKOUT / "docs/browser.svg").write_text(re.sub(r"\s*\n\s*", "\n", svg), encoding="utf-8")


if __name__ == "__main__":
    main()
