//! The references are the program's own help and schema, and the examples run.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use crate::support::{FAILED, PASSED, Repo, aictx_path, project_path, write_script};

fn describe(repo: &Repo, words: &str, page: &mut String) {
    let help = repo.env("COLUMNS", "110").text(&format!("{words} -h"));
    let more = if words.is_empty() {
        repo.text("advanced").replace("Commands:\n", "")
    } else {
        String::new()
    };
    let all = help.replace("\n\nOptions:", &format!("\n{more}\nOptions:"));
    let listed =
        all.split("Commands:\n").nth(1).unwrap_or("").lines().take_while(|line| !line.is_empty());
    let below: Vec<&str> = listed
        .filter(|line| !line.starts_with("   "))
        .filter_map(|line| line.split_whitespace().next())
        .collect();
    let shared = ["      --repo ", "      --json ", "  -h, --help"];
    let lines = help
        .lines()
        .filter(|line| words.is_empty() || !shared.iter().any(|flag| line.starts_with(flag)));
    let own = lines.map(str::trim_end).collect::<Vec<_>>().join("\n");
    if words.is_empty() || below.is_empty() {
        page.push_str(&format!(
            "\n## `aictx{words}`\n\n```text\n{}\n```\n",
            own.trim_end().trim_end_matches("Options:").trim_end()
        ));
    }
    below.iter().for_each(|word| describe(repo, &format!("{words} {word}"), page));
}

#[test]
fn the_command_reference_is_current() {
    let mut page = "# Commands\n\nThis page is generated from the program's help. Every command takes `--repo`, `--json`,\n\
        [`--config-file`](settings.md) and `--session-id`, which keeps one caller's baseline and session records apart from another's.\n"
        .to_owned();
    describe(&Repo::plain(), "", &mut page);
    is_current("docs/commands.md", &page);
}

fn is_current(name: &str, page: &str) {
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(project_path(name), page).unwrap();
    }
    assert!(
        std::fs::read_to_string(project_path(name)).unwrap() == page,
        "{name}: run `UPDATE_DOCS=1 cargo test`"
    );
}

#[test]
fn the_reference_of_settings_is_current() {
    let repo = Repo::plain();
    is_current("docs/config.schema.json", &repo.text("config schema"));
    let row = |(key, property): (&String, &Value)| {
        let default = Some(&property["default"])
            .filter(|default| !default.is_null())
            .map(|default| format!("`{default}`"));
        Some(format!(
            "| `{key}` | {} | {} |\n",
            default.unwrap_or_default(),
            property["description"].as_str()?
        ))
    };
    let rows: String = repo.json("config schema")["properties"]
        .as_object()
        .unwrap()
        .iter()
        .filter_map(row)
        .collect();
    let (page, head) = (
        std::fs::read_to_string(project_path("docs/settings.md")).unwrap(),
        "| Key | Default | Meaning |\n|---|---|---|\n",
    );
    is_current("docs/settings.md", &format!("{}{head}{rows}", page.split_once(head).unwrap().0));
}

/// Each page starts from the ledger. Scripts stand in for agents and test runners, which `tests/agents`
/// and `tests/tools` have for real. An id that ends in `…` is the last that was printed.
#[test]
fn the_examples_run() {
    let mut ran = 0;
    let pages = project_path("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    for page in pages
        .chain([project_path("README.md")])
        .filter(|page| page.extension().is_some_and(|end| end == "md"))
    {
        let text = std::fs::read_to_string(&page).unwrap();
        let blocks = text
            .split("```sh\n")
            .skip(1)
            .map(|rest| rest.split("```").next().unwrap().replace("\\\n", ""));
        let lines = Vec::from_iter(blocks.flat_map(|block| {
            Vec::from_iter(
                block.lines().filter(|line| line.starts_with("aictx")).map(str::to_owned),
            )
        }));
        if lines.is_empty() {
            continue;
        }
        let agent = r#"cat >/dev/null; echo done >>notes.txt; echo '{"verdict": "APPLY", "confidence": 1, "findings": []}'"#;
        let repo = Repo::ledger().with_providers(&[("claude", agent), ("codex", agent)], json!({}));
        let bin = repo.home.join("bin");
        for name in ["cargo", "python3"] {
            write_script(
                &bin.join(name),
                &format!(
                    "#!/bin/sh
echo '{PASSED}'
"
                ),
            );
        }
        repo.write("ci.log", FAILED);
        let needed = ["git", "sh", "cat"].map(|name| which::which(name).unwrap());
        let repo = repo.with_only_programs(&bin, needed.into_iter().chain([aictx_path()]));
        let mut printed = String::new();
        for line in lines {
            let line = PLACEHOLDER.replace_all(&line, |found: &regex::Captures| {
                let start = printed.rfind(&found[1]).unwrap();
                printed[start..]
                    .split(|c: char| !c.is_alphanumeric() && c != '_')
                    .next()
                    .unwrap()
                    .to_owned()
            });
            let output = repo.program("sh").args(["-c", &line]).output().unwrap();
            assert!(output.status.success(), "{}: {line}\n{output:?}", page.display());
            printed += &String::from_utf8_lossy(&output.stdout);
            ran += 1;
        }
    }
    assert!(ran > 20);
}

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(\w+_)…").unwrap());
