"""The project's folders and manifest, and running a program in it."""

import os
import subprocess
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", PROJECT / "target")).resolve()
TOOLS = Path(os.environ.get("AICTX_TOOLS", PROJECT / "target/tools")).resolve()

# The name of the wheel and of the npm package. On PyPI, `aictx` is the Python tool.
# src/self_update/installer.rs and editors/vscode/src/program.ts know it too.
PACKAGE = "aictx-lsp"


class ReleaseError(Exception):
    """A problem that is shown without a traceback."""


@cache
def manifest(key: str) -> str:
    """A value of `[package]` in Cargo.toml."""
    return str(tomllib.loads((PROJECT / "Cargo.toml").read_text(encoding="utf-8"))["package"][key])


def run(*words: str | Path, folder: Path = PROJECT, variables: Mapping[str, str] | None = None) -> bytes:
    """Returns what a program prints. Its errors go to ours."""
    environment = {**os.environ, **(variables or {})}
    try:
        result = subprocess.run(words, cwd=folder, env=environment, stdout=subprocess.PIPE, check=False)
    except FileNotFoundError:
        raise ReleaseError(f"{words[0]} was not found; install it") from None
    if result.returncode != 0:
        raise ReleaseError(f"`{' '.join(map(str, words))}` ended with status {result.returncode}")
    return result.stdout
