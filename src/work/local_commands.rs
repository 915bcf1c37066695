//! The commands that have failed in this work tree. Any other came with a record, perhaps from a
//! stranger, and is not run without being shown.

use serde::{Deserialize, Serialize};

use super::recent::push_new;
use crate::base::fs::ChecksummedFile;
use crate::base::{RepoPath, Result, hash, redact};
use crate::workspace::Context;

const FILE: &str = "commands";
const MOST_COMMANDS: usize = 500;

/// Their hashes. A copy of the file does not load, so one that arrives through git has no effect.
#[derive(Default, Serialize, Deserialize)]
struct LocalCommands(Vec<String>);

impl ChecksummedFile for LocalCommands {
    const LAYOUT: u64 = 1;
}

pub fn add(context: &Context, folder: &RepoPath, command: &str) -> Result<()> {
    context.store.update_local(FILE, |LocalCommands(all): &mut LocalCommands| {
        push_new(all, key(folder, command), MOST_COMMANDS);
    })
}

pub fn has(context: &Context, folder: &RepoPath, command: &str) -> bool {
    let all = context.store.load_local::<LocalCommands>(FILE).unwrap_or_default().0;
    all.contains(&key(folder, command))
}

/// A stranger must not be able to find another command with the same hash.
fn key(folder: &RepoPath, command: &str) -> String {
    hash::git_blob_id(format!("{folder}\0{}", redact::text(command)).as_bytes())
}
