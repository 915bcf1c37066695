"""Compiles the program for a platform. Those for macOS need a Mac; the others are cross-compiled."""

import os
import shutil
import sys
from pathlib import Path

from .platforms import ALL, BY_NAME, HOST_SYSTEM, OLDEST_MACOS, Platform
from .project import TARGET, TOOLS, ReleaseError, run

ZIG_PACKAGES = ("cargo-zigbuild==0.24.1", "ziglang==0.17.1")
QUICK = {"CARGO_PROFILE_RELEASE_OPT_LEVEL": "0", "CARGO_PROFILE_RELEASE_LTO": "off"}
MINGW = "x86_64-w64-mingw32-gcc"


def choose(names: list[str]) -> list[Platform]:
    """The named platforms, all of which must be possible here. With no names, all that are possible."""
    for name in names:
        if name not in BY_NAME:
            raise ReleaseError(f"there is no platform {name}; there are {', '.join(BY_NAME)}")
    chosen = []
    for platform in [BY_NAME[name] for name in names] or ALL:
        problem = obstacle(platform)
        if problem is None:
            chosen.append(platform)
        elif names:
            raise ReleaseError(f"cannot build {platform.name}: {problem}")
        else:
            print(f"Leaving out {platform.name}: {problem}", file=sys.stderr)
    return chosen


def obstacle(platform: Platform) -> str | None:
    if platform.system == "macos" and HOST_SYSTEM != "macos":
        return "linking needs Apple's frameworks; build it on a Mac, or with the release workflow"
    if platform.system == "windows" and not shutil.which(MINGW):
        return f"{MINGW} was not found; install MinGW-w64, which on Debian is gcc-mingw-w64-x86-64"
    return None


def build(platform: Platform, programs: Path, *, is_quick: bool) -> Path:
    variables = {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS, **(QUICK if is_quick else {})}
    subcommand = "build"
    if platform.system == "linux":
        subcommand = "zigbuild"
        variables["PATH"] = f"{install_zig()}{os.pathsep}{os.environ['PATH']}"
    if not Path(run("rustc", "--print", "target-libdir", "--target", platform.rust_target).decode().strip()).is_dir():
        run("rustup", "target", "add", platform.rust_target)
    run("cargo", subcommand, "--release", "--locked", "--target", platform.rust_target, variables=variables)
    folder = programs / platform.name
    folder.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(TARGET / platform.rust_target / "release" / platform.program, folder))


def install_zig() -> Path:
    """Zig compiles C for musl on either processor. Returns the folder to put on `PATH`."""
    folder = TOOLS / "zig/bin"
    if not (folder / "cargo-zigbuild").exists():
        run(sys.executable, "-m", "venv", folder.parent)
        run(folder / "pip", "install", "--quiet", *ZIG_PACKAGES)
    return folder
