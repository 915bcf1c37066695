//! What recipes need of providers, what a provider of the user's declares, and the order of fallbacks.
//! `tests/agents` shows that the real agents enforce what is claimed for them.

use serde_json::{Value, json};

use crate::support::{Repo, project_path, strings, write_script};

const SETTINGS: &str = ".aictx/config.json";
const SCHEMA: &str = r#"{"type":"object","required":["safe"]}"#;

/// `able` declares all that it can, and `plain` nothing. Both keep their arguments.
fn project() -> Repo {
    let repo = Repo::with(&[("a.txt", "a\n")]);
    let script = r#"printf '%s\n' "$@" >~/arguments; cat ~/answer"#;
    let command = json!(["sh", "-c", script, "sh"]);
    let supports = json!({
        "read_only": ["--no-write"],
        "structured_output": ["--schema", "{}"],
        "turn_limit": ["--steps={}"],
        "approval.never": ["--deny"],
        "approval.on_request": ["--ask"],
        "model": ["--model", "{}"],
        "effort": ["--think={}"],
    });
    let version_command = json!(["sh", "-c", "echo able 2.10.1"]);
    let providers = json!({
        "able": {"command": command, "supports": supports, "version_command": version_command},
        "plain": {"command": command},
    });
    let home = repo.beside("home");
    home.write(SETTINGS, json!({"default_provider": "able", "providers": providers}).to_string());
    home.write("answer", r#"So: {"safe": true}"#);
    without_agents(&repo)
}

/// A refusal looks at every provider that is installed.
fn without_agents(repo: &Repo) -> Repo {
    let bin = repo.home.join("bin");
    std::fs::create_dir_all(&bin).unwrap();
    let programs = ["git", "sh", "cat"].map(|name| which::which(name).unwrap());
    repo.with_only_programs(&bin, programs.into_iter())
}

fn arguments(repo: &Repo) -> String {
    repo.beside("home").read("arguments").trim().replace('\n', " ")
}

fn refusal(repo: &Repo, line: &str) -> Value {
    let error = repo.json_with_status(line, 1)["error"].take();
    assert_eq!(repo.json("job list")["total"], 0);
    assert_eq!(repo.git("branch"), "* main\n");
    error
}

#[test]
fn a_recipes_needs_reach_a_provider_that_declares_them() {
    let repo = project();
    repo.text(&format!(
        "recipe add audit --prompt Audit --schema '{SCHEMA}' --needs read-only,approval.never max_turns.5 'version.>=2.9'"
    ));
    let job = repo.json("recipe run audit --wait --max-turns 9 --model 'big; rm x' --effort low");
    assert_eq!(job["output"], json!({"safe": true}));
    assert_eq!(
        arguments(&repo),
        format!("--no-write --schema {SCHEMA} --steps=5 --deny --model big; rm x --think=low")
    );
    repo.text("recipe run audit --wait --max-turns 2");
    assert!(arguments(&repo).ends_with("--steps=2 --deny"));
    repo.text("job run --wait Write");
    assert_eq!(arguments(&repo), "");
    repo.text("session run --model small Write");
    assert_eq!(arguments(&repo), "--model small");

    repo.beside("home").write("answer", r#"{"unsafe": true}"#);
    let job = repo.json_with_status("recipe run audit --wait", 1);
    assert!(job["error"].as_str().unwrap().contains("keys of the schema"), "{job}");
}

#[test]
fn an_unmet_need_is_refused_before_a_job_exists() {
    let repo = project();
    repo.text("recipe add new --prompt Go --needs read_only search 'version.>=2.11'");
    let error = refusal(&repo, "recipe run new");
    assert_eq!(error["requested_policy"], json!(["read_only", "search", "version.>=2.11"]));
    assert_eq!(error["missing_capabilities"], json!(["search", "version.>=2.11"]));
    let supported = error["supported_capabilities"].as_array().unwrap();
    assert!(
        supported.contains(&json!("read_only")) && supported.contains(&json!("version.=2.10.1"))
    );
    assert!(error["message"].as_str().unwrap().ends_with("and its version is 2.10.1"));

    for (flags, missing) in [
        ("--needs approval.never", "approval.never"),
        ("--needs max_turns.3", "max_turns.3"),
        ("--needs 'version.>=0.0'", "version.>=0.0"),
        (&format!("--schema '{SCHEMA}'"), "structured_output"),
    ] {
        repo.text(&format!("recipe add one --force --prompt Go {flags}"));
        let error = refusal(&repo, "recipe run one --provider plain");
        assert_eq!(error["missing_capabilities"], json!([missing]));
        assert!(
            error["hint"].as_str().unwrap().starts_with("use --provider able, or set"),
            "{error}"
        );
    }
    for (line, missing) in [
        ("job run --provider plain --model big --effort low Go", json!(["model", "effort"])),
        ("session run --provider plain --model big Go", json!(["model"])),
    ] {
        assert_eq!(refusal(&repo, line)["missing_capabilities"], missing);
    }
    assert_eq!(repo.json("session list")["total"], 0);
    assert!(!repo.home.join("arguments").exists());
}

#[test]
fn an_unknown_or_impossible_need_is_refused_when_it_is_saved_and_when_it_is_run() {
    let repo = project();
    repo.write(
        ".aictx/recipes/later.json",
        r#"{"prompt": "Go", "policy": ["read_only", "offline"]}"#,
    );
    for line in ["recipe run later", "recipe add other --prompt Go --needs offline"] {
        let error = refusal(&repo, line);
        assert_eq!(error["missing_capabilities"], json!(["offline"]));
        assert!(error["hint"].as_str().unwrap().contains("max_turns.N"));
    }
    for (flags, status, message) in [
        ("--needs approval.never approval.on_request", 1, "contradict"),
        ("--needs max_turns.0", 1, "no such need"),
        ("--schema schema.json", 2, "not a JSON object"),
        (r#"--schema '{"type": "array"}'"#, 1, "does not describe an object"),
        (&format!("--mode review --schema '{SCHEMA}'"), 1, "cannot have a schema"),
    ] {
        let error = repo.error(&format!("recipe add other --prompt Go {flags}"), status);
        assert!(error.contains(message), "{error}");
    }
    assert!(!repo.home.join(".aictx/recipes/other.json").exists());
}

#[test]
fn only_the_user_declares_an_ability_and_a_value_needs_a_place() {
    let repo = project();
    let declare = |supports| {
        json!({"providers": {"plain": {"command": ["sh"], "supports": supports}}}).to_string()
    };
    repo.write(SETTINGS, declare(json!({"read_only": []})));
    let error = refusal(&repo, "recipe run second-opinion --provider plain Why");
    assert_eq!(error["missing_capabilities"], json!(["read_only"]));

    for (supports, message) in [
        (json!({"model": ["--model"]}), "plain needs `{}` in its arguments for `model`"),
        (json!({"resume": []}), "cannot declare `resume`"),
        (json!({"offline": []}), "`offline`, expected one of `read_only`"),
    ] {
        repo.beside("home").write(SETTINGS, declare(supports));
        assert!(repo.error("job health", 1).contains(message), "{message}");
    }
}

#[test]
fn a_fallback_that_has_failed_lately_is_tried_last() {
    let flaky = "[ ! -e ~/broken ] && echo First";
    let repo = Repo::with(&[("a.txt", "a\n")])
        .with_providers(&[("first", flaky), ("second", "echo Second")], json!({}));
    let repo = without_agents(&repo).at_time("2026-10-01T09:00:00Z");
    let claude = std::fs::read_to_string(project_path("tests/fixtures/programs/claude")).unwrap();
    write_script(&repo.home.join("bin/claude"), &claude);
    let home = repo.beside("home");
    home.write(
        "stream",
        r#"{"type":"result","is_error":true,"api_error_status":429,"result":"Busy"}"#,
    );
    let answer = |repo: &Repo| {
        repo.json("job run --provider claude --mode ask --wait Hello")["result"].take()
    };

    assert_eq!(answer(&repo), "First");
    home.write("broken", "");
    repo.json_with_status("session run --provider first Hello", 1);
    home.remove("broken");
    assert_eq!(answer(&repo), "Second");
    let providers = repo.json("job health")["providers"].take();
    let first = strings(&providers, "name").iter().position(|name| name == "first").unwrap();
    assert_eq!(providers[first]["recent"], json!({"calls": 2, "failed": 1}));
    assert_eq!(answer(&repo.at_time("2026-10-02T10:00:00Z")), "First");
}
