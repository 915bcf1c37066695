//! The scripts that `powershell`, `pwsh` and `cmd` are given on their command lines.

use base64::prelude::{BASE64_STANDARD, Engine};
use encoding_rs::UTF_16LE;
use itertools::Itertools;

use super::dialect::Dialect;
use super::parameters::is_parameter;

/// PowerShell's other options that take a value, each with the fewest letters that it needs.
const WITH_VALUES: &[(&str, usize)] = &[
    ("executionpolicy", 2),
    ("ep", 2),
    ("windowstyle", 1),
    ("workingdirectory", 2),
    ("wd", 2),
    ("outputformat", 1),
    ("inputformat", 3),
    ("version", 1),
    ("configurationname", 3),
    ("settingsfile", 3),
];

pub fn is_powershell(program: &str) -> bool {
    ["powershell", "pwsh"].contains(&program)
}

/// The script of such a call, if it is in the arguments or is the input.
pub fn script(program: &str, arguments: &[String], input: &str) -> Option<(Dialect, String)> {
    if program == "cmd" {
        // Git Bash needs the slash doubled.
        let is_flag = |word: &String| ["/c", "/k", "//c"].contains(&word.to_lowercase().as_str());
        let quoted = |it: &String| if it.contains(' ') { format!("\"{it}\"") } else { it.clone() };
        return match &arguments[arguments.iter().position(is_flag)? + 1..] {
            [whole] => Some((Dialect::Cmd, whole.clone())),
            words => Some((Dialect::Cmd, words.iter().map(quoted).join(" "))),
        };
    }
    if !is_powershell(program) || file(program, arguments).is_some() {
        return None;
    }
    let script = match after_options(arguments) {
        [flag, encoded, ..] if is_encoded_flag(flag) => {
            let bytes = BASE64_STANDARD.decode(encoded).ok()?;
            UTF_16LE.decode(&bytes).0.into_owned()
        }
        [flag, words @ ..] if flag.starts_with('-') => words.join(" "),
        words => words.join(" "),
    };
    let script = if ["", "-"].contains(&script.as_str()) { input.to_owned() } else { script };
    (!script.is_empty()).then_some((Dialect::PowerShell, script))
}

/// The file that PowerShell is told to run, with its arguments.
pub fn file<'a>(program: &str, arguments: &'a [String]) -> Option<&'a [String]> {
    match after_options(arguments) {
        _ if !is_powershell(program) => None,
        [flag, words @ ..] if is_parameter(flag, "file", 1) => Some(words),
        words @ [first, ..] if first.to_lowercase().ends_with(".ps1") => Some(words),
        _ => None,
    }
}

fn is_encoded_flag(word: &str) -> bool {
    is_parameter(word, "encodedcommand", 1) || is_parameter(word, "ec", 2)
}

/// The arguments from the one that says what to run.
fn after_options(mut words: &[String]) -> &[String] {
    while let [word, rest @ ..] = words
        && word.starts_with('-')
        && !["command", "file"].iter().any(|name| is_parameter(word, name, 1))
        && !is_encoded_flag(word)
    {
        let has_value = WITH_VALUES.iter().any(|(name, least)| is_parameter(word, name, *least));
        words = rest.get(usize::from(has_value)..).unwrap_or_default();
    }
    words
}
