//! The text of each kind of evidence, which a claim is compared with.

use itertools::Itertools;

use super::overlap::{Passage, SHORT_LINES};
use crate::base::git::Git;
use crate::base::words;
use crate::commands::shell;
use crate::map::{Role, Source, Symbol};
use crate::runner::jobs::Job;
use crate::store::{Kind, Record};
use crate::workspace::Context;

/// How many lines on each side of a cited line count, where no short symbol holds it.
const LINES_AROUND: usize = 5;
/// How many of the latest failures are searched for those of a cited command.
const MOST_FAILURES: usize = 50;
const MOST_DIFF_LINES: usize = 5000;

pub fn of_file(source: &Source) -> Passage {
    let is_short = source.text.lines().count() <= SHORT_LINES;
    let symbols = source.outline.symbols.iter().filter(|it| is_short || has_rare_name(it));
    Passage { is_broad: true, ..in_file(source, source.text.to_string(), symbols) }
}

pub fn of_symbol(source: &Source, symbol: &Symbol) -> Passage {
    let text = format!("{}\n{}", symbol.qualified, &source.text[symbol.range.clone()]);
    let inside = source.outline.symbols.iter().filter(|it| symbol.range.contains(&it.range.start));
    in_file(source, text, inside.filter(|it| has_rare_name(it)).chain([symbol]))
}

/// Among many symbols, one that is called `open` or `index` may be named by chance.
fn has_rare_name(symbol: &Symbol) -> bool {
    words::part_count(symbol.name()) > 1
}

/// The lines from `first` to `last`, which count from one, with the code around them.
pub fn of_lines(source: &Source, first: u32, last: u32) -> Passage {
    let around = source.outline.at_line(first);
    let is_enough = |symbol: &&Symbol| {
        symbol.last_line >= last && ((symbol.last_line - symbol.first_line) as usize) < SHORT_LINES
    };
    if let Some(symbol) = around.filter(is_enough) {
        return of_symbol(source, symbol);
    }
    let lines = source.text.lines().take(last.max(first) as usize + LINES_AROUND);
    let lines = lines.skip((first as usize - 1).saturating_sub(LINES_AROUND));
    let name = around.map(|symbol| symbol.qualified.as_str());
    in_file(source, name.into_iter().chain(lines).join("\n"), around.into_iter())
}

fn in_file<'a>(
    source: &Source,
    text: String,
    symbols: impl Iterator<Item = &'a Symbol>,
) -> Passage {
    // The symbols of a document are its headings, which are ordinary words.
    let is_document = Role::from_path(&source.path) == Role::Doc;
    let names = symbols.filter(|_| !is_document).map(|symbol| symbol.name().to_owned()).collect();
    Passage { text, path: Some(source.path.clone()), is_broad: is_document, names }
}

pub fn of_record(record: &Record) -> Passage {
    let latest = &record.latest;
    let fix = record.fix.iter().flat_map(|fix| [&fix.summary, &fix.excerpt]);
    let test = latest.failure.iter().map(|details| &details.name);
    let symbols = latest.anchors.iter().filter_map(|anchor| anchor.symbol.as_ref());
    let texts = [&latest.summary, &latest.detail, &latest.goal].into_iter().chain(&latest.errors);
    let text = texts.chain(fix).chain(test).chain(symbols).join("\n");
    Passage { text, ..Passage::default() }
}

pub fn of_job(job: &Job) -> Passage {
    let texts = [&job.spec.task, &job.result].into_iter().chain(&job.error).chain(&job.files);
    Passage { text: texts.format("\n").to_string(), ..Passage::default() }
}

/// The command and how it ended, then the failures that it has shown and the files that it names.
pub fn of_run(context: &Context, command: &str, passed: bool) -> Vec<Passage> {
    let outcome = if passed { "pass" } else { "fail failure" };
    let own = Passage { text: format!("{command}\ntest suite {outcome}"), ..Passage::default() };
    let failures = context
        .read(|store| store.records(store.newest(Some(Kind::Failure), None, MOST_FAILURES)?))
        .unwrap_or_default();
    let is_of_run = |record: &&Record| {
        record.latest.commands.iter().chain(&record.latest.tests).any(|known| known == command)
    };
    let arguments = shell::steps(command).into_iter().flat_map(|step| step.arguments);
    let paths = arguments.filter_map(|word| context.locate(word.split("::").next()?).ok());
    let files = paths.filter_map(|path| context.code.saved_source(&path)).map(|it| of_file(&it));
    [own].into_iter().chain(failures.iter().filter(is_of_run).map(of_record)).chain(files).collect()
}

/// A commit's message, and the lines that it changed. `id` must be a full object id.
pub fn of_commit(git: &Git, id: &str) -> Vec<Passage> {
    let show = |options: &[&str]| {
        let arguments = [&["show", "--no-notes", "--no-show-signature"], options, &[id, "--"]];
        git.text(&arguments.concat()).unwrap_or_default()
    };
    let diff = show(&["--format=", "--unified=0", "--no-color", "--no-ext-diff", "--no-textconv"]);
    let is_content = |line: &&str| {
        line.starts_with(['+', '-', '@']) && !line.starts_with("+++") && !line.starts_with("---")
    };
    let changed = diff.lines().filter(is_content).take(MOST_DIFF_LINES).join("\n");
    let texts = [show(&["--no-patch", "--format=%B"]), changed];
    texts.map(|text| Passage { text, ..Passage::default() }).into()
}
