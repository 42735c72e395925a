"""gitmem installed by pip into a virtual environment of its own, as a user has it."""

import shutil
import sys
import sysconfig

from harness import CHECKOUT


def copy_of_checkout(folder):
    shutil.copytree(CHECKOUT, folder, ignore=shutil.ignore_patterns(".[!c]*", "__pycache__", "tests"))
    return folder


class Installation:
    """An environment that starts without gitmem, and comes first on the repository's PATH."""

    def __init__(self, repo, folder):
        self.repo, self.folder, self.python = repo, folder, folder / "bin/python"
        repo.run(sys.executable, "-m", "venv", "--without-pip", folder)
        (self.packages,) = folder.glob("lib/python*/site-packages")
        # The libraries are lent from the tests' own environment, so that no network is needed.
        (self.packages / "lent.pth").write_text(sysconfig.get_path("purelib"))
        repo.env["PATH"] = f"{folder / 'bin'}:{repo.env['PATH']}"

    def install(self, wanted):
        """Install a wheel, URL or source folder. An earlier version is removed first, as in any upgrade."""
        mode = "--force-reinstall" if (self.packages / "gitmem").exists() else "--ignore-installed"
        options = ("--no-deps", "--no-index", "--no-build-isolation", mode)
        self.repo.run(self.python, "-m", "pip", "install", *options, wanted)
        assert str(self.packages) in self.repo.run(self.python, "-c", "import gitmem; print(gitmem)").stdout
        return self
