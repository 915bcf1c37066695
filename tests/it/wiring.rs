//! `init`, `install`, `clean` and `uninstall` on agents' settings.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Repo, strings};

const ALL: &str = "--agent claude codex gemini cursor copilot opencode";
const CLAUDE: &str = ".claude/settings.json";

/// Everything but git's files and the store.
fn files(repo: &Repo) -> Vec<(PathBuf, String)> {
    let is_ours = |path: &PathBuf| path.iter().any(|part| part == ".git" || part == ".aictx");
    let files = repo.files_under("").into_iter().filter(|(path, _)| !is_ours(path));
    files.map(|(path, content)| (path, String::from_utf8(content).unwrap())).collect()
}

fn parsed(repo: &Repo, path: &str) -> Value {
    serde_json::from_str(&repo.read(path)).unwrap()
}

#[test]
fn init_sets_up_the_agents_in_use_once() {
    let repo = Repo::with(&[("CLAUDE.md", "# Ours\n")]);
    std::fs::create_dir(repo.home.join(".gemini")).unwrap();
    let before = files(&repo);
    let planned = repo.json("init --dry-run");
    assert!(files(&repo) == before && !repo.path(".aictx").exists());
    let done = repo.json("init");
    assert_eq!(
        (&done["agents"], &done["changed"]),
        (&json!(["claude", "gemini"]), &planned["changed"])
    );
    assert_eq!(
        strings(&done["changes"], "path"),
        [
            "CLAUDE.md",
            ".mcp.json",
            CLAUDE,
            ".claude/settings.local.json",
            "GEMINI.md",
            ".gemini/settings.json"
        ]
    );
    assert!(repo.read("GEMINI.md").lines().count() <= 15);
    assert_eq!(
        parsed(&repo, ".mcp.json"),
        json!({"mcpServers": {"aictx": {"command": "aictx", "args": ["mcp-server", "--text"]}}})
    );
    assert_eq!(repo.json("init")["changed"], json!([]));
    repo.text("init --mcp-profile full");
    assert_eq!(repo.json("init")["changed"], json!([]));
    assert_eq!(parsed(&repo, ".mcp.json")["mcpServers"]["aictx"]["args"][3], "full");
    assert!(repo.error("init --agent emacs", 2).contains("no agent `emacs`"));
}

#[test]
fn clean_gives_every_file_back_byte_for_byte() {
    let theirs = "{\n\t// mine\n\t\"z\": 1,\n\t\"hooks\": {\"Stop\": [{\"hooks\": [{\"command\": \"mine\"}]}], \"PreToolUse\": []}, /* last */\n}";
    for settings in [
        theirs,
        "{}",
        "",
        "\u{feff}{\r\n  \"hooks\": {},\r\n  \"mcpServers\": {\"b\": {}, \"a\": {}}\r\n}\r\n",
        "{\"version\":1}\n",
    ] {
        let repo = Repo::with(&[
            (CLAUDE, settings),
            (".gemini/settings.json", settings),
            (".cursor/hooks.json", settings),
            ("opencode.jsonc", settings),
            (
                ".codex/config.toml",
                "# mine\r\nmodel = 'x' # why\r\n[mcp_servers.other]\r\ncommand = 'y'",
            ),
            ("AGENTS.md", "No final line ending"),
            ("GEMINI.md", ""),
        ]);
        std::fs::create_dir(repo.path(".vscode")).unwrap();
        let before = files(&repo);
        repo.text(&format!("init {ALL}"));
        assert!(
            repo.read(CLAUDE).contains("aictx hook claude Stop")
                && repo.read(CLAUDE).contains("// mine") == (settings == theirs)
        );
        assert_eq!(repo.json(&format!("init {ALL}"))["changed"], json!([]));
        repo.text("clean --yes");
        assert_eq!(files(&repo), before);
        assert!(repo.path(".vscode").exists() && !repo.path(".github").exists());
    }
}

