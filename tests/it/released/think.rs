//! `think`.

use serde_json::json;

use super::scenario::{Scenario, TESTS, snapshot_commands};
use crate::support::{MONEY, REPORT};

/// Starts a session, and gives the flag that names it.
fn start(s: &mut Scenario) -> String {
    let output = s.run_one("think start --task 'Why is the sign lost?'");
    let id = regex::Regex::new("think_[0-9a-f]{12}").unwrap().find(&output).unwrap().as_str();
    format!("--session-id {id}")
}

#[test]
fn evidence_and_objections() {
    snapshot_commands("think", |s| {
        s.populate();
        let (session, failure) = (start(s), s.record_id("--kind failure --status open"));
        let step = format!("think step {session} --move critical_thinking --confidence 0.8");
        let finalize = format!("think finalize {session} --answer 'Apply the sign'");
        s.run(&[
            &finalize,
            &format!("{step} --work-product 'Clearly the sign' --evidence nowhere.py:3 hearsay {MONEY}:5"),
            &finalize,
            &format!(
                "{step} --work-product Again --evidence {MONEY}#parse_amount 'run:{TESTS}=passed' {failure}=open --answers {failure}"
            ),
            &finalize,
            &finalize,
            &format!("think step {session} --move guessing --work-product x --confidence 1"),
            "think thought=Hmm",
        ]);
    });
}

#[test]
fn moves() {
    snapshot_commands("think_moves", |s| {
        s.prepare("task start Sign");
        s.run_one("think moves");
        let session = start(s);
        let options =
            json!([{"name": "a", "scores": {"speed": 1}}, {"name": "b", "scores": {"speed": 5}}]);
        let parts =
            json!([{"name": "ship", "depends_on": ["docs"]}, {"name": "docs", "duration": 5}]);
        let outcomes = json!([{"probability": 0.5, "value": 2}, {"probability": 0.5, "value": 4}]);
        for (name, product) in [
            ("problem_decomposition", json!({"problem": "x", "sub_problems": parts})),
            (
                "decision_framework",
                json!({"decision": "x", "criteria": [{"name": "speed", "weight": 3}], "options": options}),
            ),
            ("architecture_analysis", json!({"components": [MONEY, REPORT, "tests"]})),
            (
                "stochastic_algorithm",
                json!({"algorithm_type": "mdp", "problem_definition": "x", "outcomes": outcomes}),
            ),
            (
                "debugging_approach",
                json!({"issue": "x", "hypothesis": "A float", "action": "refute"}),
            ),
        ] {
            s.run_one(&format!(
                "think step {session} --move {name} --work-product '{product}' --confidence 0.7"
            ));
        }
    });
}
