//! The commits of each symbol, and the lenses that they give.

use serde_json::json;

use crate::support::{Client, MONEY, Repo, strings};

/// `parse_amount` gets a fix on a branch; `format_amount` gets a change that is reverted.
fn with_history() -> Repo {
    let repo = Repo::ledger();
    repo.git("checkout -q -b side");
    repo.replace(MONEY, "sign = -1 if", "text = text.strip()\n    sign = -1 if");
    repo.commit("Fix spaces around amounts");
    repo.git("checkout -q main");
    repo.replace(MONEY, "\"\"\"Amounts", "import os\nimport sys\n\"\"\"Amounts");
    repo.commit("Import more");
    repo.replace(MONEY, "cents < 0", "cents <= 0");
    repo.commit("Sign the zero");
    repo.git("merge -q --no-edit side");
    repo.git("revert --no-edit HEAD^");
    repo
}

fn history(repo: &Repo, at: &str) -> Vec<String> {
    let history = &repo.json(&format!("why {at}"))["history"];
    strings(history, "kind")
        .iter()
        .zip(strings(history, "summary"))
        .map(|(kind, summary)| format!("{kind} {summary}"))
        .collect()
}

#[test]
fn each_symbol_has_its_own_commits_through_merges_renames_and_unsaved_lines() {
    let repo = with_history();
    repo.git(&format!("mv {MONEY} cash.py"));
    repo.commit("Move");
    repo.replace("cash.py", "import os", "\n\nimport os");
    assert_eq!(history(&repo, "cash.py:9"), ["fix Fix spaces around amounts", "change Start"]);
    assert_eq!(
        history(&repo, "cash.py:15"),
        ["revert Revert \"Sign the zero\"", "change Sign the zero", "change Start"]
    );
    assert_eq!(history(&repo, "cash.py").len(), 6);
    assert_eq!(repo.json("why cash.py")["history"][0]["commit"], repo.git("rev-parse HEAD").trim());
    assert_eq!(repo.json("memory list")["total"], 0);
}

#[test]
fn less_git_gives_less_history() {
    let repo = with_history();
    repo.git(&format!("clone -q --depth 1 file://{} ../shallow", repo.root.display()));
    let shallow = repo.beside("shallow");
    assert_eq!(history(&shallow, &format!("{MONEY}:7")).len(), 1);
    shallow.git("fetch -q --unshallow");
    assert_eq!(history(&shallow, &format!("{MONEY}:7")).len(), 2);
    shallow.remove(".git");
    assert_eq!(shallow.json(&format!("why {MONEY}:7"))["history"], json!([]));
}

#[test]
fn a_recent_revert_has_a_lens_and_fixes_show_on_hover() {
    let repo = with_history();
    repo.text("init");
    let mut client = Client::start(&repo);
    client.open(MONEY);
    client.lenses(MONEY);
    client.await_lenses(MONEY, &["13 ↶ reverted just now: Sign the zero"]);
    let story = client.hover(MONEY, 5, 6).unwrap();
    assert!(
        story.contains("fix, just now: Fix spaces around amounts") && !story.contains("Start"),
        "{story}"
    );
    let command = client.raw_lenses(&client.uri(MONEY))[0]["command"].take();
    assert!(
        client.request("workspace/executeCommand", command)["text"]
            .as_str()
            .unwrap()
            .contains("Sign the zero")
    );

    let mut later = Client::start(&repo.at_time("2099-01-01T00:00:00Z"));
    later.lenses(MONEY);
    later.await_lenses(MONEY, &[]);
}
