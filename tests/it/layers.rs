//! The rules of `docs/architecture.md` that the compiler cannot check within one crate.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;

use crate::support::{Repo, project_path, slashed};

/// A module may use those in the rows below its own.
const LAYERS: &[&[&str]] = &[
    &["main", "fuzz"],
    &["cli", "lsp", "mcp", "hook", "http"],
    &["viewer"],
    &["ops"],
    &["think", "doctor"],
    &["setup", "import"],
    &["runner"],
    &["tracking"],
    &["finalize", "resume", "memory"],
    &["failures", "affected", "self_update"],
    &["render"],
    &["recall", "work"],
    &["changes", "commands"],
    &["projects", "transcript"],
    &["workspace"],
    &["anchor"],
    &["map", "store"],
    &["base"],
];

/// Each pattern may occur only in the files whose paths start with one of these.
const CONFINED: &[(&str, &[&str])] = &[
    ("tower_lsp::", &["lsp/"]),
    ("rmcp::", &["mcp/"]),
    ("axum::", &["http/"]),
    ("maud::", &["viewer/"]),
    ("tokio::", &["lsp/", "mcp/", "http/"]),
    ("clap::|indicatif::", &["cli/"]),
    ("tree_sitter::", &["map/"]),
    ("rusqlite", &["store/"]),
    (r"\bjson!", &["cli/", "lsp/", "mcp/", "hook/", "http/", "ops/compat/"]),
    ("compat::", &["ops/compat/", "ops/mod.rs"]),
    (
        r"rustix::|os::(unix|windows)|windows_sys|signal_hook::|\binode\b|\bctime\b",
        &["base/platform/"],
    ),
    (r"cfg(!|_attr)?\(.*\b(unix|windows|target_os|target_family)\b", &["base/platform/"]),
    // On Windows it gives a path that git and people cannot use.
    (r"\.canonicalize\(\)", &["base/repo_path.rs"]),
];

/// The text of each file under `src/`, by its path there, without comments and unit tests.
fn sources() -> BTreeMap<String, String> {
    let mut source = Repo::plain();
    source.root = project_path("src");
    let mut files = BTreeMap::new();
    for (path, content) in source.files_under("") {
        let path = slashed(path.strip_prefix(&source.root).unwrap());
        if !path.ends_with(".rs") || path.ends_with("tests.rs") || path.contains("/tests/") {
            continue;
        }
        let text = String::from_utf8(content).unwrap();
        let text = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
        files.insert(path, code.collect::<Vec<_>>().join("\n"));
    }
    assert!(files.len() > LAYERS.len());
    files
}

#[test]
fn imports_point_downwards() {
    let layer = |module: &str| {
        let row = LAYERS.iter().position(|row| row.contains(&module));
        row.unwrap_or_else(|| panic!("{module} is in no layer"))
    };
    let import = Regex::new(r"crate::(?:(\w+)|\{([^}]*)\})").unwrap();
    let mut upward = Vec::new();
    for (path, text) in sources() {
        let module = path.split(['/', '.']).next().unwrap();
        for found in import.captures_iter(&text) {
            for used in found.extract::<1>().1[0].split(',') {
                let used = used.split("::").next().unwrap().trim();
                if !used.is_empty() && used != module && layer(used) <= layer(module) {
                    upward.push(format!("{path} uses {used}"));
                }
            }
        }
    }
    assert!(upward.is_empty(), "{upward:#?}");
}

#[test]
fn libraries_and_untyped_json_stay_in_their_folders() {
    let sources = sources();
    let mut outside = Vec::new();
    for (pattern, homes) in CONFINED {
        let pattern = Regex::new(pattern).unwrap();
        for (path, text) in &sources {
            if !homes.iter().any(|home| path.starts_with(home)) {
                outside
                    .extend(pattern.find(text).map(|found| format!("{path}: {}", found.as_str())));
            }
        }
    }
    assert!(outside.is_empty(), "{outside:#?}");
}

#[test]
fn each_file_opens_with_a_header() {
    let mut bare = sources();
    bare.retain(|path, _| {
        !std::fs::read_to_string(project_path("src").join(path)).unwrap().starts_with("//! ")
    });
    assert!(bare.is_empty(), "{:#?}", bare.keys());
}

/// A `mod.rs` may both use its files and be used by them, so it is left out of the graph.
#[test]
fn no_files_import_each_other_in_a_circle() {
    let sources = sources();
    let mut imports = BTreeMap::new();
    let finder = ImportFinder::new(&sources);
    for path in sources.keys().filter(|path| !path.ends_with("mod.rs")) {
        imports.insert(path.clone(), finder.files_used_by(path));
    }
    assert!(imports["finalize/end_work.rs"].contains("finalize/record.rs"));
    assert!(imports["tracking/turn.rs"].contains("finalize/report.rs"));

    let leads_to = |from: &String, to: &String| {
        let mut seen = BTreeSet::new();
        let mut waiting = vec![from];
        while let Some(file) = waiting.pop() {
            waiting
                .extend(imports.get(file).into_iter().flatten().filter(|used| seen.insert(*used)));
        }
        seen.contains(to)
    };
    let mut circular = Vec::new();
    for (file, used) in &imports {
        let back = used.iter().filter(|used| *used != file && leads_to(used, file));
        circular.extend(back.map(|used| format!("{file} uses {used}")));
    }
    assert!(circular.is_empty(), "{circular:#?}");
}

struct ImportFinder<'a> {
    sources: &'a BTreeMap<String, String>,
    /// A path from `crate` or `super`, perhaps with a list in braces at its end.
    path: Regex,
    re_export: Regex,
}

impl<'a> ImportFinder<'a> {
    fn new(sources: &'a BTreeMap<String, String>) -> Self {
        Self {
            sources,
            path: Regex::new(r"\b((?:crate|super)(?:::\w+)*)(?:::\{([^;]*)\};)?").unwrap(),
            re_export: Regex::new(r"pub use (?:self::)?(\w+)::([^;]*);").unwrap(),
        }
    }

    fn files_used_by(&self, file: &str) -> BTreeSet<String> {
        let mut used = BTreeSet::new();
        for found in self.path.captures_iter(&self.sources[file]) {
            for item in found.get(2).map_or("", |list| list.as_str()).split(',') {
                let mut module: Vec<&str> = file.trim_end_matches(".rs").split('/').collect();
                for name in found[1].split("::").chain(item.trim().split("::")) {
                    match name {
                        "crate" => module.clear(),
                        "super" => drop(module.pop()),
                        "" => {}
                        name => module.push(name),
                    }
                }
                used.extend(self.file_that_defines(&module));
            }
        }
        used
    }

    fn file_that_defines(&self, item: &[&str]) -> Option<String> {
        (1..=item.len()).rev().find_map(|length| {
            let module = item[..length].join("/");
            let file = format!("{module}.rs");
            if self.sources.contains_key(&file) {
                return Some(file);
            }
            let name = item.get(length)?;
            let mut exports =
                self.re_export.captures_iter(self.sources.get(&format!("{module}/mod.rs"))?);
            let has_name =
                |list: &str| list.split(['{', '}', ',', ' ', '\n']).any(|it| it == *name);
            exports
                .find(|export| has_name(&export[2]))
                .map(|export| format!("{module}/{}.rs", &export[1]))
        })
    }
}
