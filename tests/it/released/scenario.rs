//! A scenario runs commands on the ledger under a fixed clock, and records both streams, the exit
//! status and the files that changed.
//!
//! Each scenario runs twice, in two repositories. An id that both runs produce is a hash of content
//! and stays in the snapshot; any other id is random and is masked.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use jiff::{SignedDuration, Timestamp};
use regex::Captures;
use serde_json::Value;

use super::normalize::{HEX, ids, mask_path, normalize};
use crate::support::{
    MONEY, REPORT, Repo, aictx_path, copy, project_path, slashed, words, write_script,
};

pub const TESTS: &str = "python3 -m unittest discover -s tests";
pub const TASK: &str = "Keep the sign in parse_amount";
/// A value for each field of a task.
pub const TASK_STATE: &str = r#"{"current_hypothesis": "The sign is dropped", "next_action": "Read the tests",
    "active_files": ["src/ledger/money.py"], "verified": ["Positive amounts parse"], "unverified": ["Zero"],
    "discarded_paths": ["A regex"], "recommended_commands": ["python3 -m unittest tests.test_money"],
    "risks": ["Rounding"], "source_execution_ids": ["exec-1"],
    "uncertainties": [{"claim": "Commas are safe", "confidence": 0.5, "needs_validation": true}],
    "discarded_hypotheses": [{"hypothesis": "A float rounds it", "reason": "There is no float"}]}"#;

/// Takes the snapshots `NAME.json`, with `--json` and the written files, and `NAME.text`.
pub fn snapshot_commands(name: &str, steps: impl Fn(&mut Scenario)) {
    let [json, text] = [true, false].map(|is_json| Scenario::play(is_json, &steps));
    let outputs = [json.normalized(&text), text.normalized(&json)];
    // The second is compared even if the first differs, so that one run reports both.
    let first = std::panic::catch_unwind(|| compare(&format!("{name}.json"), &outputs[0]));
    compare(&format!("{name}.text"), &outputs[1]);
    first.unwrap();
}

/// Takes one snapshot, for a front end that has one form of output.
pub fn snapshot(name: &str, steps: impl Fn(&mut Scenario)) {
    let [first, second] = [true, true].map(|is_json| Scenario::play(is_json, &steps));
    compare(name, &first.normalized(&second));
}

fn compare(name: &str, output: &str) {
    insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!(name, output);
    });
}

pub struct Scenario {
    pub repo: Repo,
    is_json: bool,
    now: Timestamp,
    /// The time that the last command was given.
    last_tick: Timestamp,
    /// What goes into the snapshot.
    recorded: String,
    /// That, and the files that the snapshot leaves out. Ids are looked for here.
    seen: String,
}

impl Scenario {
    /// The ledger, with a PATH that holds no agent.
    pub fn new() -> Self {
        let repo = Repo::plain();
        let programs = repo.beside("bin").root;
        let python = std::fs::read_to_string(project_path("tests/fixtures/programs/python3"));
        write_script(&programs.join("python3"), &python.unwrap());
        let needed = ["git", "sh", "cat", "grep", "mkfifo", "sleep"].map(which::which);
        let repo =
            repo.with_only_programs(&programs, needed.into_iter().flatten().chain([aictx_path()]));
        let now = "2026-03-02T09:00:00Z".parse().unwrap();
        let mut scenario = Self {
            repo,
            is_json: true,
            now,
            last_tick: now,
            recorded: String::new(),
            seen: String::new(),
        };
        copy(&project_path("tests/fixtures/ledger"), &scenario.repo.root);
        scenario.repo.git("init -q");
        scenario.commit("Start");
        scenario
    }

    fn play(is_json: bool, steps: impl Fn(&mut Self)) -> Self {
        let mut scenario = Self { is_json, ..Self::new() };
        steps(&mut scenario);
        // Output may show only the start of an id, so the whole ids are taken from the files.
        let files = scenario.changes_since(&BTreeMap::new());
        scenario.seen += &files;
        scenario
    }

    fn normalized(&self, other: &Self) -> String {
        let (mut random, theirs) = (ids(&self.seen), ids(&other.seen));
        random.retain(|id| !theirs.iter().any(|known| known.starts_with(id)));
        let text = mask_path(&self.recorded, self.repo.home.parent().unwrap(), "<scratch>");
        normalize(&(mask_path(&text, &aictx_path(), "<aictx>") + "(end)"), &random)
    }

