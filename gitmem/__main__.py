"""The `git-mem` executable. Hooks and the worker are routed before click is loaded."""

import sys


def _launch(name: str) -> None:
    """For the command line, which may not import another front end."""
    import importlib

    importlib.import_module(f"gitmem.apps.{name}.app").main()


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] == ["hook"]:
        from gitmem.apps.hooks import entry

        entry.main(arguments[1:])
    elif arguments[:1] == ["--worker"]:
        from gitmem.apps.hooks.serving import serve_in_worker
        from gitmem.features.worker import loop

        loop.main(arguments[1], int(arguments[2]), serve_in_worker)
    else:
        import gc

        gc.set_threshold(100_000)  # imports make many objects, and no garbage
        from gitmem.apps.cli import app

        try:
            app.main(_launch)
        finally:
            gc.freeze()  # nor is it worth collecting at the end


if __name__ == "__main__":
    main()
