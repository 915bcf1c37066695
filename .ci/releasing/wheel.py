"""A wheel that holds the program as a script, and no Python. Installers put it on `PATH` as it is."""

import base64
import hashlib
import re
from pathlib import Path

from .formats import Member, read, write_zip
from .platforms import Platform
from .project import PACKAGE, PROJECT, ReleaseError, manifest

PYTHON_STAGES = {"alpha": "a", "beta": "b", "rc": "rc"}


def pack(platform: Platform, program: Path, out: Path) -> Path:
    version = python_version(manifest("version"))
    stem = f"{PACKAGE.replace('-', '_')}-{version}"
    metadata = [
        "Metadata-Version: 2.4",
        f"Name: {PACKAGE}",
        f"Version: {version}",
        f"Summary: {manifest('description')}",
        f"License-Expression: {manifest('license')}",
        "License-File: LICENSE",
        "Description-Content-Type: text/markdown",
        "",
        (PROJECT / "README.md").read_text(encoding="utf-8"),
    ]
    description = ["Wheel-Version: 1.0", "Generator: aictx", "Root-Is-Purelib: false"]
    description += [f"Tag: py3-none-{tag}" for tag in platform.wheel_tags]
    members = {
        f"{stem}.data/scripts/{platform.program}": read(program, is_program=True),
        f"{stem}.dist-info/METADATA": text(metadata),
        f"{stem}.dist-info/WHEEL": text(description),
        f"{stem}.dist-info/licenses/LICENSE": read(PROJECT / "LICENSE"),
    }
    record = f"{stem}.dist-info/RECORD"
    members[record] = text([*(record_row(name, member) for name, member in members.items()), f"{record},,"])
    return write_zip(out / f"{stem}-py3-none-{'.'.join(platform.wheel_tags)}.whl", members)


def python_version(version: str) -> str:
    """Python writes 1.0.0-rc.1 as 1.0.0rc1."""
    found = re.fullmatch(r"([\d.]+)(?:-(alpha|beta|rc)\.(\d+))?", version)
    if not found:
        raise ReleaseError(f"a wheel cannot have the version {version}; use one like 1.0.0 or 1.0.0-rc.1")
    release, stage, number = found.groups()
    return f"{release}{PYTHON_STAGES[stage]}{number}" if stage else release


def text(lines: list[str]) -> Member:
    return Member("".join(f"{line}\n" for line in lines).encode())


def record_row(name: str, member: Member) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(member.content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(member.content)}"
