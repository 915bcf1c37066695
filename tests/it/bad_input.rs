//! Bad input gives an error that names its cause, and writes nothing.

use crate::support::{MONEY, Repo};

#[test]
fn bad_input_names_its_cause_and_writes_nothing() {
    let repo = Repo::ledger();
    repo.write("../outside.py", "x = 1\n");
    for (line, status, cause) in [
        ("resume --task ' '", 2, "`task` is empty"),
        ("resume", 2, "`task` is missing"),
        ("resume --task x --brief --full", 2, "contradict"),
        ("resume --task x --repo missing", 1, "missing"),
        ("resume --task x --repo README.md", 1, "is a file"),
        ("map query ''", 2, "`query` is empty"),
        ("map query x --limit many", 2, "--limit"),
        ("finalize --status maybe --summary x", 2, "maybe"),
        ("finalize --status success --summary ''", 2, "`summary` is empty"),
        ("memory add --text x --at ../outside.py", 1, "outside the repository"),
        ("memory add --text x --at missing.py:3", 1, "not a file"),
        (&format!("memory add --text x --at {MONEY}:99"), 1, "has 12 lines"),
        (&format!("memory add --text x --at {MONEY}:0"), 1, "no line 0"),
        ("why missing.py", 1, "not a file"),
        ("memory forget nothing", 1, "no record"),
        ("frobnicate", 2, "frobnicate"),
    ] {
        let message = repo.error(line, status);
        assert!(message.contains(cause), "{message}");
        assert!(!repo.path(".aictx").exists() && !repo.path("missing").exists(), "{cause}");
    }
}

#[test]
fn a_link_to_a_file_outside_is_outside() {
    let repo = Repo::ledger();
    repo.write("../outside.py", "x = 1\n");
    crate::support::symlink("../outside.py", repo.path("link.py"));
    assert!(repo.error("memory add --text x --at link.py:1", 1).contains("outside the repository"));
    assert!(!repo.path(".aictx").exists());
}

#[test]
#[cfg_attr(windows, ignore = "a command line holds at most 32,767 characters")]
fn a_text_over_the_limit_is_refused() {
    let repo = Repo::ledger();
    for command in ["resume --task", "map query"] {
        assert!(repo.error(&format!("{command} {}", "x".repeat(65 * 1024)), 1).contains("64 KiB"));
        assert!(!repo.path(".aictx").exists());
    }
}

#[test]
#[cfg_attr(windows, ignore = "a command line holds at most 32,767 characters")]
fn a_row_over_the_limit_is_refused_whole() {
    let repo = Repo::ledger();
    let commands: Vec<String> = (0..20).map(|n| format!("{n}{}", "x".repeat(60_000))).collect();
    let message = repo.error(
        &format!(
            "finalize --status success --summary x --commands-executed {}",
            commands.join(" ")
        ),
        1,
    );
    assert!(message.contains("1 MiB"), "{message}");
    assert_eq!(repo.json("memory list")["total"], 0);
}

#[test]
fn without_json_an_error_goes_to_stderr_with_a_hint() {
    let output = Repo::ledger().aictx("memory show nothing").output().unwrap();
    assert_eq!(output.stdout, b"");
    assert_eq!(
        String::from_utf8(output.stderr).unwrap(),
        "error: no record has the id nothing\nhint: run `aictx memory list` to see the ids\n"
    );
}

#[test]
fn a_closed_pipe_is_a_normal_ending() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = Repo::ledger().aictx("map query amount").stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}
