"""The systems that a release is for, with the name that each tool has for them."""

import platform as host
from dataclasses import dataclass
from pathlib import Path

from .project import ReleaseError

# The oldest macOS that the programs run on. The wheels' tags repeat it.
OLDEST_MACOS = "11.0"


@dataclass(frozen=True)
class Platform:
    # `arch` and `system` are Rust's names, which `aictx upgrade` looks for.
    arch: str
    system: str
    rust_target: str
    wheel_tags: tuple[str, ...]
    # Node's `process.platform` and `process.arch`, which VS Code uses too.
    node_name: str

    @property
    def name(self) -> str:
        return f"{self.arch}-{self.system}"

    @property
    def program(self) -> str:
        return "aictx.exe" if self.system == "windows" else "aictx"


def linux(arch: str, node_name: str) -> Platform:
    """The program is static, so one wheel serves glibc and musl."""
    tags = tuple(f"{kind}_{arch}" for kind in ("manylinux2014", "manylinux_2_17", "musllinux_1_1"))
    return Platform(arch, "linux", f"{arch}-unknown-linux-musl", tags, node_name)


ALL = (
    linux("x86_64", "linux-x64"),
    linux("aarch64", "linux-arm64"),
    Platform("x86_64", "windows", "x86_64-pc-windows-gnu", ("win_amd64",), "win32-x64"),
    Platform("aarch64", "macos", "aarch64-apple-darwin", ("macosx_11_0_arm64",), "darwin-arm64"),
    Platform("x86_64", "macos", "x86_64-apple-darwin", ("macosx_11_0_x86_64",), "darwin-x64"),
)
BY_NAME = {platform.name: platform for platform in ALL}

HOST_SYSTEM = host.system().lower().replace("darwin", "macos")
HOST_NAME = f"{host.machine().replace('arm64', 'aarch64')}-{HOST_SYSTEM}"


def find_programs(folder: Path) -> dict[Platform, Path]:
    """The programs that have been built, as FOLDER/PLATFORM/PROGRAM."""
    paths = {platform: folder / platform.name / platform.program for platform in ALL}
    found = {platform: path for platform, path in paths.items() if path.is_file()}
    if not found:
        raise ReleaseError(f"{folder} has no program such as {HOST_NAME}/aictx; run `.ci/release build` first")
    return found
