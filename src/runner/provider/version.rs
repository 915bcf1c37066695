//! Asks a provider's program for its version.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use regex::Regex;
use semver::Version;

use crate::base::process::limited;
use crate::base::process::limited::{End, RunLimits};
use crate::base::{hash, platform};

/// Gemini takes some seconds to start on a busy machine.
const PATIENCE: Duration = Duration::from_secs(30);

/// Runs the command in an empty folder. `None` if it fails or prints no version.
pub fn ask(words: &[String]) -> Option<Version> {
    let (program, arguments) = words.split_first()?;
    let folder = tempfile::tempdir().ok()?;
    let mut command = platform::command_without_shim(program, folder.path());
    command.args(arguments);
    let limits = RunLimits {
        mark: &hash::random_id(),
        deadline: Some(Instant::now() + PATIENCE),
        is_cancelled: &|| false,
    };
    let mut found = None;
    let on_line = |line: &str| found = found.take().or_else(|| first_in(line));
    let (end, stderr) = limited::run(command, String::new(), &limits, on_line).ok()?;
    found.or_else(|| first_in(&stderr)).filter(|_| end == End::Exited(0))
}

/// A suffix such as `-beta` is left out.
fn first_in(text: &str) -> Option<Version> {
    static NUMBERS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(\d+)\.(\d+)(?:\.(\d+))?").expect("a valid pattern"));
    let found = NUMBERS.captures(text)?;
    let part = |index| found.get(index).map_or(Some(0), |part| part.as_str().parse().ok());
    Some(Version::new(part(1)?, part(2)?, part(3)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_dotted_number_is_the_version() {
        let texts = ["2.1.358 (Claude Code)", "codex-cli 0.177.3-beta", "tool2 v1.4", "build 7"];
        assert_eq!(
            texts.map(|text| first_in(text).map_or("none".into(), |it| it.to_string())),
            ["2.1.358", "0.177.3", "1.4.0", "none"]
        );
    }
}
