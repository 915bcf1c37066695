//! Running a helper program, such as git, to its end.

use std::io;
use std::io::Write;
use std::process::{Child, Command, Output, Stdio};
use std::sync::Mutex;

use crate::base::locked;
use crate::base::platform::process_tree;

/// `None` until `contain` is called.
static CONTAINED: Mutex<Option<Helpers>> = Mutex::new(None);

#[derive(Default)]
struct Helpers {
    process_ids: Vec<u32>,
    have_been_ended: bool,
}

/// From now on each helper is isolated and listed, so that `end_all` also reaches its children.
pub fn contain() {
    *locked(&CONTAINED) = Some(Helpers::default());
}

/// Kills the contained helpers that still run, and lets no more start.
pub fn end_all() {
    if let Some(helpers) = locked(&CONTAINED).as_mut() {
        helpers.process_ids.drain(..).for_each(process_tree::kill_isolated);
        helpers.have_been_ended = true;
    }
}

fn spawn(command: &mut Command) -> io::Result<Child> {
    let mut contained = locked(&CONTAINED);
    let Some(helpers) = contained.as_mut() else {
        drop(contained);
        return command.spawn();
    };
    if helpers.have_been_ended {
        return Err(io::ErrorKind::Interrupted.into());
    }
    process_tree::isolate(command).spawn().inspect(|child| helpers.process_ids.push(child.id()))
}

/// Runs a program, feeding it `input` while both of its streams are read, so neither side can block.
pub fn capture(command: &mut Command, input: &[u8]) -> io::Result<Output> {
    let stdin = if input.is_empty() { Stdio::null() } else { Stdio::piped() };
    let mut child = spawn(command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()))?;
    std::thread::scope(|scope| {
        if let Some(mut stdin) = child.stdin.take() {
            // A child that stops reading says why through its status.
            scope.spawn(move || stdin.write_all(input));
        }
        child.wait_with_output()
    })
}
