//! `import`, with transcripts in Claude Code's format. `tests/agents` imports those of the real agents.

use std::io::Write;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Client, FAILED, MONEY, PASSED, Repo, places};

const GOAL: &str = "Keep the sign of negative amounts in parse_amount";
const BROKEN: &str = "sign = +1 if";
const MENDED: &str = "sign = -1 if";

struct Transcript {
    folder: String,
    rows: Vec<String>,
}

impl Transcript {
    fn new(folder: &Path) -> Self {
        Self { folder: folder.display().to_string(), rows: Vec::new() }
    }

    fn row(mut self, kind: &str, content: Value) -> Self {
        let timestamp = format!("2020-01-01T10:{:02}:00Z", self.rows.len());
        let row = json!({"type": kind, "cwd": self.folder, "timestamp": timestamp, "message": {"content": content}});
        self.rows.push(row.to_string());
        self
    }

    fn tool(self, name: &str, input: Value, result: &str) -> Self {
        let (id, is_error) = (self.rows.len().to_string(), result.starts_with("Exit code"));
        self.row("assistant", json!([{"type": "tool_use", "id": id, "name": name, "input": input}]))
            .row("user", json!([{"type": "tool_result", "tool_use_id": id, "content": result, "is_error": is_error}]))
    }

    fn edit(self, old: &str, new: &str) -> Self {
        let input = json!({"file_path": format!("{}/{MONEY}", self.folder), "old_string": old, "new_string": new});
        self.tool("Edit", input, "Updated")
    }

    fn run(self, command: &str, output: &str) -> Self {
        self.tool("Bash", json!({"command": command}), output)
    }

    fn fix(folder: &Path) -> Self {
        Self::new(folder)
            .row("user", json!(format!("<ide_selection>x</ide_selection>can you {GOAL}?\nPRIVATE")))
            .run("cat notes", "PRIVATE")
            .run("TZ=UTC python3 -m unittest", &format!("Exit code 1\n{FAILED}"))
            .edit(BROKEN, "sign = -len(text) if")
            .row("user", json!("No, never use the length there. password=hunter2hunter2"))
            .edit("sign = -len(text) if", BROKEN)
            .edit(BROKEN, MENDED)
            .run("TZ=UTC python3 -m unittest 2>&1 | tail", PASSED)
            .row("assistant", json!([{"type": "text", "text": "The sign is negative again."}]))
    }

    fn save(&self, repo: &Repo, name: &str) {
        repo.inside("../home")
            .write(&format!(".claude/projects/repo/{name}.jsonl"), self.rows.join("\n") + "\n");
    }
}

