#!/usr/bin/env python3
"""Fit the two ranking models to the features of mined cases, and print `src/map/search/weights.rs`."""

import argparse
import json
import random
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from network import Array, Group, Network, fit
from repository import Json

# This share of the subjects is fitted without history, so that a new or shallow repository ranks well too.
WITHOUT_HISTORY = 0.35
HEADER = """//! The weights of the two models. `tests/ranking/fit.py` writes this file; do not edit it.

#![allow(clippy::approx_constant)]

use super::model::Model;
"""


@dataclass
class Case:
    repo: str
    kind: str
    files: Group
    # By the row of their file, for each right file whose changed lines are known.
    symbols: dict[int, Group]


def group(candidates: list[Json]) -> Group:
    features = np.array([candidate["features"] for candidate in candidates], dtype=np.float32)
    return Group(features, np.array([candidate["label"] for candidate in candidates]))


def read_cases(path: Path) -> tuple[list[Case], dict[str, list[str]]]:
    """The cases, and the names of the features of `files` and of `symbols`."""
    cases, names = [], {}
    chance = random.Random(0)
    with path.open() as lines:
        for row in filter(lambda row: row["files"], map(json.loads, lines)):
            names |= {model: listed for model, listed in row["names"].items() if listed}
            files = group(row["files"])
            if row["kind"] == "subject" and chance.random() < WITHOUT_HISTORY:
                files.features[:, [name.startswith("history") for name in names["files"]]] = 0
            symbols = {index: group(file["symbols"]) for index, file in enumerate(row["files"]) if "symbols" in file}
            cases.append(Case(row["repo"], row["kind"], files, symbols))
    return cases, names


def fit_both(cases: list[Case]) -> tuple[Network, Network]:
    return fit([case.files for case in cases]), fit([group for case in cases for group in case.symbols.values()])


def ranks(network: Network, group: Group) -> Array:
    """The place of each candidate, from zero."""
    return np.argsort(np.argsort(-network.logits(group.features), kind="stable"))


def measures(case: Case, files: Network, symbols: Network) -> list[float]:
    """Whether a right file is first and in five, and a changed symbol is in the first three of the first three."""
    places = ranks(files, case.files)
    best = places[case.files.labels].min(initial=len(places) + 5)
    found = (places[row] < 3 and (ranks(symbols, g)[g.labels] < 3).any() for row, g in case.symbols.items())
    is_judged = any(group.labels.any() for group in case.symbols.values())
    return [best < 1, best < 5, any(found) if is_judged else np.nan]


def cross_validate(cases: list[Case], folds: int) -> None:
    """Each project is scored by models that were fitted to other projects only."""
    repos = sorted({case.repo for case in cases})
    scores: dict[str, list[list[float]]] = {}
    for fold in range(folds):
        held = repos[fold::folds]
        networks = fit_both([case for case in cases if case.repo not in held])
        for case in (case for case in cases if case.repo in held):
            scores.setdefault(case.kind, []).append(measures(case, *networks))
    print("kind      cases   first in five function")
    for kind, rows in sorted(scores.items()):
        columns = [column[~np.isnan(column)] for column in np.array(rows, dtype=float).T]
        print(f"{kind:<9}{len(rows):6}" + "".join(f"{100 * c.mean():8.1f}" for c in columns if len(c)))


def as_rust(constant: str, network: Network, names: list[str]) -> str:
    def array(values: Array) -> str:
        return "[" + ", ".join(f"{round(float(value), 3) + 0.0:.3f}" for value in values) + "]"

    rows = zip(names, network.linear, network.hidden, strict=True)
    inputs = "".join(f'        ("{name}", {linear:.3f}, {array(hidden)}),\n' for name, linear, hidden in rows)
    return (
        f"#[rustfmt::skip]\npub const {constant}: Model = Model {{\n    inputs: &[\n{inputs}    ],\n"
        f"    biases: {array(network.biases)},\n    outputs: {array(network.outputs)},\n}};"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("features", type=Path, help="the output of extract.py for mined cases")
    parser.add_argument("--folds", type=int, help="print the results of cross-validation instead")
    arguments = parser.parse_args()
    cases, names = read_cases(arguments.features)
    if arguments.folds:
        cross_validate(cases, arguments.folds)
        return
    files, symbols = fit_both(cases)
    print(HEADER, as_rust("FILES", files, names["files"]), "", sep="\n")
    print(as_rust("SYMBOLS", symbols, names["symbols"]))


if __name__ == "__main__":
    main()
