//! The command reference is the program's own help.

use crate::support::{Repo, project_path};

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
    let mut page = "# Commands\n\nThis page is generated from the program's help. Every command takes `--repo`, `--json` and\n\
        `--session-id`, which keeps one caller's baseline and session records apart from another's.\n"
        .to_owned();
    describe(&Repo::plain(), "", &mut page);
    let path = project_path("docs/commands.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, &page).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == page, "run `UPDATE_DOCS=1 cargo test`");
}
