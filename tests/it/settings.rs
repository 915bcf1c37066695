//! Settings: their order, what a repository may not say, and mistakes in them.

use serde_json::json;

use crate::support::Repo;

const FILE: &str = ".aictx/config.json";

fn setting(repo: &Repo, flags: &str, key: &str) -> String {
    let setting = &repo.json(&format!("config show {flags}"))["settings"][key];
    format!("{} {}", setting["value"], setting["source"].as_str().unwrap())
}

#[test]
fn each_layer_wins_over_those_before() {
    let repo = Repo::ledger();
    assert_eq!(setting(&repo, "", "server_port"), "8080 default");
    repo.beside("home")
        .write(FILE, "// mine\n{\"server_port\": 1, /* too */ \"mode\": \"standard\",}");
    assert_eq!(setting(&repo, "", "server_port"), "1 user");
    repo.write(FILE, r#"{"server_port": 2}"#);
    assert_eq!(setting(&repo, "", "server_port"), "2 repo");
    repo.write("src/more.json", r#"{"server_port": 3}"#);
    assert_eq!(
        setting(&repo.inside("src"), "--config-file ./more.json", "server_port"),
        "3 config_file"
    );
    assert_eq!(
        setting(&repo.env("AICTX_SERVER_PORT", "4"), "--config-file src/more.json", "server_port"),
        "4 environment"
    );
    assert_eq!(setting(&repo, "", "mode"), r#""standard" user"#);
}

#[test]
fn a_repository_can_tighten_the_mode_and_name_no_program() {
    let repo = Repo::ledger();
    repo.write(
        FILE,
        json!({"mode": "standard", "providers": {"x": {"command": ["sh"]}}, "upgrade_source": "."})
            .to_string(),
    );
    assert_eq!(
        ["mode", "providers", "upgrade_source"].map(|key| setting(&repo, "", key)),
        [r#""safe" default"#, "{} default", "null default"]
    );
    assert_eq!(repo.json("config show")["warnings"].as_array().unwrap().len(), 3);
    repo.beside("home").write(FILE, r#"{"mode": "standard"}"#);
    repo.write(FILE, r#"{"mode": "safe"}"#);
    assert_eq!(setting(&repo, "", "mode"), r#""safe" repo"#);
}

#[test]
fn a_mistake_is_named_with_its_place() {
    let repo = Repo::ledger();
    repo.write(FILE, "{\n  \"sever_port\": 1\n}");
    let warning = repo.json("config show")["warnings"][0].to_string();
    assert!(warning.contains("config.json:2:3") && warning.contains("nearest is `server_port`"));
    for (text, fault) in [
        ("{\r\n \"é\": 1,\r\n \"mode\" 1}", ":3:9: this is not valid JSON"),
        ("{\"server_port\": 70000}", ":1:2: `server_port` is wrong"),
        ("{\"job_concurrency\": 0}", "expected a whole number above 0"),
        ("[]", ":1:1: this is not a JSON object"),
    ] {
        repo.write(FILE, text);
        assert!(repo.error("config show", 1).contains(fault), "{}", repo.error("config show", 1));
    }
    repo.remove(FILE);
    assert!(repo.error("map status --config-file gone.json", 1).contains("gone.json"));
    assert!(repo.env("AICTX_MODE", "wild").error("config show", 1).starts_with("AICTX_MODE"));
}

#[test]
fn a_file_is_read_as_any_editor_saves_it() {
    let (repo, text) = (Repo::ledger(), "// café\n{\"server_port\": 9}\n");
    let wide = Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes));
    for bytes in [
        wide,
        format!("\u{feff}{text}").into(),
        text.replace('\n', "\r").into(),
        text.chars().map(|c| c as u8).collect(),
    ] {
        repo.write(FILE, bytes);
        assert_eq!(setting(&repo, "", "server_port"), "9 repo");
    }
}

#[test]
fn a_jobs_supervisor_has_the_named_file_too() {
    let repo = Repo::ledger();
    repo.write(
        "../more.json",
        json!({"providers": {"own": {"command": ["echo", "Heard"]}}}).to_string(),
    );
    assert_eq!(
        repo.json("--config-file ../more.json job run --provider own --mode ask --wait Hello")["result"],
        "Heard"
    );
}

#[test]
fn values_are_taken_as_people_write_them() {
    let repo = Repo::ledger();
    let home = repo.beside("home");
    home.write(
        FILE,
        r#"{"upgrade_source": "~/dist", "providers": {"own": {"command": ["./say"], "model": 1}}}"#,
    );
    let shown = repo.json("config show");
    assert_eq!(shown["settings"]["upgrade_source"]["value"], json!(home.path("dist")));
    assert_eq!(
        shown["settings"]["providers"]["value"]["own"]["command"],
        json!([home.path(".aictx/say")])
    );
    assert!(shown["warnings"][0].to_string().contains("`providers.own.model` is ignored"));
    let listed =
        repo.env("AICTX_FALLBACK_PROVIDERS", "codex, own").env("AICTX_DEFAULT_PROVIDER", "7");
    assert_eq!(setting(&listed, "", "fallback_providers"), r#"["codex","own"] environment"#);
    assert_eq!(setting(&listed, "", "default_provider"), r#""7" environment"#);
    home.write(FILE, r#"{"providers": {"own": {"command": []}}}"#);
    assert!(repo.error("config show", 1).contains("the command of own names no program"));
}

#[test]
fn set_changes_one_value_and_keeps_the_rest_of_the_file() {
    let repo = Repo::ledger();
    let home = repo.beside("home");
    let before = "\u{feff}// mine\r\n{\r\n\t\"server_port\": 1, // old\r\n\t\"colour\": true,\r\n\t\"report_paths\": [\r\n\t\t\"a\", // first\r\n\t\t\"b\"\r\n\t],\r\n\t\"providers\": {\"own\": {\"command\": [\"cat\"]}}\r\n}\r\n";
    home.write(FILE, before);
    repo.text("config set server-port=9000");
    repo.text("config set report_paths a c");
    assert_eq!(home.read(FILE), before.replace(": 1,", ": 9000,").replace("\"b\"", "\"c\""));
    repo.text("config set providers.other -- my-agent --quiet");
    repo.text("config set default_provider other");
    assert_eq!(repo.text("config get providers.other.command"), "[\"my-agent\",\"--quiet\"]\n");
    assert_eq!(repo.text("config get providers.own.command"), "[\"cat\"]\n");

    let removed = repo.json("config unset server_port");
    assert_eq!(removed["previous"], 9000);
    assert!(removed["warnings"].to_string().contains("// old"));
    assert_eq!(repo.text("config get server_port"), "8080\n");
    assert!(home.read(FILE).contains("// first") && home.read(FILE).contains("colour"));
}

#[test]
fn set_checks_the_value_before_it_writes() {
    let repo = Repo::ledger();
    for (line, fault) in [
        ("server_port 70000", "up to 65535"),
        ("sever_port 1", "no setting `sever_port`"),
        ("mode wild", "expected `safe` or `standard`"),
        ("default_provider claud", "no provider `claud`"),
        ("report_paths '[\"a\"'", "expected a list"),
        (r#"providers.own '{"command": ["cat"], "colour": 1}'"#, "would be ignored"),
        ("mode standard --scope repo", "cannot loosen"),
        ("providers.own cat --scope repo", "cannot set it"),
    ] {
        let error = repo.error(&format!("config set {line}"), 1);
        assert!(error.contains(fault), "{line}: {error}");
    }
    let home = repo.beside("home");
    assert!(!home.path(FILE).exists() && !repo.path(FILE).exists());
    home.write(FILE, "{\"mode\" safe");
    assert!(repo.error("config set server_port 1", 1).contains("not valid JSON"));
    assert_eq!(home.read(FILE), "{\"mode\" safe");

    // A wrong value stops `config show`, and can be corrected with `config set`.
    home.write(FILE, r#"{"server_port": 1, "server_port": "high"}"#);
    repo.text("config set server_port 2");
    repo.text("config set server_port 3 --scope repo");
    assert!(repo.json("config set server_port 4")["warnings"].to_string().contains("wins over"));
    assert_eq!(setting(&repo, "", "server_port"), "3 repo");
}
