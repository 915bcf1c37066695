//! The released commands, flags, MCP tools and reply keys are all still there, and each operation
//! has a snapshot. Additions pass.

use std::collections::BTreeSet;

use regex::Regex;
use serde_json::{Value, json};

use super::scenario::{Scenario, TESTS};
use super::store_format::open_store;
use crate::support::{Repo, Session, project_path};

/// The commands that are not operations. They serve a protocol, or print the grammar.
const NOT_OPERATIONS: &[&str] = &[
    "run",
    "chat",
    "advanced",
    "lsp",
    "mcp-server",
    "mcp server",
    "hook",
    "serve",
    "shell-init",
    "completions",
    "man",
];

/// One section of the fixture: each name, with the words that it must still have.
fn released(section: &str) -> Vec<(String, String)> {
    let text = std::fs::read(project_path("tests/fixtures/released-interface.json")).unwrap();
    let all: Value = serde_json::from_slice(&text).unwrap();
    let entries = all[section].as_object().unwrap().iter();
    entries.map(|(name, words)| (name.clone(), words.as_str().unwrap().to_owned())).collect()
}

fn missing(name: &str, words: &str, present: &BTreeSet<String>) -> Vec<String> {
    let lost = words.split_whitespace().filter(|word| !present.contains(*word));
    lost.map(|word| format!("{name}: {word}")).collect()
}

#[test]
fn commands_and_flags_stay() {
    let script = Repo::plain().text("completions bash").replace("__subcmd__", " ");
    let case = Regex::new(r#"(aictx[\w -]*)\)\s+opts="([^"]*)""#).unwrap();
    let cases = Vec::from_iter(case.captures_iter(&script));
    for (command, words) in released("commands") {
        let found = cases.iter().find(|found| found[1] == command).expect(&command);
        let present = found[2].split(' ').map(str::to_owned).collect();
        assert_eq!(missing(&command, &words, &present), [""; 0]);
    }
}

#[test]
fn tools_and_their_parameters_stay() {
    let repo = Repo::ledger();
    let mut tools = json!({});
    for profile in ["core", "readonly", "standard", "full"] {
        let list = Session::start(&repo, profile).ask("tools/list", json!({}));
        for tool in list["result"]["tools"].as_array().unwrap() {
            tools[format!("{profile} {}", tool["name"].as_str().unwrap())] = tool.clone();
        }
    }
    for (name, words) in released("tools") {
        let parameters = tools.get(&name).expect(&name)["inputSchema"]["properties"].as_object();
        let present = parameters.into_iter().flat_map(|all| all.keys().cloned()).collect();
        assert_eq!(missing(&name, &words, &present), [""; 0]);
    }
}

/// Adds the path of each key, and `PATH:TYPE` for each string, number and boolean.
fn add_paths(path: &str, value: &Value, paths: &mut BTreeSet<String>) {
    paths.insert(path.to_owned());
    match value {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, field)| add_paths(&format!("{path}.{key}"), field, paths))
        }
        Value::Array(items) => {
            items.iter().for_each(|item| add_paths(&format!("{path}[]"), item, paths))
        }
        Value::String(_) => paths.extend([format!("{path}:str")]),
        Value::Number(_) => paths.extend([format!("{path}:number")]),
        Value::Bool(_) => paths.extend([format!("{path}:bool")]),
        Value::Null => {}
    }
}

#[test]
fn reply_keys_stay() {
    let mut scenario = Scenario::new();
    open_store(&mut scenario);
    let mut lost = Vec::new();
    for (line, paths) in released("replies") {
        // A contract has a score only once its tests have run.
        if line.starts_with("finalize") {
            scenario.prepare(&format!("run -- {TESTS}"));
        }
        let mut present = BTreeSet::new();
        add_paths("", &scenario.tick().json(&line), &mut present);
        lost.extend(missing(&line, &paths, &present));
    }
    assert_eq!(lost, [""; 0]);
}

/// The commands at and below these words that have no commands of their own.
fn leaf_commands(repo: &Repo, words: &str) -> Vec<String> {
    let mut help = repo.text(&format!("{words} -h"));
    if words.is_empty() {
        help += &repo.text("advanced");
    }
    let lists = help.split("Commands:\n").skip(1);
    let rows = lists.flat_map(|list| list.lines().take_while(|row| !row.is_empty()));
    let names =
        rows.filter(|row| !row.starts_with("   ")).flat_map(|row| row.split_whitespace().next());
    let below = Vec::from_iter(
        names.flat_map(|name| leaf_commands(repo, format!("{words} {name}").trim())),
    );
    if below.is_empty() { vec![words.to_owned()] } else { below }
}

#[test]
fn each_operation_has_a_snapshot_of_its_json_and_of_its_text() {
    let mut folder = Repo::plain();
    let mut operations = leaf_commands(&folder, "");
    operations.retain(|name| !NOT_OPERATIONS.contains(&name.as_str()));
    assert!(operations.len() >= 78, "{operations:?}");
    folder.root = project_path("tests/it/released/snapshots");
    let files = folder.files_under("").into_iter();
    let files = files.filter(|(path, _)| path.extension().is_some_and(|end| end == "snap"));
    let snapshots: String = files.map(|(_, content)| String::from_utf8(content).unwrap()).collect();
    for operation in operations {
        for start in ["$ aictx --json", "$ aictx"] {
            let has = |end| snapshots.contains(&format!("\n{start} {operation}{end}"));
            assert!(has(' ') || has('\n'), "no snapshot has `{start} {operation}`");
        }
    }
}
