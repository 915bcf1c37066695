//! Finding the program that a command really runs, behind variables, launchers and interpreters.

use super::windows::dialect::Dialect;
use super::windows::{paths, wrappers};
use crate::base::words::is_in;

/// Programs that only start the program after them, each with its options that take a value.
const LAUNCHERS: &[(&str, &str)] = &[
    ("env", "-u --unset -C --chdir"),
    ("sudo", "-u --user -g --group -h --host -p --prompt -C -D --chdir -R -T -U -r -t"),
    ("doas", "-u -C"),
    ("timeout", "-s --signal -k --kill-after"),
    ("gtimeout", "-s --signal -k --kill-after"),
    ("runuser", "-u --user -g --group"),
    ("time", "-f --format -o --output"),
    ("nice", "-n --adjustment"),
    ("ionice", "-c --class -n --classdata"),
    ("stdbuf", "-i -o -e"),
    ("exec", "-a"),
    ("npx", "-p --package"),
    ("bunx", "-p --package"),
    ("uvx", "--from --with -p --python"),
    ("xvfb-run", "-s --server-args -n --server-num -f -e"),
    ("nohup", ""),
    ("setsid", ""),
    ("unbuffer", ""),
    ("caffeinate", "-t -w"),
    ("busybox", ""),
    ("command", ""),
    ("builtin", ""),
    // The grammar reads these as words after `time`.
    ("{", ""),
    ("!", ""),
    ("do", ""),
    ("then", ""),
    ("else", ""),
];
/// The same for programs whose `run` or `exec` starts the program after it.
const ENVIRONMENTS: &[(&str, &str)] = &[
    (
        "uv",
        "--with --with-requirements -p --python --group --extra --package --env-file --project --directory",
    ),
    ("conda", "-n --name -p --prefix --cwd"),
    ("coverage", "--source --rcfile --include --omit --data-file"),
    ("poetry", ""),
    ("pipenv", ""),
    ("pdm", ""),
    ("hatch", ""),
    ("bundle", ""),
];
/// The options among those whose value is the folder to start in.
const FOLDER_OPTIONS: &[&str] =
    &["env -C", "env --chdir", "sudo -D", "sudo --chdir", "uv --directory", "conda --cwd"];
const SHELLS: &[&str] = &["sh", "bash", "zsh", "dash", "ksh"];

/// A command, divided into the program that it runs and how that is started.
#[derive(Default)]
pub struct Launch<'a> {
    /// The program and its arguments; for `python -m x` or `sh x`, from `x` on.
    pub words: &'a [String],
    /// The `NAME=value` words before the program.
    pub variables: Vec<String>,
    pub folder: Option<String>,
    pub changes_user: bool,
}

pub fn read(words: &[String]) -> Launch<'_> {
    let mut launch = Launch { words, ..Launch::default() };
    while let [first, rest @ ..] = launch.words {
        let program = name(first);
        let program = program.as_str();
        // Windows' `py` may be told which version to start.
        let is_version = |word: &String| word.starts_with("-3") || word.starts_with("-V:");
        let rest = &rest[usize::from(program == "py" && rest.first().is_some_and(is_version))..];
        let next = rest.first().map_or("", String::as_str);
        let options_in = |table: &[(&str, &'static str)]| {
            table.iter().find(|(known, _)| *known == program).map(|(_, options)| *options)
        };
        let is_python = program.starts_with("python") || program == "py";
        let only_looks_up = program == "command" && ["-v", "-V"].contains(&next);
        let runs_script = (is_python || program == "php" || SHELLS.contains(&program))
            && !next.is_empty()
            && !next.starts_with('-');
        if is_variable(first) {
            launch.variables.push(first.clone());
            launch.words = rest;
        } else if let Some(options) = options_in(LAUNCHERS).filter(|_| !only_looks_up) {
            launch.changes_user |= ["sudo", "doas", "runuser"].contains(&program);
            launch.skip_options(program, options, rest);
        } else if let Some(options) = options_in(ENVIRONMENTS)
            && ["run", "exec"].contains(&next)
        {
            launch.skip_options(program, options, &rest[1..]);
        } else if let Some(words) = wrappers::file(program, rest) {
            launch.words = words;
        } else if runs_script {
            launch.words = rest;
        } else if is_python && let Some(flag) = rest.iter().take(4).position(|word| word == "-m") {
            launch.words = &rest[flag + 1..];
        } else {
            break;
        }
    }
    launch
}

