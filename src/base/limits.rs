//! The size limits that `docs/limits.md` states.

use super::{Error, ErrorKind, Result};

const KIB: usize = 1024;
const MIB: usize = 1024 * KIB;

/// A task, a query or any other text parameter. A whole bug report fits many times over.
pub const TEXT: usize = 64 * KIB;
/// One row of a log.
pub const ROW: usize = MIB;
/// The diff that is stored with a fix or an attempt.
pub const DIFF: usize = 32 * KIB;
/// A larger file is generated or is data, and is indexed by its path alone.
pub const SOURCE_FILE: usize = 2 * MIB;
/// Files in folders that are nested deeper are not mapped, unless git tracks them.
pub const FOLDER_DEPTH: usize = 64;
/// One message from an editor or an agent.
pub const MESSAGE: usize = 64 * MIB;
/// An archive of a release, and the program in it.
pub const RELEASE: usize = 1024 * MIB;
pub const REQUEST: usize = 2 * MIB;
/// The stack of a thread that parses or walks deep trees.
pub const STACK: usize = 8 * MIB;
/// How much of a text a default reply repeats.
pub const ECHO: usize = 200;
/// The notes of all the pinned rules together, and the text of one.
pub const RULES: usize = 1000;
pub const RULE: usize = 800;

/// Fails if `size` is over `limit`.
pub fn check(what: &str, size: usize, limit: usize) -> Result<()> {
    if size <= limit {
        return Ok(());
    }
    let unit =
        [(MIB, "MiB"), (KIB, "KiB")].into_iter().find(|(unit, _)| limit.is_multiple_of(*unit));
    let limit =
        unit.map_or(format!("{limit} bytes"), |(unit, name)| format!("{} {name}", limit / unit));
    Err(Error::new(
        ErrorKind::Limit,
        format!("{what} is {size} bytes, over the limit of {limit}"),
        "shorten it and try again",
    ))
}
