//! What a CI service adds to a log: the command of each step, its status, and the commit.

use std::borrow::Cow;

use itertools::Itertools;

use super::clean;
use super::scan::{GAP, number, starts_with_any, until};

/// How each service says that a step has failed. The status follows.
const FAILURES: &[&str] = &[
    "Process completed with exit code ",
    "ERROR: Job failed: exit code ",
    "ERROR: Job failed: command terminated with exit code ",
    "ERROR: script returned exit code ",
    "Exited with code exit status ",
    "Bash exited with code '",
    "🚨 Error: The command exited with status ",
];
/// With these a service starts to tidy up after the last step.
const ENDINGS: &[&str] = &[
    "Post job cleanup.",
    "Cleaning up orphan processes",
    "Running after_script",
    "Uploading artifacts for failed job",
    "Cleaning up project directory",
    "Finished: FAILURE",
    "Done. Your build exited with ",
];
const GITHUB_STEP: &str = "##[group]Run ";
const OWN_LINES: &[&str] =
    &["##[", "[command]", "::", "travis_", "section_", "[Pipeline] ", "shell: ", "$ "];

/// What the service's own lines in a log say.
#[derive(Debug, Default, PartialEq)]
pub struct Job {
    /// The commands of its steps, in order, up to the one that failed.
    pub commands: Vec<String>,
    /// The status of the last of them, if it failed.
    pub exit_code: Option<i32>,
    /// What it checked out, the likeliest first. A pull request's job tests a merge that no clone
    /// has, and names the commit that was merged too.
    pub commits: Vec<String>,
}

impl Job {
    pub fn read(log: &str) -> Self {
        let text = clean::clean(log);
        let lines: Vec<&str> = text.lines().collect();
        let steps = before_failure(&lines);
        let mut job =
            Self { exit_code: lines.iter().find_map(|line| status(line)), ..Self::default() };
        // A tool may print lines like those of another service, as a diff does like Jenkins's.
        let has = |start: &str| lines.iter().any(|line| line.starts_with(start));
        let markers = [(GITHUB_STEP, GITHUB_STEP), ("[Pipeline] ", "+ ")];
        let marker = markers.iter().find(|(sign, _)| has(sign)).map_or("$ ", |it| it.1);
        for (at, line) in steps.iter().enumerate() {
            let first = line.strip_prefix(marker).filter(|it| !it.is_empty());
            job.commands.extend(first.map(|first| command(first, &steps[at + 1..])));
            job.commits.extend(commit(line, steps.get(at + 1).unwrap_or(&"")).map(str::to_owned));
        }
        job
    }
}

/// The log of each job, if this is the output of `gh run view --log`, which names it on each line.
pub fn jobs(log: &str) -> Vec<&str> {
    fn job(line: &str) -> Option<&str> {
        let [job, _, text] = line.splitn(3, '\t').collect_array()?;
        clean::after_time(text.trim_start_matches('\u{feff}')).map(|_| job)
    }
    let (mut logs, mut start, mut at, mut current) = (Vec::new(), 0, 0, None);
    for line in log.split_inclusive('\n') {
        if let Some(job) = job(line)
            && current.replace(job).is_some_and(|before| before != job)
        {
            logs.push(&log[start..at]);
            start = at;
        }
        at += line.len();
    }
    logs.push(&log[start..]);
    logs
}

/// The lines of the first step that failed, as far as the service shows where it began.
pub fn failed_step<'a, 'b>(lines: &'a [&'b str]) -> &'a [&'b str] {
    let lines = before_failure(lines);
    &lines[lines.iter().rposition(|line| line.starts_with(GITHUB_STEP)).unwrap_or(0)..]
}

/// The lines up to the end of the first step that failed.
pub fn before_failure<'a, 'b>(lines: &'a [&'b str]) -> &'a [&'b str] {
    let failure = lines.iter().position(|line| status(line).is_some());
    // One log may hold several jobs.
    let ending = || {
        let last_step = lines.iter().rposition(|line| line.starts_with(GITHUB_STEP)).unwrap_or(0);
        Some(last_step + lines[last_step..].iter().position(|it| starts_with_any(it, ENDINGS))?)
    };
    &lines[..failure.or_else(ending).unwrap_or(lines.len())]
}

/// The lines with those of each step that is known to have passed made empty.
pub fn without_passed_steps<'a, 'b>(lines: &'a [&'b str]) -> Cow<'a, [&'b str]> {
    let mut kept = Cow::Borrowed(lines);
    // The first line of the step, and whether the service says nothing when a step passes.
    let mut step = None;
    for (at, line) in lines.iter().enumerate() {
        let is_github = line.starts_with(GITHUB_STEP);
        let ends_quietly = is_github || *line == ENDINGS[0];
        let says_passed = line.starts_with("The command \"") && line.ends_with(" exited with 0.");
        if let Some((start, is_quiet)) = step
            && (says_passed || (is_quiet && ends_quietly))
        {
            // A linter's word that all is well still counts.
            let is_error = |line: &&mut &str| line.contains(':');
            kept.to_mut()[start..at].iter_mut().filter(is_error).for_each(|line| *line = "");
            step = None;
        }
        if is_github || (line.starts_with("$ ") && step.is_none_or(|(_, is_quiet)| !is_quiet)) {
            step = Some((at, is_github));
        } else if *line == GAP
            || status(line).is_some()
            || (line.starts_with("The process '") && line.contains("' failed"))
        {
            step = None;
        }
    }
    kept
}

pub fn is_own_line(line: &str) -> bool {
    starts_with_any(line, OWN_LINES) || line.starts_with("The command \"")
}

/// The status in a line that says that a step has failed.
fn status(line: &str) -> Option<i32> {
    let by_travis =
        || line.strip_prefix("The command \"")?.rsplit_once(" exited with ").map(|it| it.1);
    let rest = FAILURES.iter().find_map(|start| line.strip_prefix(start)).or_else(by_travis)?;
    number(rest)?.0.try_into().ok().filter(|status| *status != 0)
}

/// GitHub has the whole script of a step below its first line.
fn command(first: &str, below: &[&str]) -> String {
    if below.first() != Some(&first) {
        return first.to_owned();
    }
    until(below, |line| starts_with_any(line, &["shell: ", "##[", "$ ", "+ "])).join("\n")
}

fn commit<'a>(line: &'a str, next: &'a str) -> Option<&'a str> {
    let after = |start| line.strip_prefix(start)?.split(' ').next();
    let id = if line.starts_with("[command]") && line.contains(" log -1 --format=") {
        next.trim_matches('\'')
    } else if let Some(rest) = line.strip_prefix("HEAD is now at ") {
        // The subject of a pull request's merge is `Merge HEAD into BASE`.
        let merged = rest.split_once(' ')?.1.strip_prefix("Merge ")?;
        merged.split_once(" into ")?.0
    } else {
        ["Checking out Revision ", "Checking out ", "$ git checkout -qf "]
            .into_iter()
            .find_map(after)?
    };
    (id.len() >= 7 && id.chars().all(|c| c.is_ascii_hexdigit())).then_some(id)
}
