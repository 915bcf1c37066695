//! Jobs and recipes.

use serde_json::json;

use super::scenario::{Scenario, snapshot_commands};
use super::sessions::{
    EDITS, HANGS, install_claude, set_claude_answer, set_providers, settle_usage,
};
use crate::support::MONEY;

const BREAKS: &str =
    "grep -v 'return sign' src/ledger/money.py >~/kept; cat ~/kept >src/ledger/money.py";
pub const FINDS: &str = r#"cat >>~/prompts; echo '{"summary": "Two faults", "findings": [
    {"severity": "error", "file": "src/ledger/money.py", "line": 5, "body": "Plus is not read"},
    {"severity": "info", "body": "No changelog"}]}'"#;

/// Records a job from its start to its end, and gives its id.
fn run_job(s: &mut Scenario, line: &str) -> String {
    s.run_one(line);
    let id = s.newest_job();
    s.run_one(&format!("job events {id}"));
    id
}

#[test]
fn jobs_that_write() {
    snapshot_commands("jobs", |s| {
        set_providers(s, &[("edits", EDITS), ("breaks", BREAKS), ("fails", "echo No >&2; exit 3")]);
        s.run(&["job list", "job health", "job gc", "job show job_none", "internal supervise x"]);
        s.run(&["internal pass x"]);
        let solo = run_job(s, "job run --wait Add zero");
        let broken = run_job(s, "job run --wait --provider breaks Simplify");
        run_job(s, "job run --wait --provider fails Try");
        s.run(&[
            "job run --wait --mode diff --target HEAD --role tester --timeout 600 Add zero",
            &format!("job show {solo}"),
            &format!("job show {broken} --full"),
            &format!("job events {solo} --limit 2 --offset 1"),
            &format!("internal supervise {solo}"),
            "job list",
            "job list --status failed --limit 1",
            "job health",
            &format!("job apply {broken}"),
            &format!("job apply {solo}"),
            &format!("job apply {solo}"),
            &format!("job cancel {solo}"),
            "clean --yes",
            "job gc --dry-run",
            "job gc",
            &format!("job gc {broken} --force"),
            "job run --sandbox danger-full-access x",
        ]);
        settle_usage(s);
        s.run_one("report usage");
    });
}

#[test]
fn pairs_reviews_and_questions() {
    snapshot_commands("jobs_modes", |s| {
        let navigates = r#"cat >>~/prompts; if [ -e ~/seen ]; then echo '{"verdict": "approve"}'; else : >~/seen; echo '{"verdict": "revise", "feedback": "Add more"}'; fi"#;
        set_providers(
            s,
            &[
                ("edits", EDITS),
                ("navigates", navigates),
                ("finds", FINDS),
                ("rambles", "echo Fine"),
            ],
        );
        install_claude(s);
        run_job(s, "job run --wait --mode pair --navigator navigates Add zero");
        s.repo.replace(MONEY, "else 1", "else +1");
        run_job(s, "job run --wait --mode review --provider finds Check it");
        s.run_one(&format!(
            "job run --wait --mode review --provider rambles --target {MONEY} Check it"
        ));
        set_claude_answer(s, &json!("It reads cents."));
        run_job(
            s,
            "job run --wait --mode ask --provider claude --model small --effort low --max-turns 3 What is parse_amount for",
        );
        let source = json!({"title": "Cents", "url": "https://example.com/cents"});
        set_claude_answer(
            s,
            &json!({"summary": "Use cents", "findings": ["Floats round"], "sources": [source]}),
        );
        run_job(s, "job run --wait --mode research --provider claude Money types");
        s.run_one("job health");
        let research = s.newest_job();
        s.run_one(&format!("job progress {research} --limit 2"));
    });
}

#[test]
fn waiting_and_cancelled_jobs() {
    snapshot_commands("jobs_cancelled", |s| {
        set_providers(s, &[("hangs", HANGS)]);
        let pipe = s.repo.pipe();
        s.prepare("job run Wait");
        let _pipe = pipe.wait_for_writer();
        let running = s.newest_job();
        s.run_one("job run Wait too");
        let waiting = s.newest_job();
        s.run(&[
            "job list",
            &format!("job show {running}"),
            &format!("job apply {running}"),
            &format!("job cancel {waiting}"),
            &format!("job cancel {running}"),
            &format!("job events {running}"),
        ]);
    });
}

#[test]
fn recipes() {
    snapshot_commands("recipes", |s| {
        set_providers(s, &[("drafts", "cat >>~/prompts; echo 'Rename $1 well'")]);
        install_claude(s);
        set_claude_answer(s, &json!("Yes."));
        s.run(&[
            "recipe list",
            "recipe show code-review",
            "recipe add rename --mode ask --prompt 'Rename $1 to $2'",
            "recipe add rename --prompt Again",
            "recipe add drafted --scope repo --read-only --describe 'Renaming things'",
            "recipe show drafted",
            "recipe list --offset 3",
            "recipe run rename a",
            "recipe run rename --wait a b",
            "recipe run code-review",
            "recipe run second-opinion --provider claude --wait 'Is it right?'",
            "recipe run second-opinion --provider claude --wait 'Is it right?'",
        ]);
        set_claude_answer(s, &json!({"summary": "Sound", "findings": []}));
        s.run(&[
            &format!("recipe run code-review --provider claude --wait {MONEY}"),
            "recipe delete rename",
            "recipe delete research",
            "recipe run none",
            "recipe add brief --prompt Go --needs approval.never max_turns.3",
            "recipe add odd --prompt Go --needs offline",
        ]);
    });
}
