//! Tests of the real binary. They share one executable, so that it is linked once.

mod support;

mod affected;
mod anchors;
mod bad_input;
mod chat;
mod ci_logs;
mod compat;
mod cut_output;
mod diffs;
mod docs;
mod durability;
mod failures;
mod faults;
mod git_setups;
mod growth;
mod history;
mod hooks;
mod hooks_agents;
mod hooks_input;
mod import;
mod incidents;
mod jobs;
mod journal;
mod known_commands;
mod lasting;
mod layers;
mod lsp_editors;
mod lsp_edits;
mod lsp_features;
mod lsp_protocol;
mod lsp_references;
mod lsp_symbols;
mod map;
mod mcp;
mod memory;
mod powershell;
mod providers;
mod python_features;
#[cfg(feature = "real-tools")]
mod python_tool;
mod random_git;
mod ranking;
mod references;
mod released;
mod reports;
mod resume;
mod rounds;
mod rules;
mod run;
#[cfg(unix)]
mod run_unix;
mod serve;
mod sessions;
mod settings;
#[cfg(feature = "real-tools")]
mod shells;
mod soak;
mod store;
mod suggest;
mod systems;
mod tasks;
mod teams;
mod terminal;
mod think;
#[cfg(feature = "real-tools")]
mod tools;
mod typing;
mod upgrade;
#[cfg(feature = "real-tools")]
mod watchers;
mod wiring;

#[test]
fn no_test_file_is_forgotten() {
    for entry in support::project_path("tests/it").read_dir().unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        assert!(
            name == "main" || include_str!("main.rs").contains(&format!("mod {name};")),
            "{name}"
        );
    }
}
