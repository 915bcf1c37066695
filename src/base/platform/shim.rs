//! The batch files with which npm, pnpm and Yarn start a package's program on Windows. `cmd.exe`
//! passes no line break in an argument and takes only 8,191 characters, so a prompt must go to the
//! program itself.

use std::path::{Path, PathBuf};

use crate::base::{fs, path};

/// The two ways in which a shim names its own folder, after an opening quote.
const OWN_FOLDER: [&str; 2] = ["\"%dp0%\\", "\"%~dp0\\"];

/// The program and first arguments that a batch file stands for, if it is such a shim.
pub fn resolve(file: &Path) -> Option<Vec<PathBuf>> {
    file.extension().filter(|extension| extension.eq_ignore_ascii_case("cmd"))?;
    let (text, folder) = (fs::read_text(file)?, fs::folder_of(file));
    let call = text.lines().rev().find_map(|line| line.trim_end().strip_suffix("%*"))?;
    let call = call.trim_end().strip_suffix('"')?;
    let mut splits = OWN_FOLDER.iter().filter_map(|start| call.rsplit_once(start));
    let (before, target) = splits.find(|(_, target)| !target.contains('"'))?;
    let target = Some(path::join(folder, &target.replace('\\', "/"))).filter(|it| it.is_file())?;
    let runner = before.split_whitespace().next_back().map(|word| word.trim_matches(['"', '@']));
    match runner {
        None | Some("") if target.extension().is_some_and(|it| it == "exe") => Some(vec![target]),
        Some("%_prog%") if !text.contains("\"_prog=node\"") => None,
        Some("%_prog%" | "node") => {
            let beside = Some(folder.join("node.exe")).filter(|node| node.is_file());
            Some(vec![beside.unwrap_or("node".into()), target])
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shim_gives_its_program_and_another_batch_file_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let [shim, script, program] =
            ["a.cmd", "m/a.js", "m/a.exe"].map(|it| folder.path().join(it));
        std::fs::create_dir(folder.path().join("m")).unwrap();
        std::fs::write(&script, "").and(std::fs::write(&program, "")).unwrap();
        let by_node = Some(vec!["node".into(), script]);
        let npm = |runner: &str, flags: &str| {
            format!(
                "SET \"_prog={runner}\"\r\nendLocal & title %COMSPEC% & \"%_prog%\" {flags} \"%dp0%\\m\\a.js\" %*\r\n"
            )
        };
        for (text, expected) in [
            (npm("node", ""), by_node.clone()),
            ("  node  \"%~dp0\\m\\a.js\" %*\r\n)\r\n".into(), by_node),
            ("@ECHO off\r\n\"%dp0%\\m\\a.exe\"   %*\r\n".into(), Some(vec![program])),
            (npm("node", "--no-warnings"), None),
            (npm("sh", ""), None),
            ("node \"%~dp0\\m\\gone.js\" %*".into(), None),
            ("@python agent.py %*".into(), None),
        ] {
            std::fs::write(&shim, &text).unwrap();
            assert_eq!(resolve(&shim), expected, "{text}");
        }
    }
}
