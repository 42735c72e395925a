"""The two git commands that tell a process where it is. A hook starts them before it imports the rest."""

from gitmem.adapters.git.process import Folder
from gitmem.adapters.git.remembered import RememberedProcess

_FOLDERS = ("--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir")
READ_SETTINGS = ("config", "-z", "--show-scope", "--get-regexp", r"^(gitmem\..*|user\.name|user\.email)$")


class RepositoryLookup:
    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.folders_and_head = RememberedProcess(folder, "rev-parse", *_FOLDERS, "-q", "--verify", "HEAD")
        self.settings = RememberedProcess(folder, *READ_SETTINGS)
