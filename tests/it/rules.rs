//! Pinned rules, and records that supersede others.

use serde_json::{Value, json};

use crate::support::{Client, MONEY, Repo, strings};

fn decide(repo: &Repo, text: &str, flags: &str) -> Value {
    repo.json(&format!("memory add --kind decision --text '{text}' {flags}"))
}

#[test]
fn a_pinned_rule_comes_whole_with_every_start_and_resume_and_once_in_a_context() {
    let repo = Repo::ledger();
    let rule = format!(
        "Every change needs a line in CHANGES.md, {} except for </b>",
        "really ".repeat(40)
    );
    let id = decide(&repo, &rule, "--pin")["id"].take();
    assert_eq!(decide(&repo, &rule, "--pin")["id"], id);
    let mut chat = repo.chat("a");
    assert!(chat.start().contains(r#"really except for <\/b>""#));
    assert_eq!(chat.prompt("Paint the shed"), "");
    assert!(chat.send("SessionStart", json!({"source": "compact"})).contains("CHANGES.md"));
    chat.subagent = Some("one");
    assert!(chat.send("SubagentStart", json!({})).contains("CHANGES.md"));
    assert!(repo.chat("without a start").prompt("yes").contains("CHANGES.md"));
    assert!(repo.text("resume --task 'Paint the shed'").contains("except for"));
    assert_eq!(
        repo.json("resume --brief --task 'Paint the shed'")["pinned"],
        json!([{"id": id, "summary": rule}])
    );
    repo.text(&format!("memory forget {id}"));
    assert_eq!(repo.chat("b").start(), "");
}

#[test]
fn the_rules_stay_within_their_limit_and_say_what_is_left_out() {
    let repo = Repo::ledger();
    let added =
        Vec::from_iter((0..9).map(|n| decide(&repo, &format!("r{n}{}", "x".repeat(90)), "--pin")));
    assert!(
        added[0].get("advice").is_none()
            && added[8]["advice"].to_string().contains("over 1000 bytes")
    );
    let told = repo.chat("a").start();
    let notes = told.split_once('\n').unwrap().1;
    assert!(
        notes.len() <= 1000 && notes.contains("r8x") && notes.contains("left out here: 4"),
        "{told}"
    );
    assert!(repo.text("resume --json --brief --task 'Fix parse_amount'").len() <= 2000);
    assert_eq!(repo.records("--pinned").len(), 9);
    assert!(
        repo.error(&format!("memory add --pin --text {}", "x".repeat(801)), 1)
            .contains("limit of 800")
    );
    assert!(repo.error("memory add --pin --kind failure --text x", 2).contains("cannot be pinned"));
}

#[test]
fn a_superseded_decision_is_told_to_nobody_and_stays_in_why() {
    let repo = Repo::ledger();
    let at = format!("--at {MONEY}:4");
    let old = decide(&repo, "parse_amount returns a float", &at)["id"].take();
    let old = old.as_str().unwrap();
    assert!(decide(&repo, "Two places", &format!("--at {MONEY}:11")).get("advice").is_none());
    let new = decide(&repo, "parse_amount returns an int", &at);
    assert!(new["advice"][0].as_str().unwrap().contains(&format!("--supersedes {old}")));
    let again = decide(&repo, "parse_amount returns an int", &format!("{at} --supersedes {old}"));
    assert!(again["id"] == new["id"] && again.get("advice").is_none());

    let chat = repo.chat("a");
    let told =
        chat.prompt("What does parse_amount return?") + &chat.ran(&format!("cat {MONEY}"), "");
    assert!(told.contains("an int") && !told.contains("a float"), "{told}");
    assert_eq!(Client::start(&repo).lenses(MONEY)[0], "4 ◆ decision: parse_amount returns an int");
    let why = repo.json(&format!("why {MONEY}:4"))["records"].take();
    assert_eq!(strings(&why, "id"), [new["id"].as_str().unwrap(), old]);
    assert_eq!(why[1]["superseded_by"], new["id"]);
}

#[test]
fn a_wrong_id_to_supersede_adds_nothing() {
    let repo = Repo::ledger();
    let failure = repo.json("memory add --kind failure --text Broken")["id"].take();
    assert!(repo.error("memory add --text New --supersedes note::none", 1).contains("no record"));
    assert!(
        repo.error(&format!("memory add --text New --supersedes {failure}"), 1)
            .contains("cannot be")
    );
    assert_eq!(repo.records("").len(), 1);
}

#[test]
fn a_rule_stays_pinned_and_placed_through_its_replacements() {
    let repo = Repo::ledger();
    decide(&repo, "Use tabs", &format!("--at {MONEY}:4"));
    let pinned = decide(&repo, "Use tabs", &format!("--at {MONEY}:4 --pin"));
    assert!(pinned.get("advice").is_none());
    let new = repo.json(&format!("memory add --text 'Use spaces' --supersedes {}", pinned["id"]));
    assert_eq!((&new["kind"], &new["anchors"]), (&json!("decision"), &pinned["anchors"]));
    let told = repo.chat("a").start();
    assert!(told.contains("Use spaces") && !told.contains("tabs"), "{told}");
}
