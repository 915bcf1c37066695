//! An operation's parameters as command-line arguments, and what was typed as parameters.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgAction, ArgMatches, value_parser};
use itertools::Itertools;
use serde_json::{Map, Value};

use super::content;
use crate::base::{Error, Result, json};
use crate::ops::Operation;
use crate::ops::parameters::{Kind, Parameter};

const PATHS: &str = "paths";
const WORDS: &str = "words";

/// The flag or positional argument for a parameter.
pub fn grammar(parameter: &Parameter) -> Arg {
    let Parameter { name, help, kind, .. } = parameter;
    let mut argument =
        Arg::new(name).help(help).required(parameter.required).hide(parameter.hidden);
    if !parameter.positional {
        argument = argument.long(name.replace('_', "-"));
    }
    // As in `git commit -m`.
    if parameter.takes_words && !name.ends_with("_id") {
        argument = argument.short_alias('m');
    }
    let last_word = name.rsplit('_').next().unwrap_or(name).to_uppercase();
    match kind {
        Kind::Text | Kind::Texts if parameter.trailing => {
            argument.value_name(last_word).num_args(1..).action(ArgAction::Append)
        }
        Kind::Switch => argument.action(ArgAction::SetTrue),
        Kind::Count => argument.value_name("N").value_parser(value_parser!(u64)),
        // An error such as `-150 != 150` may be the value.
        Kind::Text | Kind::Json => {
            argument.value_name(last_word).allow_hyphen_values(!parameter.positional)
        }
        Kind::Number => {
            argument.value_name("N").allow_negative_numbers(true).value_parser(value_parser!(f64))
        }
        Kind::Integer => {
            argument.value_name("N").allow_negative_numbers(true).value_parser(value_parser!(i32))
        }
        Kind::Content { .. } => argument.value_name("FILE").value_parser(value_parser!(PathBuf)),
        Kind::Texts => argument.value_name("VALUE").num_args(0..).action(ArgAction::Append),
        Kind::Choice(choices) => {
            argument.value_name(last_word).value_parser(PossibleValuesParser::new(choices))
        }
    }
}

/// The same without a flag, and for several files, where a parameter is a command's whole input.
pub fn paths_grammar(parameter: &Parameter) -> Option<Arg> {
    let paths =
        Arg::new(PATHS).value_name("PATH").num_args(0..).value_parser(value_parser!(PathBuf));
    let paths = paths.help(format!("More of the same as --{}", parameter.name));
    (parameter.kind == Kind::Content { defaults_to_stdin: true }).then_some(paths)
}

/// The words without a flag, for a parameter that may be typed with its flag or without.
pub fn words_grammar(parameter: &Parameter) -> Option<Arg> {
    let name = &parameter.name;
    let words = Arg::new(WORDS)
        .value_name(name.rsplit('_').next().unwrap_or(name).to_uppercase())
        .num_args(1..)
        .action(ArgAction::Append)
        .help(format!("The same as --{}, with or without quotes", name.replace('_', "-")));
    parameter.takes_words.then_some(words)
}

/// The value of a parameter's flag, and then the words without a flag. They must stand together: a
/// word elsewhere is more likely the rest of another flag's value.
fn joined_words(name: &str, matches: &ArgMatches) -> Result<Option<String>> {
    let places = [name, WORDS].into_iter().filter_map(|id| matches.indices_of(id)).flatten();
    let words = [name, WORDS].into_iter().filter_map(|id| matches.get_many::<String>(id)).flatten();
    let words = places.zip(words).collect_vec();
    if let Some([_, (_, stray)]) = words.windows(2).find(|pair| pair[0].0 + 1 != pair[1].0) {
        return Err(Error::usage(
            format!("it is not clear what `{stray}` belongs to"),
            format!("put quotes around a flag's value of several words, and give the {name} once"),
        ));
    }
    Ok((!words.is_empty()).then(|| words.iter().map(|(_, word)| word).join(" ")))
}

/// The full name of the command that was given, and its own matches.
pub fn chosen(mut matches: &ArgMatches) -> (String, &ArgMatches) {
    let mut words = Vec::new();
    while let Some((word, inner)) = matches.subcommand() {
        words.push(word);
        matches = inner;
    }
    (words.join(" "), matches)
}

/// Every parameter of an operation, with null for one that was not given. This reads the files
/// that are named for content.
pub fn parameters(operation: &Operation, matches: &ArgMatches) -> Result<Map<String, Value>> {
    let mut parameters = Map::new();
    for parameter in operation.signature().parameters {
        let value = value_of(&parameter, matches)?;
        parameters.insert(parameter.name, value);
    }
    Ok(parameters)
}

fn value_of(parameter: &Parameter, matches: &ArgMatches) -> Result<Value> {
    let name = &parameter.name;
    Ok(match parameter.kind {
        Kind::Text if parameter.takes_words => joined_words(name, matches)?.into(),
        Kind::Text if parameter.trailing => {
            matches.get_many::<String>(name).map(|mut words| words.join(" ")).into()
        }
        Kind::Switch => matches.get_flag(name).into(),
        Kind::Count => json::value(matches.get_one::<u64>(name)),
        Kind::Text | Kind::Json | Kind::Choice(_) => json::value(matches.get_one::<String>(name)),
        Kind::Number => json::value(matches.get_one::<f64>(name)),
        Kind::Integer => json::value(matches.get_one::<i32>(name)),
        Kind::Content { defaults_to_stdin: false } if !matches.contains_id(name) => Value::Null,
        Kind::Content { defaults_to_stdin: false } => {
            content::of_file(matches.get_one(name))?.into()
        }
        Kind::Content { defaults_to_stdin: true } => {
            let paths = [name, PATHS].into_iter().filter_map(|id| matches.get_many(id)).flatten();
            content::of_all(&paths.collect_vec())?.into()
        }
        Kind::Texts => json::value(matches.get_many::<String>(name).map(Vec::from_iter)),
    })
}

/// Clap takes any argument that starts with a dash for a flag. One whose first word is followed by
/// a space, such as a pasted `--- FAIL: TestParse`, is text, so it is moved behind a `--`.
pub fn with_text_last(mut arguments: Vec<OsString>) -> Vec<OsString> {
    if arguments.iter().any(|argument| argument == "--") {
        return arguments;
    }
    let is_text = |text: &str| {
        text.starts_with('-')
            && text.split('=').next().is_some_and(|flag| flag.contains(char::is_whitespace))
    };
    let may_take_value =
        |text: &str| text.starts_with("--") && !text.contains('=') && text != "--json";
    let found = arguments.windows(2).position(|pair| {
        is_text(&pair[1].to_string_lossy()) && !may_take_value(&pair[0].to_string_lossy())
    });
    if let Some(index) = found {
        let text = arguments.remove(index + 1);
        arguments.extend(["--".into(), text]);
    }
    arguments
}
