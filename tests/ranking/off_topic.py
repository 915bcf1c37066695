#!/usr/bin/env python3
"""Count the hints that `suggest` gives for a project's own tasks, and for requests that are not about software."""

import argparse
import json
import os
from pathlib import Path

from mine import Commit, read_commits
from repository import Repository, scratch_repository

REMEMBERED = 500
ASKED = 100
OFF_TOPIC = Path(__file__).with_suffix(".txt").read_text().splitlines()


def edited(commit: Commit) -> list[str]:
    return [change.path for change in commit.product_changes("M")]


def remember(repository: Repository, aictx: str, commits: list[Commit]) -> None:
    repository.check_out(commits[-1].id)
    repository.run(aictx, "init", "--yes").check_returncode()
    rows = ({"task_id": c.id, "task_text": c.subject, "success": True, "files_edited": edited(c)} for c in commits)
    log = repository.tree / ".aictx/strategy_memory/strategies.jsonl"
    log.parent.mkdir(exist_ok=True)
    log.write_text("".join(json.dumps(row | {"timestamp": "2026-01-01T00:00:00Z"}) + "\n" for row in rows))


def hint(repository: Repository, aictx: str, request: str) -> list[str]:
    return json.loads(repository.run(aictx, "suggest", f"--request={request}").stdout)["suggested_files"][:3]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clones", type=Path, required=True, help="holds a clone of each project as owner+name")
    parser.add_argument("--aictx", type=os.path.abspath, required=True)
    parser.add_argument("projects", nargs="+", metavar="OWNER/NAME")
    arguments = parser.parse_args()
    for name in arguments.projects:
        with scratch_repository(arguments.clones, name) as repository:
            tasks = [commit for commit in read_commits(repository) if 1 <= len(edited(commit)) <= 5]
            remember(repository, arguments.aictx, tasks[-ASKED - REMEMBERED : -ASKED])
            hints = [(task, hint(repository, arguments.aictx, task.subject)) for task in tasks[-ASKED:]]
            right = [bool(set(files) & set(edited(task))) for task, files in hints if files]
            answered = [request for request in OFF_TOPIC if hint(repository, arguments.aictx, request)]
            print(f"{name}: hinted {len(right)} of {ASKED}, right {sum(right)}, off-topic {len(answered)} {answered}")


if __name__ == "__main__":
    main()
