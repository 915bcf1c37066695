"""The npm packages: one with each platform's program, and a launcher with those as optional dependencies."""

import json
from collections.abc import Mapping
from pathlib import Path

from .formats import Member, read, write_tar
from .platforms import ALL, Platform
from .project import PACKAGE, PROJECT, manifest

LAUNCHER = Path(__file__).parent / "launcher"


def pack(platform: Platform, program: Path, out: Path) -> Path:
    system, processor = platform.node_name.split("-")
    # Without `preferUnplugged`, Yarn would leave the program inside a zip file.
    fields = {"os": [system], "cpu": [processor], "preferUnplugged": True}
    return write(name_for(platform), fields, {f"bin/{platform.program}": read(program, is_program=True)}, out)


def pack_launcher(out: Path) -> Path:
    fields = {
        "bin": {"aictx": "bin/aictx"},
        "scripts": {"postinstall": "node postinstall.js"},
        "engines": {"node": ">=18"},
        "optionalDependencies": {name_for(platform): manifest("version") for platform in ALL},
    }
    members = {
        # The name has no `.js`, because postinstall.js puts the program in its place.
        "bin/aictx": read(LAUNCHER / "launch.js", is_program=True),
        "locate.js": read(LAUNCHER / "locate.js"),
        "postinstall.js": read(LAUNCHER / "postinstall.js"),
        "README.md": read(PROJECT / "README.md"),
    }
    return write(PACKAGE, fields, members, out)


def name_for(platform: Platform) -> str:
    return f"{PACKAGE}-{platform.node_name}"


def write(name: str, fields: Mapping[str, object], members: dict[str, Member], out: Path) -> Path:
    package = {"name": name, **{key: manifest(key) for key in ("version", "description", "license")}, **fields}
    members = {
        "package.json": Member(json.dumps(package, indent=2).encode()),
        "LICENSE": read(PROJECT / "LICENSE"),
        **members,
    }
    path = out / f"{name}-{manifest('version')}.tgz"
    return write_tar(path, {f"package/{inside}": member for inside, member in members.items()})
