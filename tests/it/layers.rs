//! Imports point only downwards, and each protocol's types stay at its front door.

use regex::Regex;

use crate::support::{Repo, project_path};

/// A module may use those in the rows below its own.
const LAYERS: &[&[&str]] = &[
    &["main", "fuzz"],
    &["cli", "lsp", "mcp", "hook", "http"],
    &["viewer"],
    &["ops"],
    &[
        "think",
        "doctor",
        "runner",
        "setup",
        "tracking",
        "finalize",
        "resume",
        "memory",
        "failures",
        "self_update",
    ],
    &["recall", "work", "changes", "commands"],
    &["projects"],
    &["workspace"],
    &["anchor"],
    &["map", "store"],
    &["base"],
];

const CONFINED: &[(&str, &[&str])] = &[
    ("tower_lsp", &["lsp"]),
    ("rmcp", &["mcp"]),
    ("axum", &["http"]),
    ("maud", &["viewer"]),
    ("tokio", &["lsp", "mcp", "http"]),
    ("clap", &["cli"]),
    ("tree_sitter", &["map"]),
    ("indicatif", &["cli"]),
];

#[test]
fn imports_point_downwards() {
    let layer = |module: &str| {
        LAYERS
            .iter()
            .position(|row| row.contains(&module))
            .unwrap_or_else(|| panic!("{module} is in no layer"))
    };
    let import = Regex::new(r"crate::(\w+|\{)").unwrap();
    let mut source = Repo::plain();
    source.root = project_path("src");
    let files = source.files_under("");
    assert!(files.len() > LAYERS.len());
    for (path, content) in files {
        let text = String::from_utf8(content).unwrap();
        let text: String =
            text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        let top = path.strip_prefix(&source.root).unwrap().iter().next().unwrap().to_str().unwrap();
        let module = top.trim_end_matches(".rs");
        for used in import.captures_iter(&text) {
            assert!(
                &used[1] == module || layer(&used[1]) > layer(module),
                "{} uses {}",
                path.display(),
                &used[1]
            );
        }
        let is_unix_only =
            ["rustix::", "os::unix::", "signal_hook::"].iter().any(|name| text.contains(name));
        assert!(
            !is_unix_only || path.starts_with(source.path("base/platform")),
            "{}",
            path.display()
        );
        for (name, homes) in CONFINED {
            assert!(
                !text.contains(&format!("{name}::")) || homes.contains(&module),
                "{} uses {name}",
                path.display()
            );
        }
    }
}
