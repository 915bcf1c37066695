//! The lines that open and close a run of cargo-nextest. `nextest` reads what is between them, and
//! `libtest` skips it.

use super::scan::{number, starts_with_any};

pub fn is_start(line: &str) -> bool {
    let counted = line.strip_prefix("    Starting ").and_then(number);
    counted.is_some_and(|(_, rest)| starts_with_any(rest, &[" test across ", " tests across "]))
}

pub fn is_summary(line: &str) -> bool {
    line.starts_with("     Summary [") && line.contains(" run: ")
}