#[test]
fn what_others_add_afterwards_survives_clean() {
    let repo = Repo::with(&[]);
    repo.text(&format!("init {ALL}"));
    let mut settings = parsed(&repo, CLAUDE);
    settings["hooks"]["Stop"][0]["hooks"].as_array_mut().unwrap().push(json!({"command": "mine"}));
    repo.write(CLAUDE, settings.to_string());
    repo.append(".codex/config.toml", "\n[projects.x]\ntrust_level = \"trusted\"\n");
    repo.replace(".mcp.json", "\"command\": \"aictx\"", "\"command\": \"/opt/aictx\"");
    repo.text("clean --yes");
    assert_eq!(
        parsed(&repo, CLAUDE),
        json!({"hooks": {"Stop": [{"hooks": [{"command": "mine"}]}]}})
    );
    assert_eq!(repo.read(".codex/config.toml").trim(), "[projects.x]\ntrust_level = \"trusted\"");
    assert!(repo.read(".mcp.json").contains("/opt/aictx"));
}

#[test]
fn a_file_that_does_not_parse_is_left_and_named() {
    let broken = [
        (CLAUDE, "{\"hooks\": "),
        (".gemini/settings.json", "{\"hooks\": []}"),
        (".codex/config.toml", "[a"),
        (".cursor/mcp.json", "[]"),
    ];
    let repo = Repo::with(&broken);
    let output = repo.aictx("init").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    let warnings = String::from_utf8(output.stderr).unwrap();
    for (path, text) in broken {
        assert!(repo.read(path) == text && warnings.contains(path), "{path}: {warnings}");
    }
    assert!(repo.read(".codex/hooks.json").contains("aictx hook codex"));
    assert!(repo.text("doctor").contains(".claude/settings.json is not valid JSON"));
}

#[test]
fn a_link_that_leads_outside_is_left_and_named() {
    let repo = Repo::with(&[]);
    crate::support::symlink(repo.home.join(".gitconfig"), repo.path("GEMINI.md"));
    let output = repo.aictx("init --agent gemini").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    let warnings = String::from_utf8(output.stderr).unwrap();
    assert!(warnings.contains("GEMINI.md is a link") && !repo.read("GEMINI.md").contains("aictx"));
}

#[test]
fn the_python_tools_blocks_and_hooks_are_replaced() {
    let hook = json!({"hooks": [{"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/.claude/hooks/aictx_session_start.py"}]});
    let server = json!({"_aictx_managed": true, "command": "aictx", "args": ["mcp-server", "--repo", ".", "--profile", "full"]});
    let block = "<!-- AICTX:START -->\nOld orders\n<!-- AICTX:END -->\n";
    let repo = Repo::with(&[
        (CLAUDE, &json!({"hooks": {"SessionStart": [hook]}}).to_string()),
        (".claude/hooks/aictx_session_start.py", "print()"),
        (
            ".mcp.json",
            &json!({"_aictx": {"managed": true}, "mcpServers": {"aictx": server}}).to_string(),
        ),
        (
            ".github/instructions/aictx.instructions.md",
            &format!("---\napplyTo: \"**/*\"\n---\n\n{block}"),
        ),
        ("CLAUDE.md", block),
    ]);
    assert!(repo.text("doctor").contains(".claude/settings.json is out of date in its hooks"));
    repo.text("init --yes");
    let all: String =
        files(&repo).into_iter().map(|(path, text)| format!("{} {text}", path.display())).collect();
    for old in ["Old orders", "_aictx\"", "_aictx_managed", "aictx_session_start", "applyTo"] {
        assert!(!all.contains(old), "{old}");
    }
    assert!(!repo.text("doctor").contains("out of date"));
}