impl<'a> Launch<'a> {
    /// Moves past a launcher's options, and past the duration of `timeout`.
    fn skip_options(&mut self, launcher: &str, with_values: &str, mut words: &'a [String]) {
        while let [word, rest @ ..] = words
            && word.starts_with('-')
        {
            words = rest;
            let (option, mut value) =
                word.split_once('=').map_or((&**word, None), |(a, b)| (a, Some(b)));
            if value.is_none() && takes_next_word(option, with_values) {
                value = rest.first().map(String::as_str);
                words = rest.get(1..).unwrap_or_default();
            }
            if FOLDER_OPTIONS.contains(&format!("{launcher} {option}").as_str()) {
                self.folder = value.map(Into::into);
            }
        }
        let has_duration = launcher.ends_with("timeout");
        self.words = words.get(usize::from(has_duration)..).unwrap_or_default();
    }
}

/// In a group of letters such as `-Eu`, the first that takes a value takes the rest of the group,
/// or the next word if it is the last.
fn takes_next_word(option: &str, with_values: &str) -> bool {
    let takes_value = |option: &str| is_in(with_values, option);
    match option.strip_prefix('-').filter(|letters| !letters.starts_with('-')) {
        Some(letters) => letters
            .chars()
            .position(|letter| takes_value(&format!("-{letter}")))
            .is_some_and(|index| index + 1 == letters.len()),
        None => takes_value(option),
    }
}

/// The script that a command hands to a shell: by `sh -c`, by `eval`, or as the input of `sh`,
/// and the same for the shells of Windows.
pub fn inline_script(words: &[String], input: &str) -> Option<(Dialect, String)> {
    let (program, arguments) = words.split_first()?;
    let program = name(program);
    wrappers::script(&program, arguments, input)
        .or_else(|| Some((Dialect::Posix, posix_script(&program, arguments, input)?)))
}

fn posix_script(program: &str, arguments: &[String], input: &str) -> Option<String> {
    if program == "eval" {
        return Some(arguments.join(" "));
    }
    if !is_shell(program) {
        return None;
    }
    let mut has_command_flag = false;
    let mut arguments = arguments.iter();
    while let Some(word) = arguments.next() {
        let Some(letters) = word.strip_prefix('-') else {
            return has_command_flag.then(|| word.clone());
        };
        has_command_flag |= !letters.starts_with('-') && letters.contains('c');
        if !letters.starts_with('-') && letters.ends_with(['o', 'O']) {
            arguments.next();
        }
    }
    (!input.is_empty()).then(|| input.to_owned())
}

/// The programs that may start another, without the shell's own words.
pub fn names() -> impl Iterator<Item = &'static str> {
    let own = ["{", "!", "do", "then", "else", "time", "exec", "command", "builtin"];
    // What runs as another user, or apart from the terminal, is left alone.
    let apart = ["sudo", "doas", "runuser", "nohup", "setsid"];
    let launchers = LAUNCHERS.iter().chain(ENVIRONMENTS).map(|(name, _)| *name);
    let launchers = launchers.filter(move |name| !own.contains(name) && !apart.contains(name));
    launchers.chain(SHELLS.iter().copied()).chain(["python", "py", "php"])
}

pub fn is_shell(program: &str) -> bool {
    SHELLS.contains(&program)
}

/// A program's file name, which for `C:\Git\GIT.EXE` is `git`.
pub fn name(path: &str) -> String {
    let file = path.rsplit(['/', '\\']).next().unwrap_or(path);
    paths::without_extension(file).map_or_else(|| file.to_owned(), str::to_lowercase)
}

fn is_variable(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| !name.contains(['/', '-']))
}
