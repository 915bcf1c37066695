//! The files of the repository that a command line shows, searches or writes, judged by its words.

use std::ops::RangeInclusive;
use std::path::Path;

use itertools::Itertools;

use super::pipeline::{self, Operator, Part};
use super::shell::{self, Step};
use crate::base::RepoPath;
use crate::base::platform::Stamp;
use crate::map::syntax::language::Language;
use crate::workspace::Context;

/// How many parts of a line, and how many words of each, are looked at.
const MOST: usize = 20;
const PAGERS: &[&str] = &["cat", "nl", "less", "bat", "head", "tail", "sed", "awk"];
const SEARCHERS: &[&str] = &["grep", "egrep", "rg"];
const WRITERS: &[&str] = &["tee", "mv", "cp", "touch", "patch"];
/// What a script or a patch that changes a file has in it.
const SIGNS_OF_WRITING: &[&str] =
    &["write", "'w'", "\"w\"", "inplace", "\n+++ ", "*** Update File: "];
/// A shorter piece of a script does not tell where it edits.
const SHORTEST_TEXT: usize = 6;
/// A pattern of `sed` is known to be looked for, so a shorter piece of it does.
const SHORTEST_PATTERN: usize = 3;

pub struct NamedFile {
    pub path: RepoPath,
    pub stamp: Stamp,
    pub used: Use,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Use {
    ShownWhole,
    /// Only the output tells which of its lines.
    Shown,
    Searched,
    Written(Target),
}

/// Where in a file a command writes, as far as its words tell.
#[derive(Debug, Clone, PartialEq)]
pub enum Target {
    Lines(RangeInclusive<u32>),
    /// Pieces of its script, which may be in the file. With none, it may write anywhere.
    Texts(Vec<String>),
}

/// The files that exist, for a line that is typed in `folder`.
pub fn of_line(context: &Context, line: &str, mut folder: RepoPath) -> Vec<NamedFile> {
    let mut found = Vec::new();
    for part in pipeline::parts(line).iter().filter(|part| !part.step.is_test()).take(MOST) {
        if let ("cd", [target]) = (part.step.program.as_str(), &part.step.arguments[..]) {
            let Some(entered) = context.folder_after_cd(&folder, target) else { break };
            folder = entered;
        }
        let from = context.root.path.join(&*folder);
        let named = uses(part).into_iter().flat_map(|(word, used)| {
            expanded(&from, word).into_iter().map(move |word| (word, used.clone()))
        });
        found.extend(named.filter_map(|(word, used)| {
            let path = context.root.locate(&from, &word)?;
            let stamp = path.stamp(&context.root.path)?;
            Some(NamedFile { path, stamp, used })
        }));
    }
    found
}

/// The files whose lines a search has printed, each after the file's path. The search ran in `folder`.
pub fn in_search_output(context: &Context, output: &str, folder: &RepoPath) -> Vec<RepoPath> {
    let path_at_start = |line: &'_ str| {
        let mut ends = line.match_indices([':', '-']).map(|(at, _)| &line[..at]);
        ends.find(|start| !paths_in(start).is_empty() && !start.contains(' ')).map(str::to_owned)
    };
    let counts = output.lines().take(50 * MOST).filter_map(path_at_start).dedup_with_count();
    let from = context.root.path.join(&**folder);
    // One line of a file is a match, and not yet a read.
    let read = counts.filter(|(lines, _)| *lines > 1).map(|(_, path)| path).unique().take(MOST);
    read.filter_map(|path| context.root.locate(&from, &path)).collect()
}

pub fn searches(line: &str) -> bool {
    let is_search = |step: &Step| {
        SEARCHERS.contains(&step.program.as_str())
            || (step.program == "git" && step.arguments.first().is_some_and(|it| it == "grep"))
    };
    shell::steps(line).iter().any(is_search)
}

/// The files that a word with one `*` in its last part stands for, or else the word itself.
fn expanded(from: &Path, word: String) -> Vec<String> {
    let (folder, name) = word.rsplit_once('/').unwrap_or((".", &word));
    let Some((start, end)) = name.split_once('*') else { return vec![word] };
    let entries = from.join(folder).read_dir().into_iter().flatten().flatten();
    let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
    let fitting = names.filter(|name| name.starts_with(start) && name.ends_with(end)).take(MOST);
    fitting.map(|name| format!("{folder}/{name}")).collect()
}

/// Whether a line may write a file of code, wherever that is.
pub fn writes_code(parts: &[Part]) -> bool {
    let mut all = parts.iter().flat_map(uses);
    all.any(|(word, used)| matches!(used, Use::Written(_)) && !paths_in(&word).is_empty())
}

