#!/usr/bin/env python3
"""Turn commits into ranking cases: a query, a commit to ask it at, and the files and lines that answer it.

There are two kinds of case:

- `subject`: a commit's subject, which is like the title of a task.
- `report`: the same with a body, like a bug report. The lines that the commit added to tests stand for the steps to
  reproduce. Much of a real report is beside the point, so text from other commits is mixed in.
"""

import argparse
import json
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from repository import Json, Repository, read_lines, scratch_repository

SOURCE = re.compile(r"\.(py|c|h|cc|cpp|hpp|cs|go|java|js|jsx|mjs|ts|tsx|vue|php|rb|rs|sh|bash)$|^libexec/")
TEST = re.compile(r"(^|/)(tests?|__tests__|specs?|testdata|[\w.]+\.Tests)/|(^|/)test_|[._](test|spec)s?\.|Tests?\.")
NOT_PRODUCT = re.compile(r"(^|/)(docs?|examples?|samples|bench\w*|vendor|dist|scripts|website)/")
CHANGELOG = re.compile(r"change(s|log)|history|news|release|authors|contributors", re.IGNORECASE)
CHORE = re.compile(
    r"^(chore|style|ci|build|refactor|revert|merge|wip)\b|\b(typos?|bump\w*|lint\w*|clippy|rustfmt|gofmt|styleci|"
    r"clean ?up|whitespace|spelling|release|copyright|formatting|comments?|javadoc|docblocks?|renamed?)\b",
    re.IGNORECASE,
)
FIX = re.compile(r"\b(fix\w*|bug|crash\w*|regression|closes?|resolves?|incorrect\w*|wrong|panic)\b", re.IGNORECASE)
# A report does not start with the part of the project that its fix will change.
PREFIX = re.compile(r"^(\[[^]]*\]:?\s*|(Fixed|Refs) #\d+.*? -- |[\w/.,-]+(\([^)]*\))?!?:\s+)+")
TICKET = re.compile(r"\(?(#|gh-|GH-)\d+\)?")
TRAILER = re.compile(r"^([\w-]+-by|git-svn-id|change-id):.*$", re.IGNORECASE | re.MULTILINE)
HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))?")

NEWEST_COMMITS = 5000
# Consecutive commits are asked at one snapshot, since most of the time goes into checking out and indexing.
COMMITS_OF_A_SNAPSHOT = 100
CASES_OF_A_SNAPSHOT = 20
# The share of the commits that change only tests, documents or settings that is kept.
OTHER_SHARE = 0.06
MOST_TEST_LINES = 20
MOST_BODY = 1500
DAY = 86_400


@dataclass
class Change:
    path: str
    status: str
    old_blob: str


@dataclass
class Commit:
    id: str
    parent: str
    time: int
    subject: str
    body: str
    changes: list[Change]

    def title(self) -> str:
        return TICKET.sub("", PREFIX.sub("", self.subject)).strip()

    def product_changes(self, status: str) -> list[Change]:
        return [change for change in self.changes if change.status == status and is_product(change.path)]

    def answers(self) -> list[Change]:
        """The product's files that it edited, or else any others."""
        if any(is_product(change.path) for change in self.changes):
            return self.product_changes("M")
        return [change for change in self.changes if change.status == "M" and not CHANGELOG.search(change.path)]


@dataclass
class Text:
    """What a commit offers for the body of a report."""

    body: str
    tests: list[str]


def is_product(path: str) -> bool:
    return bool(SOURCE.search(path)) and not TEST.search(path) and not NOT_PRODUCT.search(path)


def read_commits(repository: Repository) -> list[Commit]:
    """No commit is an ancestor of one before it."""
    options = ["--no-merges", "--topo-order", "--no-renames", "--raw", "--no-abbrev", f"-{NEWEST_COMMITS}"]
    log = repository.git("log", *options, "--format=%x01%H%x02%P%x02%ct%x02%s%x02%b%x02", repository.newest_commit())
    commits = []
    for entry in log.split("\x01")[1:]:
        name, parent, time, subject, body, raw = entry.split("\x02")
        rows = [line.split(maxsplit=5) for line in raw.splitlines() if line]
        changes = [Change(path, status, old_blob) for _, _, old_blob, _, status, path in rows]
        commits.append(Commit(name, parent, int(time), subject, TRAILER.sub("", body).strip(), changes))
    return commits[::-1]


def possible_fixes(repository: Repository, commits: list[Commit], reports: list[Json]) -> set[str]:
    """A report does not name its fix. Any commit to its files counts, if it is near in time or starts from its text."""
    fixes = set()
    for report in reports:
        time = int(repository.git("log", "-1", "--format=%ct", report["commit"]))
        blobs = repository.git("ls-tree", "--object-only", report["commit"], "--", *report["files"]).split()
        for commit in commits:
            is_near = -30 * DAY < commit.time - time < 180 * DAY
            if any(c.path in report["files"] and (is_near or c.old_blob in blobs) for c in commit.changes):
                fixes.add(commit.id)
    return fixes


