import os
import shutil
import subprocess
import sys
from contextlib import closing

import pytest
from fake_model import FakeModel
from fork_server import ForkServer
from harness import CHECKOUT, Repo
from servers import end_servers


def pytest_addoption(parser):
    parser.addoption("--real-processes", action="store_true", help="start Python anew for every command")
    parser.addoption("--server", action="store_true", help="let a server answer the hooks of every test")


def pytest_configure(config):
    if config.getoption("--server"):
        Repo.server = "on"


@pytest.hookimpl(tryfirst=True)  # before -m selects
def pytest_collection_modifyitems(items):
    for item in items:
        if "embedding_model" in item.fixturenames:
            item.add_marker("slow")


def require(reason):
    """Skip for a missing tool, except in CI, which installs them all."""
    if reason:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def fork_server(tmp_path_factory):
    with closing(ForkServer(tmp_path_factory.mktemp("fork-server"))) as server:
        yield server


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    """The repository that `repo` copies."""
    return Repo.create(tmp_path_factory.mktemp("template").resolve()).init()


@pytest.fixture
def make_repo(tmp_path, request):
    """Makes sealed repositories, and at the end waits for their workers and ends their servers."""
    marks = {mark.name for mark in request.node.iter_markers()}
    if not (marks & {"slow", "real_processes"} or request.config.getoption("--real-processes")):
        Repo.fork_server = request.getfixturevalue("fork_server")
    made = []

    def make(*init_flags, **options):
        made.append(Repo.create(tmp_path.resolve(), *init_flags, **options))
        return made[-1]

    yield make
    for repo in made:
        if repo.has_worker():
            repo.mem("flush", code=None)
    end_servers(tmp_path)
    Repo.fork_server = None


@pytest.fixture
def plain(make_repo):
    """A repository where `init` has not run."""
    return make_repo()


@pytest.fixture
def repo(plain, template):
    """A repository where `init` has run, with the bank committed and no client connected."""
    return plain.become_copy_of(template)


@pytest.fixture(scope="session")
def new_git():
    """The folder of a git that knows reftable."""
    for git in (CHECKOUT / ".tools/git/bin/git", shutil.which("git")):
        if os.path.exists(git) and b"--ref-format" in b"".join(_usage(git)):
            return os.path.dirname(git)
    return require("this needs git 2.45 or newer; .ci/run installs one in .tools/git")


def _usage(git):
    done = subprocess.run([git, "init", "-h"], capture_output=True)
    return done.stdout, done.stderr


@pytest.fixture(scope="session")
def embedding_model():
    """The folder of the real default model, downloaded once into .tools/."""
    program = "from gitmem.features.semantic.embedding import *; print(download(DEFAULT_MODEL))"
    env = os.environ | {"HF_HUB_CACHE": str(CHECKOUT / ".tools/models")}
    done = subprocess.run([sys.executable, "-c", program], env=env, capture_output=True, text=True)
    require(done.returncode and f"the embedding model could not be downloaded: {done.stderr[-200:]}")
    return done.stdout.strip()


@pytest.fixture
def model(repo):
    return FakeModel(repo)
