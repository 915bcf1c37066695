//! `think`: evidence is checked, and moves compute.

use serde_json::{Value, json};

use crate::support::{Client, MONEY, PASSED, REPORT, Repo, strings};

struct Session<'a>(&'a Repo, String);

impl<'a> Session<'a> {
    fn start(repo: &'a Repo) -> Self {
        Self(
            repo,
            repo.json("think start --task 'Why is the sign lost?'")["session_id"]
                .as_str()
                .unwrap()
                .into(),
        )
    }

    fn line(&self, name: &str, product: &Value) -> String {
        format!(
            "think step --session-id {} --move {name} --work-product '{product}' --confidence 0.8",
            self.1
        )
    }

    fn cite(&self, flags: &str) -> Value {
        self.0.json(&format!(
            "{} --evidence {flags}",
            self.line(
                "critical_thinking",
                &json!({"issue": "parse_amount broke the sign in to_csv, though the tests pass"})
            )
        ))
    }

    fn missing(&self, answer: &str) -> Value {
        self.0.json(&format!("think finalize --session-id {} --answer '{answer}'", self.1))["missing_gates"].take()
    }
}

#[test]
fn a_missing_file_is_refused_and_real_evidence_becomes_a_lens() {
    let repo = Repo::ledger();
    let session = Session::start(&repo);
    assert_eq!(session.cite("src/ledger/nowhere.py:3")["gate"], "blocked");
    assert_eq!(
        session.missing("Apply the sign"),
        json!(["evidence", "gate_blocked", "objections", "confidence_ceiling"])
    );
    assert_eq!(session.cite(&format!("{MONEY}#parse_amount"))["confidence_ceiling"], 0.8);
    for answer in [
        "The sign, see src/gone.py:4.",
        "The sign is in src/ledger/nope.py",
        "The sign in **nope.py:3**",
    ] {
        assert_eq!(session.missing(answer), json!(["objections"]), "{answer}");
    }
    let other = Session::start(&repo);
    other.cite(REPORT);
    assert_eq!(
        other.missing(&format!(
            "Not Node.js or to_csv: **{MONEY}:4**, [{MONEY}#parse_amount]—or {MONEY}#parse_amount?"
        )),
        json!([])
    );
    assert_eq!(session.missing("Apply the sign"), json!([]));
    Client::start(&repo).await_lenses(MONEY, &["4 ◆ decision: Apply the sign"]);
}

#[test]
fn each_kind_of_reference_is_checked() {
    let repo = Repo::ledger();
    let id = repo.json("memory add --kind failure --text Broke")["id"].as_str().unwrap().to_owned();
    repo.write("log", PASSED);
    repo.text("observe --command 'python3 -m unittest' --exit-code 0 --output log");
    for (reference, status) in [
        (format!("{MONEY}:5"), "verified"),
        (format!("{MONEY}:500"), "refuted"),
        (format!("{REPORT}#to_csv"), "verified"),
        (format!("{REPORT}#to_tsv"), "refuted"),
        (format!("{MONEY}:4-999"), "refuted"),
        (format!("{MONEY}:4 drops the sign"), "verified"),
        (format!("{MONEY}#L4-L5"), "verified"),
        ("money.py:4".into(), "verified"),
        ("nope.py".into(), "refuted"),
        ("src/ledger".into(), "unverified"),
        ("and/or".into(), "unverified"),
        ("docs.python.org/3/x.html".into(), "unverified"),
        ("../home/.gitconfig:1".into(), "refuted"),
        (format!("{id}=open"), "verified"),
        (format!("{id}=resolved"), "refuted"),
        ("run:python3 -m unittest=passed".into(), "verified"),
        ("run:python3 -m unittest=failed".into(), "refuted"),
        ("run:pytest".into(), "refuted"),
        ("https://example.com/a.py:3".into(), "unverified"),
        ("I saw it at 10:30".into(), "unverified"),
    ] {
        let step = Session::start(&repo).cite(&format!("'{reference}'"));
        assert_eq!(step["evidence"][0]["status"], status, "{reference}");
        assert_eq!(
            step["confidence_ceiling"].as_f64().unwrap() >= 0.6,
            status == "verified",
            "{reference}"
        );
    }
}

