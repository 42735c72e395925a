"""The command `demo`."""

import click

from gitmem.apps.cli.terminal import say
from gitmem.features.demo.scenes import scenes


@click.command()
def demo() -> None:
    """See gitmem at work in a scratch repository.

    It needs no key and no network, and leaves nothing behind.

    Example: git mem demo
    """
    for scene in scenes():
        say(scene.title, bold=True)
        say("".join(f"    {line}".rstrip() + "\n" for line in scene.output.splitlines()))
    say("To give your own repository a memory, run `git mem init` in it.")
