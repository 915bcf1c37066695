"""The branch that has the Neovim plugin at its top, where plugin managers look for it."""

from .project import ReleaseError, run

BRANCH = "nvim"
FOLDER = "editors/nvim"


def update_branch() -> str:
    """Copies each commit that changed the plugin. The same history gives the same commits, so the branch only grows.

    `git subtree split` does this too, but not every git has it.
    """
    if git("rev-parse", "--is-shallow-repository") == "true":
        raise ReleaseError("the branch needs the whole history; run `git fetch --unshallow`")
    parent: list[str] = []
    for commit in git("rev-list", "--reverse", "--first-parent", "HEAD", "--", FOLDER).split():
        name, email, date, subject = git("show", "--no-patch", "--format=%an%n%ae%n%cI%n%s", commit).split("\n")
        person = {"NAME": name, "EMAIL": email, "DATE": date}
        variables = {f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in person.items()}
        words = ["commit-tree", "--no-gpg-sign", *parent, "-m", subject, f"{commit}:{FOLDER}"]
        parent = ["-p", run("git", *words, variables=variables).decode().strip()]
    if not parent:
        raise ReleaseError(f"no commit has {FOLDER}; commit it first")
    git("branch", "--force", BRANCH, parent[1])
    return f"The branch {BRANCH} is at {parent[1]}."


def git(*words: str) -> str:
    return run("git", *words).decode().removesuffix("\n")