def is_usable(commit: Commit, chance: random.Random) -> bool:
    if not commit.parent or len(commit.changes) > 12 or not 1 <= len(commit.answers()) <= 3:
        return False
    if len(commit.title().split()) < 3 or CHORE.search(commit.subject):
        return False
    if not commit.product_changes("M"):
        return chance.random() < OTHER_SHARE
    return bool(FIX.search(commit.subject + commit.body)) or any(TEST.search(c.path) for c in commit.changes)


def read_diff(repository: Repository, commit: Commit) -> tuple[dict[str, list[int]], list[str]]:
    """The old lines that changed in each file, and the text of the lines added to tests."""
    lines: dict[str, list[int]] = {}
    added, path = [], ""
    for line in repository.git("show", "--format=", "--no-renames", "-U0", commit.id).split("\n"):
        if line.startswith("+++ "):
            path = line.removeprefix("+++ b/")
        elif hunk := HUNK.match(line):
            start = int(hunk[1])
            lines.setdefault(path, []).extend(range(start, start + max(int(hunk[2] or 1), 1)))
        elif line.startswith("+") and TEST.search(path) and line[1:].strip():
            added.append(line[1:200])
    return lines, added[:MOST_TEST_LINES]


def report(title: str, own: Text, others: list[Text], chance: random.Random) -> str:
    """A commit's body is written by someone who knows the cause, so it is often left out."""
    texts = [Text(own.body if not own.tests or chance.random() < 0.5 else "", own.tests)]
    texts += chance.sample(others, min(len(others), chance.randint(1, 3)))
    chance.shuffle(texts)
    tests = [line for text in texts for line in text.tests]
    return "\n".join([title, *(text.body for text in texts), "```", *tests, "```"])


def cases_at(repository: Repository, snapshot: str, commits: list[Commit], chance: random.Random) -> Iterator[Json]:
    listed = (line.split(maxsplit=3) for line in repository.git("ls-tree", "-r", snapshot).splitlines())
    blobs = {path: blob for _, _, blob, path in listed}
    diffs = [read_diff(repository, commit) for commit in commits]
    texts = [Text(commit.body[:MOST_BODY], tests) for commit, (_, tests) in zip(commits, diffs, strict=True)]
    for commit, (lines, _), text in zip(commits, diffs, texts, strict=True):
        answers = commit.answers()
        if not all(change.path in blobs for change in answers):
            continue
        # Line numbers hold only for a file that has not changed since the snapshot.
        known = {c.path: lines.get(c.path, []) for c in answers if blobs[c.path] == c.old_blob}
        case = {"id": commit.id, "commit": snapshot, "files": [change.path for change in answers], "lines": known}
        yield case | {"kind": "subject", "query": commit.title()}
        if commit.product_changes("M") and (text.tests or len(text.body.split()) >= 15):
            others = [other for other in texts if other is not text]
            yield case | {"kind": "report", "query": report(commit.title(), text, others, chance)}


def mine(repository: Repository, reports: list[Json], most: int) -> list[Json]:
    chance = random.Random(0)
    commits = read_commits(repository)
    fixes = possible_fixes(repository, commits, reports)
    commits = [commit for commit in commits if commit.id not in fixes]
    cases: list[Json] = []
    for end in range(len(commits), 0, -COMMITS_OF_A_SNAPSHOT):
        if sum(case["kind"] == "subject" for case in cases) >= most:
            break
        usable = [c for c in commits[max(end - COMMITS_OF_A_SNAPSHOT, 0) : end] if is_usable(c, chance)]
        if len(usable) >= CASES_OF_A_SNAPSHOT // 4:
            longest = sorted(usable, key=lambda commit: -min(len(commit.body.split()), 15))[:CASES_OF_A_SNAPSHOT]
            cases += cases_at(repository, usable[0].parent, longest, chance)
    return cases


def main() -> None:
    parser = argparse.ArgumentParser(description="Print cases that are mined from commits, as JSON lines.")
    parser.add_argument("--clones", type=Path, required=True, help="holds a clone of each project as owner+name")
    parser.add_argument("--most", type=int, default=200, help="about how many commits to take from a project")
    parser.add_argument("checks", type=Path, nargs="+", help="cases that name the projects; their fixes are left out")
    arguments = parser.parse_args()
    checks = [case for path in arguments.checks for case in read_lines(path)]
    for name in sorted({case["repo"] for case in checks}):
        reports = [case for case in checks if case["repo"] == name and "root" not in case]
        with scratch_repository(arguments.clones, name) as repository:
            for case in mine(repository, reports, arguments.most):
                print(json.dumps({"repo": name} | case), flush=True)


if __name__ == "__main__":
    main()
