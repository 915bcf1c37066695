"""The VS Code extension, with a platform's program inside it. Needs Node 22."""

import json
import shutil
import tempfile
from pathlib import Path

from .platforms import Platform
from .project import PROJECT, manifest, run

EXTENSION = PROJECT / "editors/vscode"


def build() -> Path:
    """Compiles the extension, and returns a package of it that has no program."""
    if not (EXTENSION / "node_modules").is_dir():
        run("npm", "ci", "--silent", "--no-audit", "--no-fund", folder=EXTENSION)
    run("npm", "run", "--silent", "package", folder=EXTENSION)
    return EXTENSION / "dist/aictx.vsix"


def pack(platform: Platform, program: Path, out: Path) -> Path:
    """Packs what `build` has compiled. vsce reads one folder, so this fills a temporary one."""
    package = json.loads((EXTENSION / "package.json").read_text(encoding="utf-8"))
    del package["scripts"]
    package["version"] = manifest("version")
    path = out / f"aictx-{manifest('version')}-{platform.node_name}.vsix"
    with tempfile.TemporaryDirectory() as temporary:
        stage = Path(temporary)
        for name in package["files"]:
            (stage / name).parent.mkdir(exist_ok=True)
            copy = shutil.copytree if (EXTENSION / name).is_dir() else shutil.copy
            copy(EXTENSION / name, stage / name)
        shutil.copy(PROJECT / "LICENSE", stage)
        (stage / "bin").mkdir()
        shutil.copyfile(program, stage / "bin" / platform.program).chmod(0o755)
        package["files"] += ["LICENSE", "bin"]
        (stage / "package.json").write_text(json.dumps(package, indent=2), encoding="utf-8")
        flags = ["--no-dependencies", "--allow-missing-repository", "--no-rewrite-relative-links"]
        vsce = EXTENSION / "node_modules/.bin/vsce"
        run(vsce, "package", *flags, "--target", platform.node_name, "--out", path, folder=stage)
    return path