    pub fn set_time(&mut self, time: &str) {
        self.now = time.parse().unwrap();
    }

    /// Advances the clock by a minute, so that no order depends on a random id.
    pub fn tick(&mut self) -> Repo {
        self.break_ties();
        self.now += SignedDuration::from_mins(1);
        self.last_tick = self.now;
        let now = self.now.to_string();
        self.repo.at_time(&now).env("GIT_AUTHOR_DATE", &now).env("GIT_COMMITTER_DATE", &now)
    }

    /// Records that one command wrote have the same time, and are then listed by a hash of their ids.
    /// Those with random ids are moved a millisecond apart, after their rows have been recorded.
    fn break_ties(&self) {
        let field = |offset| format!("\"time_ms\":{}", self.last_tick.as_millisecond() + offset);
        let mut moved = 0;
        for name in ["decisions", "handoffs"] {
            let path = format!(".aictx/continuity/{name}.jsonl");
            let Ok(old) = std::fs::read_to_string(self.repo.path(&path)) else { continue };
            let mut new = old.clone();
            while new.contains(&field(0)) {
                moved += 1;
                new = new.replacen(&field(0), &field(moved), 1);
            }
            if new != old {
                self.repo.write(&path, new);
            }
        }
    }

    pub fn commit(&mut self, message: &str) {
        self.tick().commit(message);
    }

    /// Runs a command that the snapshot leaves out.
    pub fn prepare(&mut self, line: &str) {
        let output = self.tick().aictx(line).output().unwrap();
        assert!(output.status.success() || line.starts_with("run "), "{line}: {output:?}");
    }

    /// Records each line as a command of aictx.
    pub fn run(&mut self, lines: &[&str]) {
        for line in lines {
            self.run_one(line);
        }
    }

    /// Records a command of aictx, and gives its standard output.
    pub fn run_one(&mut self, line: &str) -> String {
        self.run_program(&aictx_path(), line)
    }

    pub fn run_program(&mut self, program: &Path, line: &str) -> String {
        let line = if self.is_json { format!("--json {line}") } else { line.to_owned() };
        let mut command = self.tick().program(program);
        command.args(words(&line));
        self.record_command(&line, command, "")
    }

    /// Records a command that has no `--json`, with this standard input.
    pub fn run_with_input(&mut self, line: &str, input: &str) {
        let command = self.tick().aictx(line);
        self.record_command(line, command, input);
    }

    fn record_command(&mut self, line: &str, mut command: Command, input: &str) -> String {
        let before = self.files();
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        // A command may end without reading its input.
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        let mut text = ended(&stdout);
        if !stderr.is_empty() {
            text += &format!("--- stderr\n{}", ended(&stderr));
        }
        text += &format!("--- exit {}\n", output.status.code().unwrap());
        self.record(&format!("aictx {line}"), &text);
        let changes = self.changes_since(&before);
        self.seen += &changes;
        if self.is_json {
            self.recorded += &changes;
        }
        stdout
    }

    /// Adds an entry to the snapshot.
    pub fn record(&mut self, title: &str, text: &str) {
        let entry = format!("\n$ {title}\n{}", ended(text));
        self.recorded += &entry;
        self.seen += &entry;
    }

    /// Replaces a text in all that has been recorded so far.
    pub fn mask(&mut self, text: &str, mask: &str) {
        self.recorded = self.recorded.replace(text, mask);
    }

    pub fn record_json(&mut self, title: &str, value: &Value) {
        self.record(title, &format!("{value}\n"));
    }

    /// The files of the repository and the home, and the state of jobs. Git's own, the journal,
    /// caches and jobs' worktrees are left out.
    fn files(&self) -> BTreeMap<String, Vec<u8>> {
        let scratch = self.repo.home.parent().unwrap();
        let jobs = scratch.join("repo/.git/aictx/.aictx/local/jobs");
        let mut pending: Vec<PathBuf> = vec![scratch.join("repo"), self.repo.home.clone(), jobs];
        let mut files = BTreeMap::new();
        while let Some(path) = pending.pop() {
            if path.is_file() {
                let name = slashed(path.strip_prefix(scratch).unwrap());
                files.extend(std::fs::read(&path).map(|content| (name, content)));
            } else if !(path.ends_with(".git")
                || path.ends_with(".aictx/cache")
                || path.join(".git").is_file())
            {
                pending.extend(path.read_dir().into_iter().flatten().flatten().map(|e| e.path()));
            }
        }
        files
    }