#[test]
fn it_asks_first_gives_what_hooks_would_have_and_is_safe_to_repeat() {
    let repo = Repo::ledger();
    assert!(!repo.text("init --agent none").contains("aictx import"));
    Transcript::fix(&repo.root).save(&repo, "a");
    Transcript::fix(&repo.root).save(&repo, "forked");
    assert!(repo.text("init --agent none").contains("`aictx import`"));
    let asked = repo.aictx("import").output().unwrap();
    assert!(
        asked.status.code() == Some(1) && String::from_utf8_lossy(&asked.stdout).contains(GOAL)
    );
    assert!(
        repo.json("import --yes --dry-run")["imported"] == false && repo.records("").is_empty()
    );

    assert_eq!(repo.json("import --yes")["records"].as_array().unwrap().len(), 3);
    let [strategy, failure, note] =
        ["strategy", "failure", "note"].map(|it| repo.records(&format!("--kind {it}")).remove(0));
    assert_eq!(
        (&strategy["summary"], &strategy["detail"]),
        (&json!(GOAL), &json!("The sign is negative again."))
    );
    assert!(
        places(&strategy)[0].contains("parse_amount")
            && strategy["timestamp"].as_str().unwrap().starts_with("2020")
    );
    assert_eq!(
        (&failure["status"], &failure["fix"]["symbols"]),
        (&json!("resolved"), &json!(["parse_amount"]))
    );
    assert!(
        note["attempts"][0]["reason"].as_str().unwrap().starts_with("No, never use the length")
    );
    assert!(repo.chat("a").start().contains(r#"passed here with: "TZ=UTC python3 -m unittest""#));
    assert_eq!(Client::start(&repo).lenses(MONEY), [format!("4 ✓ worked before: {GOAL}")]);
    for (path, content) in [".aictx", ".git/aictx"].into_iter().flat_map(|it| repo.files_under(it))
    {
        let text = String::from_utf8_lossy(&content);
        assert!(!text.contains("PRIVATE") && !text.contains("hunter2"), "{path:?}");
    }

    repo.text(&format!("memory forget {}", strategy["id"]));
    let again = repo.json("import --yes");
    assert_eq!((&again["imported"], &again["already_on_record"]), (&json!(false), &json!(3)));
    repo.replace(MONEY, MENDED, BROKEN);
    assert!(repo.chat("b").fail().contains("this failure was seen before"));
}

#[test]
fn work_that_never_landed_or_whose_cause_is_hidden_leaves_no_record() {
    let repo = Repo::ledger();
    let start = || {
        Transcript::new(&repo.root)
            .row("user", json!("do the same there"))
            .run("python3 -m unittest", &format!("Exit code 1\n{FAILED}"))
    };
    let hidden = [
        start().run("git stash", ""),
        start().tool("Agent", json!({}), "Done"),
        start().tool("mcp__x__replace_symbol", json!({}), "Done"),
    ];
    let by_user =
        start().edit("x = 1", "sign = \"-\" if cents").row("user", json!("I fixed it myself"));
    let hidden = hidden.map(|it| it.edit(BROKEN, MENDED));
    for transcript in
        hidden.into_iter().chain([start().edit(BROKEN, "sign = something_else if"), by_user])
    {
        transcript.run("python3 -m unittest", PASSED).save(&repo, "a");
        assert_eq!(repo.json("import --dry-run")["records"], json!([]));
    }
}

#[test]
fn bad_rows_and_other_repositories_cost_no_good_record() {
    let repo = Repo::ledger();
    let mut good = Transcript::fix(&repo.root).run("cat big", "BIG");
    let big = good.rows.pop().unwrap();
    good.rows.splice(
        2..2,
        [
            r#"{"type": "user", "mess"#.into(),
            r#"{"type": "new", "message": 7}"#.into(),
            "[1]".into(),
        ],
    );
    good.save(&repo, "good");
    let folder = repo.home.join(".claude/projects/repo");
    let mut file = std::fs::File::options().append(true).open(folder.join("good.jsonl")).unwrap();
    writeln!(file, "{}", big.replace("BIG", &r"line\n".repeat(1 << 20))).unwrap();
    Transcript::fix("/elsewhere/shop".as_ref()).run("make lint", "").save(&repo, "other");
    repo.write("vendor/inner/.git/HEAD", "");
    Transcript::new(&repo.path("vendor/inner")).run("make lint", "").save(&repo, "inner");
    std::fs::write(folder.join("binary.jsonl"), [0, 255, 1]).unwrap();

    for (flags, others) in [(String::new(), 0), (format!("--from {}", folder.display()), 2)] {
        let found = repo.json(&format!("import --dry-run {flags}"));
        let counts = ["transcripts", "other_repositories", "unreadable_rows"]
            .map(|key| found[key].as_u64().unwrap());
        assert_eq!(
            (counts, found["records"].as_array().unwrap().len()),
            ([1, others, 2], 3),
            "{found}"
        );
        assert!(!found["commands"].to_string().contains("lint"));
    }
    assert!(repo.error("import --from README.md", 1).contains("holds no transcript"));
    assert!(repo.error("import --from nowhere", 1).contains("nowhere"));
}

#[test]
fn a_command_from_another_clone_is_not_said_to_have_passed_here() {
    let repo = Repo::ledger();
    Transcript::fix("/laptop/repo".as_ref()).save(&repo, "a");
    repo.text(&format!("import --yes --from {}", repo.home.display()));
    assert!(repo.chat("a").start().contains("passed in another clone"));
    assert_eq!(
        repo.json("resume --task 'Fix parse_amount'")["execution_contract"]["test_command"]["source"],
        "previous_command"
    );
}

#[test]
fn a_commit_that_did_not_add_the_lines_gives_no_title() {
    let repo = Repo::ledger();
    Transcript::new(&repo.root)
        .row("user", json!("yes please"))
        .edit("sign = 0", "sign = -1 if text.startswith(\"-\") else 1")
        .save(&repo, "a");
    let old = "--date=2019-01-01T00:00:00Z";
    repo.git(&format!("commit -q --amend --no-edit {old}"));
    repo.append(MONEY, "# The end.\n");
    repo.commit("Check the sign with startswith in parse_amount");
    assert_eq!(repo.json("import --yes")["records"], json!([]));
}

#[test]
fn a_message_that_the_agents_program_wrote_is_no_summary() {
    let repo = Repo::ledger();
    let mut transcript = Transcript::fix(&repo.root);
    let message = json!({"model": "<synthetic>", "content": "No response requested."});
    transcript.rows.push(json!({"type": "assistant", "message": message}).to_string());
    transcript.save(&repo, "a");
    repo.json("import --yes");
    assert_eq!(repo.records("--kind strategy")[0]["detail"], "The sign is negative again.");
}
