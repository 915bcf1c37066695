//! What a person sees at a terminal, and what a pipe gets instead.

use crate::support::{MONEY, Repo};

#[test]
fn aictx_alone_shows_the_repository_and_writes_nothing() {
    let repo = Repo::ledger();
    assert!(repo.text("").contains("repo on main: not enabled") && !repo.path(".aictx").exists());
    repo.text("task start 'Keep the sign'");
    repo.text(&format!("memory add --kind failure --text Broke --at {MONEY}:5"));
    repo.text("finalize --status success --summary 'Wrote the docs' --task Docs");
    let shown = repo.text("");
    for part in [
        "Active task\n- Keep the sign",
        "1 open failure\n- Broke",
        "money.py:4 parse_amount",
        "Last handoff\n- Wrote the docs",
        "`aictx next`",
    ] {
        assert!(shown.contains(part), "{shown}");
    }
    assert_eq!(repo.json("")["open_failures"], 1);
    assert!(repo.beside("home").text("").contains("not a repository"));
}

#[test]
#[cfg_attr(windows, ignore = "it needs a pseudo-terminal")]
fn only_a_terminal_gets_colours_and_excerpts() {
    let repo = Repo::ledger();
    repo.text(&format!("memory add --text 'Use **cents** \x1b[2J[a](b)' --at {MONEY}:5"));
    let why = format!("why {MONEY}:5");
    let coloured = repo.on_terminal(&why, 100, "");
    assert!(coloured.contains("\x1b[35mdef\x1b[0m") && !coloured.contains("[2J"), "{coloured}");
    let plain = repo.env("NO_COLOR", "1").on_terminal(&why, 100, "");
    assert_eq!(plain, console::strip_ansi_codes(&coloured));
    assert!(
        plain.contains("4 │ def parse_amount(text):") && plain.contains("Use **cents** [a](b)")
    );
    assert!(!repo.text(&why).contains(['\x1b', '│']));
}

#[test]
#[cfg_attr(windows, ignore = "it needs a pseudo-terminal")]
fn tables_and_text_fit_the_width() {
    let repo = Repo::ledger().env("NO_COLOR", "1");
    let goal = "Keep the sign of 金額 in every report that the ledger exports to the bank";
    repo.text(&format!("task start '{goal}' --task-id sign"));
    for line in [
        "task list",
        "task status",
        "think moves",
        "doctor",
        "config show",
        "map query parse_amount",
        "",
    ] {
        let shown = repo.on_terminal(line, 50, "");
        assert!(shown.lines().all(|row| console::measure_text_width(row) <= 50), "{shown}");
    }
    assert!(repo.text("task list").contains(goal));
}

#[test]
#[cfg_attr(windows, ignore = "it needs a pseudo-terminal")]
fn an_id_that_is_left_out_is_picked() {
    let repo = Repo::ledger();
    repo.at_time("2026-01-01T00:00:00Z").text("memory add --text Older");
    repo.text("memory add --text Newer");
    repo.on_terminal("memory forget", 80, "j\n");
    assert_eq!(repo.summaries("memory list"), ["Newer"]);
    assert!(repo.error("memory forget", 2).contains("`id` is missing"));
}

#[test]
fn completions_and_the_man_page_know_every_command() {
    let repo = Repo::plain();
    for line in ["completions bash", "completions zsh", "completions fish", "man"] {
        let text = repo.text(line);
        assert!(
            ["upgrade", "forget", "portability"].iter().all(|word| text.contains(word)),
            "{line}"
        );
    }
    let fish = repo.text("completions fish");
    assert!(
        fish.lines().any(|line| line.contains("-l agent ") && line.contains("-a \"claude"))
            && !fish.contains("run-execution")
    );
    assert!(repo.error("completions csh", 2).contains("csh"));
}