/// Each word of a part that may name a file, with what is done to it.
fn uses(part: &Part) -> Vec<(String, Use)> {
    let program = part.step.program.as_str();
    let arguments = &part.step.arguments;
    let anywhere = || Use::Written(Target::Texts(Vec::new()));
    let is_in_place = |word: &String| {
        let letters =
            word.strip_prefix('-').unwrap_or_default().split('.').next().unwrap_or_default();
        word.starts_with("--in-place") || (letters.len() <= 4 && letters.contains('i'))
    };
    let script = [&part.input].into_iter().chain(arguments).join("\n");
    let mut words = arguments.iter().filter(|it| !it.starts_with('-')).cloned().collect_vec();
    let used = match program {
        "sed" | "perl" if arguments.iter().any(is_in_place) => {
            Some(Use::Written(sed_target(&words)))
        }
        _ if WRITERS.contains(&program) && part.input.is_empty() => Some(anywhere()),
        "tee" => Some(anywhere()),
        "cat" | "nl" if part.operator() != Operator::Pipe && !part.writes_file() => {
            Some(Use::ShownWhole)
        }
        _ if PAGERS.contains(&program) => Some(Use::Shown),
        _ if SEARCHERS.contains(&program) => Some(Use::Searched),
        "echo" | "printf" => None,
        _ if (program != "git" || arguments.first().is_some_and(|it| it == "apply"))
            && SIGNS_OF_WRITING.iter().any(|sign| script.contains(sign)) =>
        {
            words = paths_in(&script);
            Some(Use::Written(Target::Texts(pieces(&script, &['\'', '"', '\n'], SHORTEST_TEXT))))
        }
        _ => None,
    };
    let mut uses =
        Vec::from_iter(words.into_iter().take(MOST).filter_map(|it| Some((it, used.clone()?))));
    for redirection in part.redirections.iter().filter(|it| !it.starts_with(">&")) {
        let file = |word: &str| word.trim_matches(['"', '\'']).to_owned();
        match redirection.strip_prefix('>').map(|rest| (rest, rest.strip_prefix('>'))) {
            Some((_, Some(word))) => {
                uses.push((file(word), Use::Written(Target::Lines(u32::MAX..=u32::MAX))))
            }
            Some((word, None)) => uses.push((file(word), anywhere())),
            None => {}
        }
    }
    uses
}

/// The lines that a script such as `10,12d` names, or else the plain texts of its patterns.
fn sed_target(operands: &[String]) -> Target {
    let script = operands.iter().find(|word| !word.is_empty()).map_or("", String::as_str);
    let address =
        script.split(|c: char| !c.is_ascii_digit() && c != ',').next().unwrap_or_default();
    let (first, last) = address.split_once(',').unwrap_or((address, address));
    if let Ok(first) = first.parse() {
        return Target::Lines(first..=last.parse().unwrap_or(u32::MAX));
    }
    let delimiter = script.strip_prefix('s').and_then(|rest| rest.chars().next()).unwrap_or('/');
    let pattern = script.split(delimiter).nth(1).unwrap_or_default();
    Target::Texts(pieces(
        &pattern.replace(".*", "\n"),
        &['\\', '\n', '^', '$', '[', ']'],
        SHORTEST_PATTERN,
    ))
}

fn pieces(script: &str, separators: &[char], shortest: usize) -> Vec<String> {
    let pieces = script.split(separators).map(|piece| piece.trim_start_matches(['-', '+']).trim());
    pieces.filter(|piece| piece.len() >= shortest).take(10 * MOST).map(Into::into).collect()
}

/// The words of a script or a patch that look like the paths of code.
fn paths_in(script: &str) -> Vec<String> {
    let words = script.split(|c: char| c.is_whitespace() || "'\"(),".contains(c));
    let is_code = |word: &&str| {
        RepoPath::new(word.trim_start_matches('/'))
            .is_some_and(|it| Language::from_code_path(&it).is_some())
    };
    words
        .filter(is_code)
        .map(|word| word.strip_prefix("b/").unwrap_or(word).into())
        .unique()
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn use_of(line: &str) -> Option<Use> {
        let all = pipeline::parts(line).iter().flat_map(uses).collect_vec();
        all.into_iter().find(|(word, _)| word == "a.py").map(|(_, used)| used)
    }

    #[test]
    fn a_line_says_how_it_uses_a_file() {
        let texts = |texts: &[&str]| {
            Use::Written(Target::Texts(texts.iter().map(|it| it.to_string()).collect()))
        };
        for (line, expected) in [
            ("cat a.py", Some(Use::ShownWhole)),
            ("cat a.py | head", Some(Use::Shown)),
            ("sed -n 1,5p a.py", Some(Use::Shown)),
            ("grep -in x a.py", Some(Use::Searched)),
            ("sed -i '4,6d' a.py", Some(Use::Written(Target::Lines(4..=6)))),
            ("sed -i '' 's|^sign = -1.*$|x|' a.py", Some(texts(&["sign = -1"]))),
            ("cat > a.py <<E\nx\nE", Some(texts(&[]))),
            ("cat > b.py <<E\nopen('a.py', 'w')\nE", None),
            ("python3 a.py", None),
            ("git commit -m 'Rewrite a.py'", None),
        ] {
            assert_eq!(use_of(line), expected, "{line}");
        }
        let script =
            "python3 - <<E\np = 'a.py'\nopen(p, 'w').write(s.replace('return one', 'x'))\nE";
        let Some(Use::Written(Target::Texts(texts))) = use_of(script) else { panic!() };
        assert!(texts.contains(&"return one".into()));
    }
}
