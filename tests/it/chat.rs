//! `aictx chat` with providers of one's own. `tests/agents` runs it with the real agents.

use std::fs::File;

use serde_json::json;

use crate::support::{FAILED, Repo};

const LISTENS: &str = "cat >~/brief; printf 'Heard.\\n\\n- one\\n'";
const DRAFTS: &str = "cat >~/brief; echo 'Compare $1 with $2'";

fn ledger() -> Repo {
    let providers = [("one", LISTENS), ("drafts", DRAFTS), ("broken", "echo no key >&2; exit 3")];
    Repo::ledger().with_providers(&providers, json!({})).env("SHELL", "sh")
}

fn brief(repo: &Repo) -> String {
    repo.beside("home").read("brief")
}

/// The exit status, and what a chat prints on both streams when it gets these lines from a file.
fn chat(repo: &Repo, flags: &str, lines: &str) -> (i32, String) {
    let home = repo.beside("home");
    home.write("typed", lines);
    let typed = File::open(home.path("typed")).unwrap();
    let output = repo.aictx(&format!("chat {flags}")).stdin(typed).output().unwrap();
    let shown = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code().unwrap(), shown)
}

#[test]
fn a_provider_with_no_memory_is_told_the_conversation_and_the_users_commands() {
    let repo = ledger();
    repo.write("failed.txt", FAILED);
    repo.write("test.sh", "cat failed.txt; exit 1");
    let tests = "sh test.sh";
    let lines = format!(
        "Keep the sign of an amount\r\nyes, but call me Ann\n\\echo token=hunter2hunter2; exit 4\n\\{tests}\ngo on"
    );
    let (status, shown) = chat(&repo, "--name signs", &lines);
    assert!(status == 0 && shown.starts_with("Heard.\n\n- one\n"), "{shown}");
    let told = brief(&repo);
    for part in ["the user said: \"yes, but call me Ann\"", "status 4", "150 != -150"] {
        assert!(told.contains(part), "{part} in {told}");
    }
    assert!(!told.contains("hunter2"));
    assert!(
        !repo
            .files_under(".aictx")
            .iter()
            .any(|(_, bytes)| { String::from_utf8_lossy(bytes).contains("hunter2") })
    );
    let failures = repo.records("--kind failure");
    assert_eq!((failures.len(), &failures[0]["commands"]), (1, &json!([tests])));

    assert!(chat(&repo, "--name signs", "").1.contains("already"));
    assert!(repo.text("session compact signs").contains("\"go on\", completed"));
    chat(&repo, "signs", "And zero?\n/new\nAnother thing\n");
    let sessions = repo.json("session list")["sessions"].clone();
    assert_eq!([&sessions[0]["runs"], &sessions[1]["runs"]], [1, 4]);
}

#[test]
fn without_a_terminal_a_destructive_command_runs_only_in_standard_mode() {
    let repo = ledger();
    let (_, shown) = chat(&repo, "", "\\rm -r tests\ny\n/standard\n/safe\n\\cd . && rm -r tests\n");
    assert_eq!(shown.matches("It was not run").count(), 2, "{shown}");
    assert!(repo.path("tests").exists());
    chat(&repo, "", "/standard\n\\rm -r tests\n");
    assert!(!repo.path("tests").exists());
}

#[test]
fn tasks_are_recipes_and_memory_is_records() {
    let repo = ledger();
    let lines =
        "/tasks delete unused imports\n/tasks\n/provider one\n/tasks task-1 a.py 'b c.py'\n";
    let (status, shown) = chat(&repo, "--provider drafts", lines);
    assert!(status == 0 && shown.contains("delete unused imports"), "{shown}");
    assert!(brief(&repo).contains("Compare a.py with b c.py"));
    assert_eq!(repo.json("recipe show task-1")["prompt"], "Compare $1 with $2");

    let (status, shown) =
        chat(&repo, "", "/tasks task-1 a\n/tasks task-7 a b\n/tasks code-review\n");
    for error in ["no value for $2", "there is no recipe `task-7`", "does not support read_only"] {
        assert!(status == 1 && shown.contains(error), "{error} in {shown}");
    }
    chat(&repo, "", "/tasks tsak-1 a b\n/tasks list all\n/tasks delete task-1 task-9\n");
    assert_eq!(repo.json("recipe list")["total"], 3);

    let (_, shown) = chat(&repo, "", "/memory add Amounts are cents\n/memory cents\n/memory\n");
    assert_eq!(shown.matches("Amounts are cents").count(), 3, "{shown}");
    assert_eq!(repo.summaries("memory list --kind note"), ["Amounts are cents"]);
}

#[test]
fn a_mistake_is_named_and_the_chat_goes_on() {
    let repo = ledger();
    let (status, shown) = chat(&repo, "", "/help\n/clear\n\n/insights\n/quit\nunsent\n");
    assert!(status == 0 && shown.contains("No agent has run here"), "{shown}");
    assert!(!repo.path(".aictx").exists());

    let long = "x".repeat(70_000);
    let lines = format!("/sfae\n\\cd src\n{long}\nHello\n/provider none\n/provider one\nHello\n");
    let (status, shown) = chat(&repo, "--provider broken", &lines);
    for part in ["nearest is /safe", "`cd` alone", "the message", "no key", "no provider", "Heard."]
    {
        assert!(status == 1 && shown.contains(part), "{part} in {shown}");
    }
    assert!(repo.error("chat", 2).contains("no JSON form"));
    assert!(chat(&repo, "nothing", "").1.contains("there is no session `nothing`"));
}

#[cfg(unix)]
#[test]
fn on_a_terminal_a_line_shows_at_once_and_ctrl_c_ends_only_the_turn() {
    let repo = Repo::ledger();
    let pipe = repo.pipe();
    let waits = format!("echo '**Thinking** hard'; exec sleep 600 >{}", pipe.0.display());
    let repo = repo.with_providers(
        &[("slow", &waits), ("one", LISTENS), ("asks", "read name </dev/tty")],
        json!({}),
    );
    let mut terminal = crate::support::tty::Tty::start(repo.aictx("chat"));
    terminal.expect("slow> ");
    terminal.press("Think\r");
    let provider = pipe.wait_for_writer();
    terminal.expect("Thinking\x1b[0m hard");
    terminal.press("\x03");
    provider.wait_until_closed();
    terminal.expect("Stopped; the session is kept");
    terminal.expect("slow> ");
    terminal.press("/prov\t one\r");
    terminal.expect("one> ");
    terminal.press("\\rm -r tests\r");
    terminal.expect("Run it? [y/N]");
    terminal.press("y\r");
    terminal.expect("one> ");
    assert!(!repo.path("tests").exists());
    terminal.press("\\printf 'a%s' b # \\mysql -u me -pS3cretPw99\r");
    terminal.expect("ab\r\n");
    terminal.expect("one> ");
    assert!(!repo.read(".aictx/local/chat-history.json").contains("S3cretPw99"));
    terminal.press("/provider asks\r");
    terminal.expect("asks> ");
    terminal.press("Log in\r");
    terminal.expect("asks did not finish");
    terminal.expect("asks> ");
    terminal.press("/provider one\r");
    terminal.expect("one> ");
    terminal.press("Go\non\r");
    terminal.expect("Heard.");
    terminal.expect("one> ");
    assert!(brief(&repo).contains("cancelled: \"Think\"") && brief(&repo).contains("Go\non\n"));
    terminal.press("\x04");
    terminal.expect("Resume this chat");
}
