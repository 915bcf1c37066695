#!/usr/bin/env python3
"""Run each case's query through aictx, and keep the features of its candidates with their labels."""

import argparse
import json
import os
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from repository import Json, Repository, read_lines, scratch_repository


def changed_symbols(spans: list[list[int]], lines: list[int]) -> set[int]:
    """For each line, the symbol whose name is on it, else the innermost one. A span is (name, first, last)."""
    changed = set()
    for line in lines:
        named = [index for index, span in enumerate(spans) if span[0] == line]
        around = [index for index, span in enumerate(spans) if span[1] <= line <= span[2]]
        changed.update(named[:1] or around[-1:])
    return changed


def is_same_path(one: str, other: str) -> bool:
    """A search's label may leave out the start of a path."""
    return f"/{one}".endswith(f"/{other}") or f"/{other}".endswith(f"/{one}")


def extract(repository: Repository, aictx: str, case: Json) -> Json:
    symbol_names = []
    file_names, files, symbols = repository.features(aictx, case["query"][:30_000].replace("\0", ""))
    for file in files:
        path = file["path"]
        if "root" in case:
            file["label"] = any(is_same_path(os.path.normpath(f"{case['root']}/{path}"), f) for f in case["files"])
        else:
            file["label"] = path in case["files"]
        if path in symbols and (lines := (case.get("lines") or {}).get(path)):
            listed = json.loads(symbols[path])
            symbol_names = listed["names"]
            changed = changed_symbols(listed["spans"], lines)
            file["symbols"] = [{"label": i in changed, "features": features} for i, features in listed["candidates"]]
    kind = case.get("kind", "search" if "root" in case else "poly" if "language" in case else "python")
    row = {"repo": case["repo"], "id": case.get("id"), "kind": kind, "answers": len(case["files"]), "files": files}
    return row | {"names": {"files": file_names, "symbols": symbol_names}}


def extract_all(repository: Repository, aictx: str, cases: list[Json]) -> Iterator[Json]:
    log = repository.git("log", "--no-walk", "--format=%H", *{case["commit"] for case in cases})
    for commit in log.split():
        asked = [case for case in cases if case["commit"] == commit]
        if root := asked[0].get("root"):
            repository.git("read-tree", commit if root == "." else f"{commit}:{root}")
            repository.git("checkout-index", "--all")
        elif not repository.check_out(commit):
            continue
        yield from (extract(repository, aictx, case) for case in asked)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clones", type=Path, required=True, help="holds a clone of each project as owner+name")
    parser.add_argument("--aictx", type=os.path.abspath, required=True)
    parser.add_argument("cases", type=Path, help="mined cases, bug reports or searches, as JSON lines")
    arguments = parser.parse_args()
    cases = sorted(read_lines(arguments.cases), key=lambda case: case["repo"])
    for name, group in groupby(cases, lambda case: case["repo"]):
        with scratch_repository(arguments.clones, name) as repository:
            for row in extract_all(repository, arguments.aictx, list(group)):
                print(json.dumps(row, separators=(",", ":")), flush=True)


if __name__ == "__main__":
    main()