#[test]
fn install_and_uninstall_touch_the_users_settings_and_keep_their_records() {
    let repo = Repo::with(&[]);
    let home = repo.beside("home");
    home.write(".claude.json", "{\"numStartups\":3}");
    home.write(".claude/settings.json", "{\"theme\": \"dark\"}\n");
    repo.text("memory add --scope user --text 'I like tabs'");
    let before = files(&home);
    let python = "--yes --with-repomap --workspace-id w --cross-project-mode disabled --install-codex-global";
    repo.text(&format!("install --dry-run {python}"));
    assert_eq!(files(&home), before);
    assert_eq!(repo.json(&format!("install {python}"))["agents"], json!(["claude", "codex"]));
    assert_eq!(
        home.read(".codex/config.toml"),
        "[mcp_servers.aictx]\ncommand = \"aictx\"\nargs = [\"mcp-server\", \"--text\"]\n"
    );
    assert_eq!(repo.json("mcp status")["files"].as_array().unwrap().len(), 2);
    home.text(&format!("install {ALL}"));
    assert_eq!(repo.json(&format!("install {ALL}"))["changes"], json!([]));
    repo.text("uninstall");
    assert_eq!(files(&home), before);
    assert!(!repo.path(".aictx/local").exists() && !home.path(".codex").exists());
    assert_eq!(repo.summaries("memory list"), ["I like tabs"]);
}

#[test]
fn init_hides_no_instructions_and_mends_a_file_that_does() {
    for (agent, theirs, hiding) in
        [("claude", "AGENTS.md", "CLAUDE.md"), ("opencode", "CLAUDE.md", "AGENTS.md")]
    {
        let repo = Repo::with(&[(theirs, "Always pass --strict.\n")]);
        repo.text(&format!("init --agent {agent}"));
        assert!(!repo.path(hiding).exists() && repo.read(theirs).contains("aictx resume"));
        repo.text("clean --yes");
        assert_eq!(repo.git("status --porcelain --ignored"), "");
        assert!(!repo.read(".git/info/exclude").contains("AICTX"));
    }
    let repo = Repo::ledger();
    repo.text("init --agent claude");
    assert!(!repo.git("status --porcelain -uall").contains("local"));
    repo.write("AGENTS.md", "Always pass --strict.\n");
    let report = repo.aictx("doctor").output().unwrap().stdout;
    assert!(String::from_utf8(report).unwrap().contains("CLAUDE.md is out of date"));
    repo.text("init --agent claude");
    assert!(!repo.path("CLAUDE.md").exists() && repo.read("AGENTS.md").contains("aictx resume"));
}

#[test]
fn committed_hooks_are_silent_where_aictx_is_missing() {
    let repo = Repo::ledger();
    repo.text("init --agent gemini cursor");
    let hooks =
        |path| serde_json::from_str::<serde_json::Value>(&repo.read(path)).unwrap()["hooks"].take();
    let of_gemini = hooks(".gemini/settings.json")["AfterTool"][0]["hooks"][0]["command"].take();
    let of_cursor = hooks(".cursor/hooks.json")["beforeShellExecution"][0]["command"].take();
    for (command, reply) in [(of_gemini, ""), (of_cursor, "{}\n")] {
        let mut shell = repo.program(which::which("sh").unwrap());
        let output =
            shell.env("PATH", "/nowhere").args(["-c", command.as_str().unwrap()]).output().unwrap();
        assert!(
            output.status.success()
                && output.stderr.is_empty()
                && output.stdout == reply.as_bytes()
        );
    }
    assert_eq!(repo.hook("cursor beforeShellExecution", r#"{"command": "ls"}"#), json!({}));
}

#[test]
fn the_plugin_has_what_init_writes() {
    let repo = Repo::ledger();
    repo.text("init --agent claude");
    for (ours, of_plugin) in [(CLAUDE, "hooks/hooks.json"), (".mcp.json", ".mcp.json")] {
        let file = crate::support::project_path("editors/claude-code").join(of_plugin);
        assert_eq!(std::fs::read_to_string(file).unwrap(), repo.read(ours));
    }
}

#[test]
fn geminis_home_can_be_moved() {
    let repo = Repo::ledger();
    let elsewhere = repo.home.join("elsewhere");
    repo.env("GEMINI_CLI_HOME", elsewhere.to_str().unwrap()).text("install --agent gemini");
    assert!(
        elsewhere.join(".gemini/settings.json").exists() && !repo.home.join(".gemini").exists()
    );
}
