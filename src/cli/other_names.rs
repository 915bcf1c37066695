//! Other names that people type for a command, such as `sessions` for `session list`.

use std::ffi::OsString;

/// The paragraph of the help that lists the most useful ones.
pub const HELP: &str = "Also: version, help COMMAND, status (overview), update (upgrade apply), server (serve), \
    remember (memory add), search (memory search), and tasks, sessions, jobs and recipes for their lists.";

/// Some first words, and the words that they stand for. The first row that fits is used.
const NAMES: &[(&str, &str)] = &[
    ("version", "--version"),
    ("status", "overview"),
    ("server", "serve"),
    ("update --check", "upgrade check"),
    ("update check", "upgrade check"),
    ("update apply", "upgrade apply"),
    ("update", "upgrade apply"),
    ("remember", "memory add"),
    ("search", "memory search"),
    ("forget", "memory forget"),
    ("memory ls", "memory list"),
    ("memory find", "memory search"),
    ("memory rm", "memory forget"),
    ("memory remove", "memory forget"),
    ("memory delete", "memory forget"),
    ("map search", "map query"),
    ("map find", "map query"),
    ("task ls", "task list"),
    ("task add", "task start"),
    ("task new", "task start"),
    ("task done", "task close"),
    ("session ls", "session list"),
    ("job ls", "job list"),
    ("recipe ls", "recipe list"),
    ("recipe rm", "recipe delete"),
    ("config list", "config show"),
];

/// A plural alone stands for its group's `list`, and before another word for the group.
const PLURALS: [(&str, &str); 5] = [
    ("tasks", "task"),
    ("sessions", "session"),
    ("jobs", "job"),
    ("recipes", "recipe"),
    ("memories", "memory"),
];

/// The flags that may come before the command and take a value.
const FLAGS_WITH_VALUE: [&str; 4] = ["--repo", "--root", "--config-file", "--session-id"];

/// The program's arguments, with the command under its own name.
pub fn replace(mut arguments: Vec<OsString>) -> Vec<OsString> {
    let is_flag = |word: &OsString| word.to_string_lossy().starts_with('-');
    let mut start = 1;
    while let Some(flag) = arguments.get(start).filter(|word| is_flag(word)) {
        start += 1 + usize::from(FLAGS_WITH_VALUE.iter().any(|name| flag == name));
    }
    if start >= arguments.len() {
        return arguments;
    }
    let mut words = arguments.split_off(start);
    if words[0] == "help" {
        words.remove(0);
        words.push("--help".into());
    }
    if words[0].to_string_lossy().starts_with("sess_") {
        words.insert(0, "chat".into());
    }
    if let Some((_, group)) = PLURALS.iter().find(|(plural, _)| words[0] == *plural) {
        words[0] = group.into();
        if words.get(1).is_none_or(|next| is_flag(next) && next != "--help" && next != "-h") {
            words.insert(1, "list".into());
        }
    }
    let is_typed = |name: &str| {
        name.split(' ').enumerate().all(|(at, word)| words.get(at).is_some_and(|it| it == word))
    };
    if let Some((name, meaning)) = NAMES.iter().find(|(name, _)| is_typed(name)) {
        words.splice(..name.split(' ').count(), meaning.split(' ').map(OsString::from));
    }
    arguments.extend(words);
    arguments
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ops;

    #[test]
    fn only_the_words_of_the_command_are_replaced() {
        for (typed, meant) in [
            ("--repo update sessions --json", "--repo update session list --json"),
            ("sessions resume a", "session resume a"),
            ("sess_1f0c", "chat sess_1f0c"),
            ("tasks ls", "task list"),
            ("help tasks", "task --help"),
            ("help", "--help"),
            ("task update --task-id status", "task update --task-id status"),
            ("run -- update", "run -- update"),
            ("--repo", "--repo"),
        ] {
            let words = format!("aictx {typed}").split(' ').map(OsString::from).collect();
            assert_eq!(replace(words)[1..].join(" ".as_ref()), meant);
        }
    }

    #[test]
    fn each_name_stands_for_a_command_and_hides_none() {
        for (name, meaning) in NAMES {
            assert!(ops::named(name).is_none(), "{name}");
            assert!(ops::named(meaning).is_some() || ["--version", "serve"].contains(meaning));
        }
    }
}
