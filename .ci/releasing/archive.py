"""The archives and SHA256SUMS, which make a folder a source for `aictx upgrade`."""

import hashlib
from pathlib import Path

from .formats import Member, read, write_tar, write_zip
from .platforms import BY_NAME, HOST_NAME, Platform
from .project import PROJECT, ReleaseError, manifest, run

COMPLETIONS = {"bash": "aictx.bash", "zsh": "_aictx", "fish": "aictx.fish", "powershell": "_aictx.ps1"}


def extras(programs: dict[Platform, Path], extension: Path) -> dict[str, Member]:
    """What every archive holds beside its program. This machine's program prints some of it."""
    program = programs.get(BY_NAME[HOST_NAME]) if HOST_NAME in BY_NAME else None
    if program is None:
        raise ReleaseError(f"the completions and the man page need a program for {HOST_NAME}; build that too")
    version = run(program, "--version").decode().strip()
    if version != f"aictx {manifest('version')}":
        raise ReleaseError(f"{program} is {version}, and Cargo.toml has {manifest('version')}; build it again")
    pages = [PROJECT / "README.md", PROJECT / "LICENSE", *sorted((PROJECT / "docs").rglob("*"))]
    members = {page.relative_to(PROJECT).as_posix(): read(page) for page in pages if page.is_file()}
    for shell, name in COMPLETIONS.items():
        members[f"completions/{name}"] = Member(run(program, "completions", shell))
    members["man/aictx.1"] = Member(run(program, "man"))
    members["aictx.vsix"] = read(extension)
    return members


def pack(platform: Platform, program: Path, others: dict[str, Member], out: Path) -> Path:
    name = f"aictx-{manifest('version')}-{platform.name}"
    members = {platform.program: read(program, is_program=True), **others}
    members = {f"{name}/{path}": member for path, member in members.items()}
    if platform.system == "windows":
        return write_zip(out / f"{name}.zip", members)
    return write_tar(out / f"{name}.tar.gz", members)


def write_checksums(out: Path) -> Path:
    """Lists every package in the folder, those of earlier releases too, as `sha256sum` does."""
    packages = sorted(path for path in out.glob("aictx*") if path.is_file())
    lines = (f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}\n" for path in packages)
    listing = out / "SHA256SUMS"
    listing.write_bytes("".join(lines).encode())
    return listing
