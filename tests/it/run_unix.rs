//! `run` on a pseudo-terminal, and under signals. Windows has neither.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use rustix::pty;

use crate::support::Repo;

#[test]
fn a_terminal_stays_a_terminal_and_a_prompt_shows_before_its_answer() {
    let outer = pty::openpt(pty::OpenptFlags::RDWR | pty::OpenptFlags::NOCTTY).unwrap();
    pty::grantpt(&outer).and(pty::unlockpt(&outer)).unwrap();
    let name = pty::ptsname(&outer, Vec::new()).unwrap().into_string().unwrap();
    let inner = || File::options().read(true).write(true).open(&name).unwrap();
    let script =
        r#"run -- sh -c '[ -t 1 ] && [ -t 2 ] && printf "name? "; read name; echo "hi $name" >&2'"#;
    let repo = Repo::ledger();
    let _kept_open = inner();
    let mut child =
        repo.aictx(script).stdin(inner()).stdout(inner()).stderr(inner()).spawn().unwrap();
    let mut terminal = File::from(outer);
    let mut expect = |typed: &str, shown: &str| {
        terminal.write_all(typed.as_bytes()).unwrap();
        let mut bytes = vec![0; shown.len()];
        terminal.read_exact(&mut bytes).unwrap();
        assert_eq!(String::from_utf8(bytes).unwrap(), shown);
    };
    expect("", "name? ");
    expect("Ada\n", "Ada\r\nhi Ada\r\n");
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_signal_reaches_the_command_and_is_no_failure() {
    // A background job ignores SIGINT, and its children would inherit that. A handler is not inherited.
    let always = std::sync::Arc::new(true.into());
    signal_hook::flag::register_conditional_default(signal_hook::consts::SIGINT, always).unwrap();
    let repo = Repo::ledger();
    for signal in [Signal::TERM, Signal::INT] {
        let script = "run -- sh -c 'trap \"echo caught; exit 9\" TERM INT; echo ready; while :; do sleep 0.05; done'";
        let mut child = repo.aictx(script).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        assert_eq!(lines.next().unwrap().unwrap(), "ready");
        kill_process(Pid::from_child(&child), signal).unwrap();
        assert_eq!(lines.next().unwrap().unwrap(), "caught");
        assert_eq!(child.wait().unwrap().code(), Some(9));
    }
    assert!(repo.records("").is_empty());
}
