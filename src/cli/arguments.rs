//! What was typed, as an operation's parameters.

use std::fs::File;
use std::io;
use std::io::IsTerminal;
use std::path::PathBuf;

use clap::ArgMatches;
use serde_json::{Map, Value, json};

use crate::base::capture::Capture;
use crate::base::{Error, IoContext, Result};
use crate::ops::Operation;
use crate::ops::parameters::{Kind, Parameter};

/// The words of the command that was given, and its own matches.
pub fn chosen(mut matches: &ArgMatches) -> (String, &ArgMatches) {
    let mut words = Vec::new();
    while let Some((word, inner)) = matches.subcommand() {
        words.push(word);
        matches = inner;
    }
    (words.join(" "), matches)
}

pub fn parameters(operation: &Operation, matches: &ArgMatches) -> Result<Map<String, Value>> {
    let value = |Parameter { name, kind, trailing, .. }: Parameter| {
        let value = match kind {
            Kind::Text if trailing => json!(
                matches
                    .get_many::<String>(&name)
                    .map(|words| Vec::from_iter(words.cloned()).join(" "))
            ),
            Kind::Switch => json!(matches.get_flag(&name)),
            Kind::Count => json!(matches.get_one::<u64>(&name)),
            Kind::Text | Kind::Json | Kind::Choice(_) => json!(matches.get_one::<String>(&name)),
            Kind::Number => json!(matches.get_one::<f64>(&name)),
            Kind::Integer => json!(matches.get_one::<i32>(&name)),
            Kind::Content { defaults_to_stdin: false } if !matches.contains_id(&name) => {
                Value::Null
            }
            Kind::Content { .. } => content(matches.get_one(&name))?.into(),
            Kind::Texts => json!(matches.get_many::<String>(&name).map(Vec::from_iter)),
        };
        Ok((name, value))
    };
    operation.signature().parameters.into_iter().map(value).collect()
}

/// The text of a file, or of the standard input, with the middle of a huge one left out.
fn content(file: Option<&PathBuf>) -> Result<String> {
    let mut capture = Capture::default();
    match file.filter(|file| file.as_os_str() != "-") {
        Some(file) => File::open(file)
            .and_then(|mut opened| io::copy(&mut opened, &mut capture))
            .cannot("read", file)?,
        None if io::stdin().is_terminal() => {
            return Err(Error::usage(
                "there is no output to read",
                "pipe it in, or pass --output FILE",
            ));
        }
        None => io::copy(&mut io::stdin().lock(), &mut capture)
            .cannot("read", "the standard input".as_ref())?,
    };
    Ok(capture.into_text())
}

/// Clap takes any argument that starts with a dash for a flag. One whose first word is followed by
/// a space, such as a pasted `--- FAIL: TestParse`, is text, so it is moved behind a `--`.
pub fn with_text_last(mut arguments: Vec<std::ffi::OsString>) -> Vec<std::ffi::OsString> {
    let is_text = |text: &str| {
        text.starts_with('-')
            && text.split('=').next().is_some_and(|flag| flag.contains(char::is_whitespace))
    };
    let is_flag = |text: &str| text.starts_with("--") && !text.contains('=') && text != "--json";
    let found = arguments.windows(2).position(|pair| {
        is_text(&pair[1].to_string_lossy()) && !is_flag(&pair[0].to_string_lossy())
    });
    if let Some(index) = found.filter(|_| !arguments.iter().any(|argument| argument == "--")) {
        let text = arguments.remove(index + 1);
        arguments.extend(["--".into(), text]);
    }
    arguments
}
