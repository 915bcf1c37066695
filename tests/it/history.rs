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
    shallow.remove_git();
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

/// Commits a change to the code of the function that has this line.
fn change(repo: &Repo, line: &str, subject: &str) {
    let number = repo.read(MONEY).lines().count();
    repo.replace(MONEY, line, &format!("check({number})\n    {line}"));
    repo.commit(subject);
}

const IN_PARSE: &str = "sign = -1 if";
const IN_FORMAT: &str = "sign = \"-\" if";

fn fix_times(repo: &Repo, line: &str, count: usize) {
    for number in 0..count {
        change(repo, line, &format!("Fix case {number} of {line}"));
    }
}

fn often_fixed(repo: &Repo, function: &str, count: usize) -> String {
    let line = repo.read(MONEY).lines().position(|it| it.contains(function)).unwrap() + 1;
    format!("{line} ↻ fixed {count} times in two years, most recently just now")
}

fn client_with_lenses(repo: &Repo, expected: &[&str]) -> Client {
    let mut client = Client::start(repo);
    client.open(MONEY);
    client.lenses(MONEY);
    client.await_lenses(MONEY, expected);
    client
}

#[test]
fn only_distinct_fixes_of_a_functions_code_are_counted_and_a_click_lists_them() {
    let repo = Repo::ledger();
    let long_ago = repo.env("GIT_COMMITTER_DATE", "2001-01-01T00:00:00Z");
    change(&long_ago, IN_PARSE, "Fix an old bug");
    change(&repo, IN_PARSE, "Fixed #1 -- Fixed a crash on spaces.");
    change(&repo, IN_PARSE, "Refs #1 -- Fixed a crash on tabs.");
    change(&repo, IN_PARSE, "Fixed #2 -- Added currencies.");
    change(&repo, IN_PARSE, "Fix flaky tests");
    change(&repo, IN_PARSE, "Fix the sign");
    change(&repo, IN_PARSE, "[1.x] Fix the sign");
    repo.replace(MONEY, IN_PARSE, &format!("# A refund is negative.\n    {IN_PARSE}"));
    repo.commit("Fix the explanation");
    (0..10).for_each(|number| repo.write(&format!("src/part{number}.py"), "import os\n"));
    change(&repo, IN_PARSE, "Fix every module");
    repo.replace(MONEY, "def parse_amount", "def read_amount");
    repo.commit("Rename");
    change(&repo, IN_PARSE, "fix: keep the cents");
    fix_times(&repo, IN_FORMAT, 2);
    repo.text("init");

    let mut client = client_with_lenses(&repo, &[&often_fixed(&repo, "read_amount", 3)]);
    let argument = client.raw_lenses(&client.uri(MONEY))[0]["command"]["arguments"][0].take();
    let card = client.request("aictx/show", argument)["cards"][0].take();
    assert_eq!(card["title"], "Fixed 3 times in two years");
    let facts = card["facts"].as_array().unwrap().iter();
    let subjects: Vec<_> =
        facts.map(|fact| fact[1].as_str().unwrap().split(" (").next().unwrap()).collect();
    assert_eq!(
        subjects,
        ["fix: keep the cents", "[1.x] Fix the sign", "Refs #1 -- Fixed a crash on tabs."]
    );
    assert_eq!(repo.json("memory list")["total"], 0);

    repo.git("reset -q --hard HEAD~3");
    client.await_lenses(MONEY, &[]);
}

#[test]
fn the_two_most_fixed_functions_have_a_lens_which_gives_way_to_a_failure() {
    let repo = Repo::ledger();
    repo.append(MONEY, "\n\ndef double(cents):\n    return cents * 2\n");
    repo.commit("Fix the lack of doubling");
    fix_times(&repo, IN_PARSE, 4);
    fix_times(&repo, IN_FORMAT, 3);
    fix_times(&repo, "return cents * 2", 5);
    let mut client = Client::start(&repo);
    assert!(client.lenses(MONEY).is_empty() && !repo.path(".aictx").exists());
    drop(client);

    repo.text("init");
    let lenses = [often_fixed(&repo, "parse_amount", 4), often_fixed(&repo, "double", 5)];
    let mut client = client_with_lenses(&repo, &[&lenses[0], &lenses[1]]);
    let configure = |client: &mut Client, settings| {
        client.notify("workspace/didChangeConfiguration", json!({"settings": settings}));
    };
    configure(&mut client, json!({"history": false}));
    client.await_lenses(MONEY, &[]);
    repo.text(&format!("memory add --kind failure --text 'Loses the sign' --at {MONEY}:5"));
    configure(&mut client, json!({"history": true, "lens": {"limit": 1}}));
    client.await_lenses(MONEY, &["4 ✗ 1 failure: Loses the sign"]);
}