    fn changes_since(&self, before: &BTreeMap<String, Vec<u8>>) -> String {
        let after = self.files();
        let mut changes = Vec::new();
        for (name, content) in &after {
            let old = before.get(name);
            let is_binary = content.contains(&0) || is_binary_state(name);
            let text = str::from_utf8(content).ok().filter(|_| !is_binary);
            let change = match (old, text) {
                (Some(old), _) if old == content => continue,
                (Some(_), None) => continue,
                (None, None) => format!("--- created {name} (binary)\n"),
                (None, Some(text)) => format!("--- created {name}\n{}", ended(text)),
                (Some(old), Some(text)) if content.starts_with(old) => {
                    format!("--- appended to {name}\n{}", ended(&text[old.len()..]))
                }
                (Some(_), Some(text)) => format!("--- replaced {name}\n{}", ended(text)),
            };
            changes.push((name, change));
        }
        for name in before.keys().filter(|name| !after.contains_key(*name)) {
            changes.push((name, format!("--- removed {name}\n")));
        }
        // An id in a name sorts by its first appearance, since its digits may be random.
        let position = |id: &Captures| format!("{:020}", self.seen.find(&id[0]).unwrap_or(0));
        changes.sort_by_cached_key(|(name, _)| HEX.replace_all(name, position).into_owned());
        changes.into_iter().map(|(_, change)| change).collect()
    }

    /// The id of the newest record that passes a filter of `memory list`.
    pub fn record_id(&mut self, filter: &str) -> String {
        self.tick().records(filter)[0]["id"].as_str().unwrap().to_owned()
    }

    pub fn newest_job(&mut self) -> String {
        self.tick().json("job list")["jobs"][0]["job_id"].as_str().unwrap().to_owned()
    }

    pub fn break_sign(&self) {
        self.repo.replace(MONEY, "return sign * (", "return (");
    }

    pub fn fix_sign(&self) {
        self.repo.replace(MONEY, "return (", "return sign * (");
    }

    /// Adds a record of each kind, a fixed and an open failure, a reverted commit, a judged contract
    /// and an active task.
    pub fn populate(&mut self) {
        self.repo.replace(MONEY, "else 1", "else +1");
        self.commit("Spell out the plus");
        self.tick().git("revert --no-edit HEAD");
        self.prepare(&format!("resume --task '{TASK}'"));
        self.break_sign();
        self.prepare(&format!("run -- {TESTS}"));
        self.fix_sign();
        self.repo.replace(MONEY, "else 1", "else (1)");
        self.prepare(&format!("run -- {TESTS}"));
        self.prepare(
            "finalize --status success --summary 'Applied the sign' --next-steps 'Cover zero'",
        );
        self.commit("Fix the sign of negative amounts");
        for flags in [
            format!(
                "--kind decision --text 'parse_amount never uses a float' --detail 'It loses cents' --at {MONEY}:5"
            ),
            format!("--text 'Amounts are in `cents` <b>金額</b>' --at {MONEY}"),
            format!("--kind finding --text 'Names are not quoted' --at {REPORT}:12"),
            format!(
                "--kind failure --text 'ValueError: parse_amount fails on an empty sign' --at {MONEY}:6"
            ),
        ] {
            self.prepare(&format!("memory add {flags}"));
        }
        self.prepare(&format!("task start '{TASK}' --initial-json '{TASK_STATE}'"));
    }
}

/// The text, with a note if its last line has no line break.
fn ended(text: &str) -> String {
    if text.is_empty() || text.ends_with('\n') {
        text.to_owned()
    } else {
        format!("{text}\n(no line break)\n")
    }
}

/// These files are short and hold hashes, so by chance one can be valid text.
fn is_binary_state(name: &str) -> bool {
    let binary =
        "activity commands pending test-runs baselines conversations failures passes copies synced";
    let state = name.split_once(".aictx/local/").and_then(|(_, rest)| rest.split('/').next());
    binary.split(' ').any(|known| Some(known) == state)
}
