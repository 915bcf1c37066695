//! Command lines of PowerShell and cmd. Each is read as the POSIX line that does the same, so the
//! rest of `commands` knows only one kind. Start at `dialect`.
//!
//! - `dialect` tells which shell a line is written for.
//! - `lexer` splits a script into statements and words, and `translate` turns those into commands.
//! - `cmdlets` has the POSIX twin of each cmdlet, and `parameters` reads a cmdlet's arguments.
//! - `wrappers` finds the script in `pwsh -Command` and `cmd /c`.
//! - `paths` respells the paths and programs of Windows.
//! - `system` goes the other way, and spells a POSIX line so that it can be typed here.

mod cmdlets;
pub mod dialect;
mod lexer;
pub mod parameters;
pub mod paths;
pub mod system;
#[cfg(test)]
mod tests;
mod translate;
pub mod wrappers;
