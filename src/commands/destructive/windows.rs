//! The commands of PowerShell and cmd that cannot be undone, and with which arguments.

use crate::base::words::is_in;
use crate::commands::step::Step;
use crate::commands::windows::parameters::{has_switch, is_parameter};

const REMOVERS: &str = "remove-item del erase rd rmdir";
const ERASERS: &str = "format-volume clear-disk remove-partition diskpart sdelete sdelete64";
/// What is on these drives lasts only as long as the shell.
const SHELL_DRIVES: &[&str] = &["env:", "variable:", "alias:", "function:"];

/// `is_piped` is whether another command names its files.
pub fn destroys(step: &Step, is_piped: bool) -> bool {
    let words = &step.arguments;
    let has = |name, shortest| words.iter().any(|word| is_parameter(word, name, shortest));
    let switch = |name| has_switch(words, name);
    match step.program.to_lowercase().as_str() {
        _ if has("whatif", 2) || has("wi", 2) => false,
        // POSIX has this name too, for a program that removes only empty folders.
        "rmdir" => switch("s") || has("recurse", 1) || has("force", 2),
        program if is_in(REMOVERS, program) => {
            let is_in_shell =
                |it: &String| SHELL_DRIVES.iter().any(|drive| it.to_lowercase().starts_with(drive));
            // `$_`, `%f` and `@file` stand for each of many files, and `@name` for any parameters.
            let is_listed =
                |it: &str| it.contains("$(") && !it.to_lowercase().starts_with("$((join-path ");
            let is_many =
                |it: &String| it.contains(['*', '?']) || is_listed(it) || is_loop_variable(it);
            // On Linux, PowerShell's `rm` is the system's.
            let is_posix = |it: &String| {
                let letters = it.strip_prefix('-').unwrap_or_default();
                is_in("-force -recursive", letters)
                    || (letters.contains(['r', 'R', 'f'])
                        && letters.chars().all(|c| "rRfv".contains(c)))
            };
            let forces = has("force", 2) || switch("f") || switch("q");
            let recurses = has("recurse", 1) || switch("s");
            !words.iter().any(is_in_shell)
                && (is_piped
                    || forces
                    || recurses
                    || words.iter().any(|it| is_many(it) || is_posix(it)))
        }
        "format" | "format.com" => words.iter().any(|it| it.len() == 2 && it.ends_with(':')),
        "robocopy" => (switch("mir") || switch("purge")) && !switch("l"),
        program => is_in(ERASERS, program),
    }
}

fn is_loop_variable(word: &str) -> bool {
    word.starts_with("$_")
        || word.starts_with('@')
        || (word.starts_with('%') && !word.ends_with('%') && word.len() <= 3)
}

/// As `[IO.Directory]::Delete($path, $true)` and `ForEach-Object { $_.Delete() }` do.
pub fn calls_delete(words: &[String]) -> bool {
    let call = words.first().map(|it| it.to_lowercase()).unwrap_or_default();
    let is_on_many = call.starts_with("$_.") || call.starts_with("$((");
    (is_on_many && call.contains(".delete("))
        || (call.contains("delete(") && call.contains("$true"))
}