#[test]
fn stale_evidence_and_open_failures_object_until_they_are_answered() {
    let repo = Repo::ledger();
    let id =
        repo.json(&format!("memory add --kind failure --text Broke --at {MONEY}:5"))["id"].take();
    let session = Session::start(&repo);
    assert_eq!(session.cite(&format!("{MONEY}:5"))["objections"][0]["id"], id);
    assert_eq!(session.cite(&format!("{REPORT}:12 --answers {id}"))["objections"], json!([]));
    repo.replace(MONEY, "else 1", "else +1");
    assert_eq!(
        session.missing("parse_amount loses the sign for to_csv"),
        json!(["objections", "confidence_ceiling"])
    );
    session.cite(&format!("{MONEY}:5"));
    assert_eq!(session.missing("parse_amount loses the sign for to_csv"), json!([]));
}

#[test]
fn moves_compute_and_a_refuted_hypothesis_is_discarded() {
    let repo = Repo::ledger();
    repo.text("task start 'Keep the sign'");
    let session = Session::start(&repo);
    let result = |name, product| repo.json(&session.line(name, &product))["result"].take();
    let parts = json!([{"name": "ship", "depends_on": ["code", "docs"]}, {"name": "docs", "duration": 5}, {"name": "code", "depends_on": ["plan"]}, "plan"]);
    let plan = result("problem_decomposition", json!({"problem": "x", "subProblems": parts}));
    assert_eq!(
        plan,
        json!({"order": ["docs", "plan", "code", "ship"], "critical_path": ["docs", "ship"], "critical_length": 6.0})
    );
    let options = json!([{"name": "a", "scores": {"speed": 1, "cost": 9}}, {"name": "b", "scores": {"speed": 5, "cost": 1}}]);
    let choice = result(
        "decision_framework",
        json!({"decision": "x", "criteria": [{"name": "speed", "weight": 3}, {"name": "cost", "weight": 1}], "options": options}),
    );
    assert_eq!(
        choice["ranking"],
        json!([{"name": "b", "score": 4.0}, {"name": "a", "score": 3.0}])
    );
    let parts = result("architecture_analysis", json!({"components": [MONEY, REPORT, "tests"]}))["components"].take();
    assert_eq!(
        [0, 1, 2].map(|index| parts[index]["instability"].as_f64().unwrap()),
        [0.0, 0.5, 1.0]
    );
    result(
        "debugging_approach",
        json!({"issue": "x", "hypothesis": "A float rounds it", "action": "refute"}),
    );
    assert_eq!(repo.json("task status")["discarded_paths"], json!(["A float rounds it"]));
    assert_eq!(strings(&repo.json("think moves")["moves"], "name").len(), 22);
}

#[test]
fn bad_input_names_what_is_valid() {
    let repo = Repo::ledger();
    let session = Session::start(&repo);
    let cycle = json!({"problem": "x", "dependencies": [["z", "a"], ["a", "b"], ["b", "a"]]});
    for (line, status, message) in [
        (session.line("guessing", &json!({})), 2, "no move `guessing`"),
        (session.line("mental_model", &json!({"problem": "x"})), 2, "lacks its input model_name"),
        (
            session.line("peer_review", &json!({"artifact": "x"})).replace("0.8", "1.5"),
            2,
            "outside 0 to 1",
        ),
        (session.line("problem_decomposition", &cycle), 1, "cycle: a → b → a"),
        ("think finalize --session-id ../x --answer y".into(), 1, "cannot be a session's id"),
    ] {
        assert!(repo.error(&line, status).contains(message), "{line}");
    }
    assert!(
        repo.json_with_status("think thought=Hmm", 2)["error"]["message"]
            .as_str()
            .unwrap()
            .contains("old form")
    );
}

#[test]
fn an_answered_objection_returns_when_the_code_changes_again() {
    let repo = Repo::ledger();
    let session = Session::start(&repo);
    session.cite(&format!("{MONEY}:5"));
    repo.replace(MONEY, "else 1", "else +1");
    let id = session.cite(REPORT)["objections"][0]["id"].take();
    assert_eq!(session.cite(&format!("{MONEY}:5 --answers {id}"))["objections"], json!([]));
    repo.replace(MONEY, "else +1", "else 2");
    assert_eq!(
        session.missing("parse_amount loses the sign for to_csv"),
        json!(["objections", "confidence_ceiling"])
    );
}

