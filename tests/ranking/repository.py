"""A scratch work tree over a clone, and the features that aictx logs for a query in it."""

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

Json = dict[str, Any]
# At least the length of the shortlist, so that the symbols of every candidate are logged.
LIMIT = "40"


def read_lines(path: Path) -> list[Json]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


class Repository:
    """It shares a clone's objects and has none of its refs, so history ends at the commit checked out."""

    def __init__(self, scratch: Path, clones: Path, name: str) -> None:
        owner, project = name.split("/")
        folders = [clones / f"{owner}+{project}", *sorted(clones.glob(f"*+{project}"))]
        self.source = next(f / git for f in folders for git in (".git", "repo") if (f / git / "objects").is_dir())
        self.home = scratch
        self.tree = scratch / project
        self.tree.mkdir()
        self.git("init", "--quiet")
        (self.tree / ".git/objects/info/alternates").write_text(f"{self.source.resolve()}/objects\n")

    def run(self, *command: str, **variables: str) -> subprocess.CompletedProcess[str]:
        environment = {"PATH": os.environ["PATH"], "HOME": str(self.home), "RAYON_NUM_THREADS": "1", **variables}
        return subprocess.run(
            command,
            cwd=self.tree,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )

    def git(self, *arguments: str) -> str:
        """A failure gives what was printed until then, since a clone may lack its largest files."""
        return self.run("git", "-c", "core.quotePath=false", *arguments).stdout

    def newest_commit(self) -> str:
        return self.git(f"--git-dir={self.source.resolve()}", "rev-parse", "HEAD").strip()

    def check_out(self, commit: str) -> bool:
        self.git("checkout", "--quiet", "--force", "--detach", commit)
        return self.git("rev-parse", "HEAD").strip() == commit

    def features(self, aictx: str, query: str) -> tuple[list[str], list[Json], dict[str, str]]:
        """The names of a file's features, each shortlisted file, and by path the undecoded JSON of its symbols."""
        done = self.run(aictx, "map", "query", "--json", "--limit", LIMIT, "--", query, AICTX_LOG="trace")
        done.check_returncode()
        names, files, symbols = [], [], {}
        for line in done.stderr.splitlines():
            match line.split("\t"):
                case [_, "file names", listed]:
                    names = json.loads(listed)
                case [_, "file", path, features]:
                    files.append({"path": path, "features": json.loads(features)})
                case [_, "symbols", path, listed]:
                    symbols[path] = listed
        return names, files, symbols


@contextmanager
def scratch_repository(clones: Path, name: str) -> Iterator[Repository]:
    with TemporaryDirectory() as scratch:
        yield Repository(Path(scratch), clones, name)
