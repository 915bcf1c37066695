//! Recognises a program that belongs to a package, which only that package's installer may replace.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::base::{fs, path};

/// The name of the wheel and of the npm package, as `.ci/release` gives it.
const PACKAGE: &str = "aictx-lsp";
/// How the folder starts in which Python's installers record the wheel.
const WHEEL_RECORD_PREFIX: &str = "aictx_lsp-";
/// How the folder of the extension starts: its publisher and its name.
const EXTENSION_PREFIX: &str = "aictx.aictx-";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Installer {
    Pip,
    Pipx,
    Uv,
    Npm,
    VsCode,
}

impl Installer {
    /// What installed the program at this path, if it came in a package.
    pub fn of(program: &Path) -> Option<Self> {
        // On macOS a program's own path may be the link that started it.
        let program = path::canonical(program).ok()?;
        Self::from_layout(&program).or_else(|| {
            let original = find_original(&program, &python_tool_folders())?;
            Self::from_layout(&original)
        })
    }

    /// Every package has the program in `PREFIX/bin`, or `PREFIX/Scripts`.
    fn from_layout(program: &Path) -> Option<Self> {
        let folder =
            program.parent().filter(|it| it.ends_with("bin") || it.ends_with("Scripts"))?;
        let prefix = folder.parent()?;
        if name_starts_with(prefix, PACKAGE) && prefix.join("package.json").is_file() {
            Some(Self::Npm)
        } else if name_starts_with(prefix, EXTENSION_PREFIX) {
            Some(Self::VsCode)
        } else if !has_wheel(prefix) {
            None
        } else if prefix.join("uv-receipt.toml").is_file() {
            Some(Self::Uv)
        } else if prefix.join("pipx_metadata.json").is_file() {
            Some(Self::Pipx)
        } else {
            Some(Self::Pip)
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Pip => "pip",
            Self::Pipx => "pipx",
            Self::Uv => "uv",
            Self::Npm => "npm",
            Self::VsCode => "the VS Code extension",
        }
    }

    /// How to upgrade with it.
    pub fn advice(self) -> &'static str {
        match self {
            Self::Pip => "install the release's wheel with `pip install --upgrade WHEEL`",
            Self::Pipx => "install the release's wheel with `pipx install --force WHEEL`",
            Self::Uv => "install the release's wheel with `uv tool install --force WHEEL`",
            Self::Npm => "install the release's packages with `npm install`, as you did these",
            Self::VsCode => "install the release's .vsix with `code --install-extension VSIX`",
        }
    }
}

/// Whether the wheel is installed in a virtual environment, a system's prefix or a user's.
fn has_wheel(prefix: &Path) -> bool {
    let versions = children(&prefix.join("lib")).filter(|it| name_starts_with(it, "python"));
    let libraries = versions.chain([prefix.join("Lib"), prefix.to_owned()]);
    libraries
        .flat_map(|library| ["site-packages", "dist-packages"].map(|name| library.join(name)))
        .any(|packages| children(&packages).any(|it| name_starts_with(&it, WHEEL_RECORD_PREFIX)))
}

/// On Windows, uv and pipx put a copy on `PATH` and not a link. Finds the file that was copied.
fn find_original(program: &Path, tool_folders: &[PathBuf]) -> Option<PathBuf> {
    let name = program.file_name()?;
    let mut originals =
        tool_folders.iter().map(|tools| tools.join(PACKAGE).join("Scripts").join(name));
    originals.find(|original| {
        fs::read_whole(original).is_ok_and(|it| fs::read_whole(program).is_ok_and(|own| own == it))
    })
}

/// Where uv and pipx keep their environments on Windows.
fn python_tool_folders() -> Vec<PathBuf> {
    let places = [
        ("UV_TOOL_DIR", ""),
        ("APPDATA", "uv/tools"),
        ("PIPX_HOME", "venvs"),
        ("LOCALAPPDATA", "pipx/pipx/venvs"),
        ("USERPROFILE", "pipx/venvs"),
        ("USERPROFILE", ".local/pipx/venvs"),
    ];
    let folder = |(variable, below)| Some(PathBuf::from(std::env::var_os(variable)?).join(below));
    places.into_iter().filter_map(folder).collect()
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}

fn name_starts_with(entry: &Path, start: &str) -> bool {
    entry.file_name().and_then(OsStr::to_str).is_some_and(|name| name.starts_with(start))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn folder_with(files: &[&str]) -> tempfile::TempDir {
        let folder = tempfile::tempdir().unwrap();
        for file in files.iter().map(|file| folder.path().join(file)) {
            std::fs::create_dir_all(fs::folder_of(&file)).unwrap();
            std::fs::write(file, "content").unwrap();
        }
        folder
    }

    /// The first file is the program. `tests/install/run` has the real installers, on Linux.
    #[track_caller]
    fn check(files: &[&str], expected: Option<Installer>) {
        let folder = folder_with(files);
        assert_eq!(Installer::from_layout(&folder.path().join(files[0])), expected);
    }

    #[test]
    fn each_layout_names_its_installer() {
        let record = |library| format!("{library}/aictx_lsp-1.0.0.dist-info/RECORD");
        let pip = Some(Installer::Pip);
        check(&["bin/aictx", &record("lib/python3.11/dist-packages")], pip);
        check(&["bin/aictx", &record("lib/python/site-packages")], pip);
        check(&["Scripts/aictx.exe", &record("site-packages")], pip);
        check(
            &["Scripts/aictx.exe", &record("Lib/site-packages"), "uv-receipt.toml"],
            Some(Installer::Uv),
        );
        check(
            &["aictx-lsp-win32-x64/bin/aictx.exe", "aictx-lsp-win32-x64/package.json"],
            Some(Installer::Npm),
        );
        check(&["aictx.aictx-1.0.0-darwin-arm64/bin/aictx"], Some(Installer::VsCode));
    }

    #[test]
    fn another_package_nearby_does_not_own_the_program() {
        check(&["bin/aictx", "lib/python3.11/site-packages/aictx-7.0.1.dist-info/RECORD"], None);
        check(&["bin/aictx", "package.json"], None);
        check(&["tools/aictx", "Lib/site-packages/aictx_lsp-1.0.0.dist-info/RECORD"], None);
    }

    #[test]
    fn a_copy_is_known_by_its_content() {
        let original = "tools/aictx-lsp/Scripts/aictx.exe";
        let folder = folder_with(&["bin/aictx.exe", original]);
        let copy = folder.path().join("bin/aictx.exe");
        let tools = [folder.path().join("tools")];
        assert_eq!(find_original(&copy, &tools), Some(folder.path().join(original)));
        std::fs::write(&copy, "another build").unwrap();
        assert_eq!(find_original(&copy, &tools), None);
    }
}
