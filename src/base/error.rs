//! The one error type: a kind that picks the exit status, a cause, and the next step.

use std::path::Path;
use std::{fmt, io};

use serde::Serialize;
use serde_json::Value;

/// A result whose error is ours by default.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, and what to do about it.
#[derive(Debug, Clone, Serialize)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    /// What to do next; where possible, the command to type.
    pub hint: String,
    /// An object with more keys for a program to act on, such as the names that it could have given.
    #[serde(flatten)]
    pub details: Option<Box<Value>>,
}

/// Decides the exit status, and the error code of each protocol.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ErrorKind {
    /// The request has the wrong shape: an unknown flag, a missing or empty value.
    Usage,
    /// The request is well formed, but names something that cannot be used.
    Invalid,
    NotFound,
    Limit,
    Io,
    Git,
    Locked,
    /// The store was written by a later version.
    NewerFormat,
    Cancelled,
    Internal,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hint: hint.into(), details: None }
    }

    /// `details` must serialize as an object.
    pub fn with_details(self, details: impl Serialize) -> Self {
        Self { details: serde_json::to_value(details).ok().map(Box::new), ..self }
    }

    pub fn usage(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(ErrorKind::Usage, message, hint)
    }

    pub fn invalid(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message, hint)
    }

    pub fn not_found(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(ErrorKind::NotFound, message, hint)
    }

    pub fn internal(cause: impl fmt::Display) -> Self {
        let hint = "this is a bug in aictx; run again with AICTX_LOG=debug and report the output";
        Self::new(ErrorKind::Internal, cause.to_string(), hint)
    }

    /// The error without secrets and control characters. It needs this before it is shown, since it
    /// may repeat the caller's input.
    pub fn cleaned(mut self) -> Self {
        let clean = |text: &str| super::text::line(&super::redact::text(text), 1000);
        if let Some(details) = &mut self.details {
            super::redact::json(details);
        }
        Self { message: clean(&self.message), hint: clean(&self.hint), ..self }
    }

    pub fn io(verb: &str, path: &Path, cause: &io::Error) -> Self {
        let hint = match cause.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                "free some disk space and try again"
            }
            io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => {
                "check the permissions of that path, and that its disk is not read-only"
            }
            io::ErrorKind::ResourceBusy => "close the program that uses it, and try again",
            _ => "check that path and try again",
        };
        Self::new(ErrorKind::Io, format!("cannot {verb} {}: {cause}", path.display()), hint)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; {}", self.message, self.hint)
    }
}

impl std::error::Error for Error {}

/// Gives an IO error the path that it is about.
pub trait IoContext<T> {
    fn cannot(self, verb: &str, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn cannot(self, verb: &str, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::io(verb, path, &cause))
    }
}
