//! Parses `PATH[:LINE]`, which `why` and `memory add` take.

use std::sync::Arc;

use crate::base::lines::Lines;
use crate::base::text::counted;
use crate::base::{Error, RepoPath, Result};
use crate::map::Source;
use crate::workspace::Context;

/// A file or a folder, and perhaps a line of the file.
pub struct Target {
    pub path: RepoPath,
    /// One-based.
    pub line: Option<u32>,
}

impl Target {
    /// A column after the line, as compilers print it, is ignored. A file whose name ends in a
    /// colon and digits is taken as that file.
    pub fn parse(context: &Context, given: &str) -> Result<Self> {
        let mut path = given;
        let mut line = None;
        // The first round may take off a column, and then the second takes off the line.
        for _ in 0..2 {
            let Some((before, digits)) = path.rsplit_once(':') else { break };
            let is_number = !digits.is_empty() && digits.bytes().all(|b| b.is_ascii_digit());
            if !is_number || context.locate(path).is_ok_and(|path| context.exists(&path)) {
                break;
            }
            path = before;
            line = Some(digits.parse().unwrap_or(u32::MAX));
        }
        Ok(Self { path: context.locate(path)?, line })
    }

    /// The file, which must exist and have the line.
    pub fn source(&self, context: &Context) -> Result<Arc<Source>> {
        let source = context.code.source(&self.path).ok_or_else(|| {
            let message = format!("{} is not a file in this repository", self.path.shown());
            Error::not_found(message, "give PATH or PATH:LINE; `aictx map query NAME` finds a file")
        })?;
        let Some(line) = self.line else { return Ok(source) };
        let lines = Lines::new(&source.text).count();
        // A file that is too large to read has no text, so its lines cannot be counted.
        if line == 0 || (line as usize > lines && !source.text.is_empty()) {
            let lines = counted(lines, "line");
            return Err(Error::invalid(
                format!("{} has {lines}, so there is no line {line}", self.path),
                "give a line of the file; the first is 1",
            ));
        }
        Ok(source)
    }
}
