//! Running a helper program to its end.

use std::io::{self, Write};
use std::process::{Command, Output, Stdio};

/// Feeds `input` to a program while both of its streams are drained, so neither side can block.
pub fn capture(command: &mut Command, input: &[u8]) -> io::Result<Output> {
    let stdin = if input.is_empty() { Stdio::null() } else { Stdio::piped() };
    let mut child = command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    std::thread::scope(|scope| {
        if let Some(mut stdin) = child.stdin.take() {
            // A child that stops reading says why through its status.
            scope.spawn(move || stdin.write_all(input));
        }
        child.wait_with_output()
    })
}

/// As a shell gives it: 128 and the number, for a signal.
pub fn exit_code(status: std::process::ExitStatus) -> i32 {
    status.code().or(super::unix::signal_of(status).map(|signal| 128 + signal)).unwrap_or(1)
}
