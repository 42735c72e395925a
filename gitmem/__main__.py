"""The `git-mem` executable. Hooks, the server and the worker are routed before click is loaded."""

import sys

from gitmem.base import fast_start


def _launch(name: str) -> None:
    """Start another front end for the command line, which may not import one itself."""
    import importlib

    importlib.import_module(f"gitmem.apps.{name}.app").main()


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] == ["hook"]:
        from gitmem.apps.hooks import entry

        fast_start.run_as_hook(lambda: entry.main(arguments[1:]))
    elif arguments[:1] == ["--worker"]:
        from gitmem.features.worker import loop

        loop.main(arguments[1], int(arguments[2]))
    elif arguments[:1] == ["--server"]:
        from gitmem.apps.cli import app
        from gitmem.apps.hooks import server

        server.main(arguments[1], app.run_captured)
    elif arguments[:1] == ["--baseline"]:
        from pathlib import Path

        from gitmem.adapters.git.discovery import find_workspace
        from gitmem.features.capture.baselines import take_whole_baseline

        take_whole_baseline(find_workspace(Path(arguments[1])))
    else:
        if arguments[:1] == ["recall"]:
            from gitmem.apps.hooks.relay import relay_search

            relay_search(arguments)
        fast_start.collect_garbage_seldom()
        from gitmem.apps.cli import app

        app.main(_launch)


if __name__ == "__main__":
    main()
