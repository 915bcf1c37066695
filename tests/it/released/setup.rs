//! Setting up and removing aictx, its settings, its checks and its upgrade.

use sha2::{Digest, Sha256};

use super::scenario::snapshot_commands;

const AGENTS: &str = "--agent claude codex gemini cursor copilot opencode";

#[test]
fn init_and_clean() {
    snapshot_commands("init", |s| {
        s.repo.write("CLAUDE.md", "# Ours\n");
        s.run(&[
            "mcp status",
            "clean --yes",
            "init --dry-run",
            "init --agent none",
            &format!("init {AGENTS}"),
            "init",
            "mcp status",
            "doctor",
            "mcp install --profile full --dry-run",
            "init --agent claude --no-hooks --mcp-profile readonly --portable-continuity",
            "init --no-portable-continuity --no-mcp --dry-run",
            "init --agent emacs",
            "import",
            "import --from README.md",
            "clean",
            "clean --yes",
            "mcp install",
        ]);
    });
}

#[test]
fn install_and_uninstall() {
    snapshot_commands("install", |s| {
        s.run(&[
            "install",
            "uninstall",
            "install --agent codex --dry-run",
            &format!("install {AGENTS}"),
            "mcp install --global --profile standard",
            "mcp status",
            "uninstall --dry-run",
            "uninstall",
        ]);
    });
}

#[test]
fn doctor_and_portability() {
    snapshot_commands("doctor", |s| {
        s.run(&["doctor", "portability status", "portability compact"]);
        s.populate();
        s.prepare("init --portable-continuity --agent claude");
        s.commit("Share the records");
        s.run(&["doctor --release-readiness", "portability status"]);
        let note = s.record_id("--kind note");
        s.prepare(&format!("memory forget {note}"));
        s.repo.append(
            ".aictx/continuity/handoffs.jsonl",
            "{\"summary\": \"password=swordfish\"}\n".repeat(2),
        );
        s.repo.append(".aictx/continuity/decisions.jsonl", "torn\n");
        s.repo.write("src/.aictx/continuity/handoffs.jsonl", "");
        s.repo.write(".aictx/config.json", r#"{"moed": "safe"}"#);
        s.repo.write(".mcp.json", "{");
        s.repo.remove(".gitattributes");
        let git = which::which("git").unwrap();
        std::fs::create_dir(s.repo.path("../only-git")).unwrap();
        s.repo = s.repo.with_only_programs(&s.repo.beside("only-git").root, [git].into_iter());
        s.tick().hook("claude Stop", "junk");
        s.run(&[
            "doctor --release-readiness",
            "memory list --limit 1",
            "internal boot",
            "portability status",
            "portability compact",
            "portability compact --apply",
        ]);
        s.repo.write(".aictx/records/format.json", r#"{"version": 99}"#);
        s.run(&["memory add --text Later", "doctor"]);
    });
}

#[test]
fn changing_settings() {
    snapshot_commands("config_set", |s| {
        s.run(&[
            "config set server_port 9000",
            "config get server_port",
            "config set server_port high",
            "config set mode wild",
            "config unset server_port",
        ]);
    });
}

#[test]
fn settings() {
    snapshot_commands("config", |s| {
        s.run(&["config show", "config schema"]);
        let home = s.repo.beside("home");
        home.write(
            ".aictx/config.json",
            r#"{"mode": "standard", "providers": {"mine": {"command": ["cat"]}}, "colour": 1}"#,
        );
        s.repo
            .write(".aictx/config.json", r#"{"server_port": 9000, "default_provider": "theirs"}"#);
        s.repo.write("../more.json", r#"{"fallback_providers": ["mine"]}"#);
        s.repo = s.repo.env("AICTX_JOB_CONCURRENCY", "4");
        s.run_one("config show --config-file ../more.json");
        home.write(".aictx/config.json", "{\n  \"mode\": safe\n}");
        s.run_one("config show");
    });
}

#[test]
#[cfg_attr(windows, ignore = "its releases are shell scripts")]
fn upgrade() {
    snapshot_commands("upgrade", |s| {
        // The upgrade replaces this link, and leaves the program under test alone.
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let program = dunce::canonicalize(folder.path()).unwrap().join("aictx");
        for (name, version) in
            [("old", "0.0.1"), ("same", env!("CARGO_PKG_VERSION")), ("new", "99.0.0")]
        {
            let script = format!("#!/bin/sh\necho aictx {version}\n");
            let sum: String =
                Sha256::digest(&script).iter().map(|byte| format!("{byte:02x}")).collect();
            s.repo.write(&format!("{name}/aictx"), script);
            s.repo.write(&format!("{name}/aictx.sha256"), sum);
        }
        for line in [
            "check",
            "check --source old/aictx",
            "check --source new/aictx",
            "apply --source same/aictx",
            "apply --source new/aictx",
        ] {
            std::fs::hard_link(crate::support::aictx_path(), &program).unwrap();
            s.run_program(&program, &format!("upgrade {line}"));
            std::fs::remove_file(&program).unwrap();
        }
        s.mask(program.to_str().unwrap(), "<aictx>");
    });
}
