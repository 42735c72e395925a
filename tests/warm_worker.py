"""Starting the warm worker, and a prompt that only search by meaning can answer."""

from harness import until

# It shares too few words with "Orders were charged twice" for keywords to find that session.
NEAR = "why were orders billed double by the card provider, repeated payments?"


def warm(repo):
    """Start the worker, wait until it has loaded the model, and return its process id."""
    repo.chat().start()
    until(lambda: "worker is warm" in repo.mem("doctor"))
    rows = [
        row
        for row in repo.run("ps", "-eo", "pid,args", "-ww").stdout.splitlines()
        if f"--worker {repo.root} " in row
    ]
    (worker,) = rows
    return int(worker.split()[0])