#[test]
fn the_start_of_a_failures_id_answers_it() {
    let repo = Repo::ledger();
    let id =
        repo.json(&format!("memory add --kind failure --text Broke --at {MONEY}:5"))["id"].take();
    let cited = format!("{MONEY}:5 {:.17}", id.as_str().unwrap());
    assert_eq!(Session::start(&repo).cite(&cited)["objections"], json!([]));
}

#[test]
fn a_part_is_known_by_its_name_or_its_id() {
    let repo = Repo::ledger();
    let session = Session::start(&repo);
    let line = |parts| {
        session.line("problem_decomposition", &json!({"problem": "x", "sub_problems": parts}))
    };
    let cycle = json!([{"id": "1", "name": "a", "depends_on": "b"}, {"id": 2, "name": "b", "depends_on": [1]}]);
    assert!(repo.error(&line(cycle), 1).contains("cycle: a → b → a"));
    let chain = json!([{"id": 1, "depends_on": [2]}, {"id": 2}]);
    assert_eq!(repo.json(&line(chain))["result"]["order"], json!(["2", "1"]));
    let missing = session.line("architecture_analysis", &json!({"components": ["src/nope.py"]}));
    assert!(repo.error(&missing, 1).contains("no code at src/nope.py"));
    let step =
        repo.json(&session.line("critical_thinking", &json!({"issue": "Whenever, clearly"})));
    assert_eq!(step["result"]["loaded_phrases"], json!(["clearly"]));
}

#[test]
fn evidence_of_any_kind_that_shares_nothing_with_its_step_carries_no_answer() {
    let repo = Repo::ledger()
        .with_providers(&[("own", "cat >/dev/null; echo In parse_amount")], json!({}));
    let note = repo.json("memory add The sign of an amount is kept")["id"].take();
    let job =
        repo.json("job run --provider own --mode ask --wait Where is the sign read")["job_id"]
            .take();
    repo.write("../log", PASSED);
    repo.text("observe --command 'python3 -m unittest' --exit-code 0 --output ../log");
    repo.replace(MONEY, "else 1", "else +1");
    repo.commit("Spell out the sign");
    let commit = repo.git("rev-parse --short HEAD");
    let cited = format!(
        "{MONEY} {MONEY}:5 {MONEY}#parse_amount {note} {job} 'run:python3 -m unittest=passed' commit:{}",
        commit.trim()
    );
    for (claim, status) in [
        ("The moon is cheese", "unrelated"),
        ("The moon is green cheese", "unrelated"),
        ("Луна сделана из сыра", "unrelated"),
        ("Signs survive parseAmount, and the tests pass", "verified"),
    ] {
        let session = Session::start(&repo);
        let line = session.line("critical_thinking", &json!({"issue": claim}));
        let step = repo.json(&format!("{line} --evidence {cited}"));
        assert_eq!(strings(&step["evidence"], "status"), [status; 7], "{claim}");
        assert_eq!(session.missing(claim) == json!([]), status == "verified");
    }
    assert_eq!(Session::start(&repo).cite("commit:0123abc")["gate"], "blocked");
}

#[test]
fn an_answer_must_be_about_what_the_steps_showed() {
    let repo = Repo::ledger();
    repo.text("think start Why do refunds come out positive");
    let said = "The moon is cheese (parse_amount)";
    repo.text(&format!(
        "think step --move critical_thinking --work-product '{said}' --evidence {MONEY}:5 README.md --confidence 0.9"
    ));
    for answer in [
        "The moon is cheese".into(),
        format!("The moon is cheese, see {MONEY}"),
        "Yes".into(),
        "Yes, per money.py".into(),
    ] {
        let refused = repo.json(&format!("think finalize {answer}"));
        assert_eq!(refused["missing_gates"], json!(["answer_support"]), "{answer}");
    }
    let accepted = repo.text("think finalize parse_amount丢失了负号");
    assert!(accepted.starts_with("Accepted") && accepted.contains("Not checked: whether"));
    assert_eq!(repo.records("--kind decision")[0]["files"], json!([MONEY]));
}
