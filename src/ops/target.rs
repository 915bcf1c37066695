//! `PATH[:LINE]`, as `why` and `memory add` take it.

use std::sync::Arc;

use crate::base::lines::Lines;
use crate::base::text::counted;
use crate::base::{Error, RepoPath, Result};
use crate::map::Source;
use crate::workspace::Context;

pub struct Target {
    pub path: RepoPath,
    /// One-based.
    pub line: Option<u32>,
}

impl Target {
    /// A column after the line, as compilers print it, is passed over.
    pub fn parse(context: &Context, given: &str) -> Result<Self> {
        let (mut path, mut line) = (given, None);
        for _ in 0..2 {
            let number = |(_, digits): &(&str, &str)| {
                !digits.is_empty() && digits.bytes().all(|b| b.is_ascii_digit())
            };
            let is_file = context.locate(path).is_ok_and(|path| context.exists(&path));
            if let Some((before, digits)) =
                path.rsplit_once(':').filter(number).filter(|_| !is_file)
            {
                (path, line) = (before, Some(digits.parse().unwrap_or(u32::MAX)));
            }
        }
        Ok(Self { path: context.locate(path)?, line })
    }

    /// The file, which must exist and have the line.
    pub fn source(&self, context: &Context) -> Result<Arc<Source>> {
        let source = context.code.source(&self.path).ok_or_else(|| {
            let message = format!("{} is not a file in this repository", self.path.shown());
            Error::not_found(message, "give PATH or PATH:LINE; `aictx map query NAME` finds a file")
        })?;
        let lines = Lines::of(&source.text).count();
        match self.line {
            // A file that is too large to read has no lines that could be counted.
            Some(line) if line == 0 || (line as usize > lines && !source.text.is_empty()) => {
                Err(Error::invalid(
                    format!(
                        "{} has {}, so there is no line {line}",
                        self.path,
                        counted(lines, "line")
                    ),
                    "give a line of the file; the first is 1",
                ))
            }
            _ => Ok(source),
        }
    }
}
