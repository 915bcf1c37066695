"""Writes zip and tar files. The same members always give the same bytes."""

import gzip
import io
import stat
import tarfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

# 2020-01-01. Some tools take a time near 1970 for a mistake.
MODIFIED = 1577836800
# Level 9 takes several times as long, for a file that is hardly smaller.
COMPRESSION = 6


@dataclass(frozen=True)
class Member:
    content: bytes
    is_program: bool = False

    @property
    def mode(self) -> int:
        return 0o755 if self.is_program else 0o644


def read(path: Path, *, is_program: bool = False) -> Member:
    return Member(path.read_bytes(), is_program)


def write_zip(path: Path, members: dict[str, Member]) -> Path:
    with zipfile.ZipFile(path, "w") as archive:
        for name, member in members.items():
            header = zipfile.ZipInfo(name)
            header.external_attr = (stat.S_IFREG | member.mode) << 16
            archive.writestr(header, member.content, zipfile.ZIP_DEFLATED, COMPRESSION)
    return path


def write_tar(path: Path, members: dict[str, Member]) -> Path:
    with gzip.GzipFile(path, "wb", COMPRESSION, mtime=0) as file, tarfile.open(fileobj=file, mode="w") as archive:
        for name, member in members.items():
            header = tarfile.TarInfo(name)
            header.size = len(member.content)
            header.mode = member.mode
            header.mtime = MODIFIED
            archive.addfile(header, io.BytesIO(member.content))
    return path
