//! What a tool's output says. Paths and names are as the tool printed them, but for backslashes.

use percent_encoding::percent_decode_str;

use crate::base::path::has_drive;
use crate::base::text;
use crate::commands::windows::paths;

/// Room for two compared values, and still a line that a person reads.
const MESSAGE_BYTES: usize = 400;
/// Kept at each end of a deep stack: the test lies near one, and the fault near the other.
const END_FRAMES: usize = 32;
/// The message of a problem for which the output gives none.
const NO_MESSAGE: &str = "failed";
/// These runners have a tally for each binary, package or module, and none for the whole run.
const TALLY_BY_PART: &[&str] = &["cargo test", "go test", "maven", "gradle", "dotnet test"];

/// The sum of what every reader found in one output.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Reading {
    /// The readers that recognised it, passing output included. Empty if none did.
    pub tools: Vec<&'static str>,
    /// One for each failing test or root diagnostic, in order of appearance.
    pub problems: Vec<Problem>,
    /// The failures of tests that passed when the runner tried them again.
    pub flaky: Vec<Problem>,
    /// The test that had started and has no result, with its tool. If the program died, it died there.
    pub unfinished: Option<(&'static str, Test)>,
    /// The name that a report gives to the analyser that wrote it.
    pub analyser: Option<String>,
    /// The tests that are named as passing.
    pub passed: Vec<Test>,
    /// The tests that are named as skipped, ignored, pending or expected to fail.
    pub skipped: Vec<Test>,
    /// The files, Go packages or Java classes that are named as having run.
    pub groups: Vec<String>,
    /// How many tests passed or failed, where a summary says.
    pub ran: Option<usize>,
    /// How many failures or diagnostics the summaries count, named or not.
    pub failed: usize,
    /// How many summaries there are that either count the failures or say that there were none.
    pub tallies: usize,
    /// Whether there are failures that `problems` lacks, or may be: a summary counts more than
    /// were read, or part of the run has no summary.
    pub has_unread: bool,
    /// Whether lines of the output are known to be missing.
    pub is_cut: bool,
    /// How many tests a summary says were skipped, ignored, deselected or filtered out, named or not.
    pub left_out: usize,
    /// Whether every test that passed is in `passed`, so that one which is not there did not pass.
    pub lists_passes: bool,
    /// Whether the run ended before its last test: at a first failure, a crash or a broken build.
    pub stopped_early: bool,
    /// Whether the tool could not do its work, as after Ctrl-C or with its pipe closed.
    pub interrupted: bool,
    /// Whether the output itself says that the run succeeded. `None` if it is unclear.
    pub succeeded: Option<bool>,
}

/// One failing test, diagnostic or crash.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Problem {
    pub tool: &'static str,
    pub class: Class,
    /// Set for `Class::Test` alone.
    pub test: Option<Test>,
    /// One line that says what is wrong, with its code or exception type and the values compared,
    /// and without its position: `AssertionError: 150 != -150`, `E0308: mismatched types`.
    pub message: String,
    /// Whether the message is missing, or may be only part of the real one. One that is known to
    /// be the start of the real one ends in an ellipsis.
    pub is_cut: bool,
    /// The outermost first, so the last is where it went wrong. A diagnostic has one.
    pub frames: Vec<Frame>,
}

/// What kind of thing a problem is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Class {
    Test,
    /// A compiler's or type checker's error, or a test file that could not be loaded.
    Compile,
    Lint,
    /// A program died outside any test.
    #[default]
    Crash,
}

/// A test, as the output names it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Test {
    /// The file that it is in, where the output says.
    pub file: Option<String>,
    /// What it lies in, the outermost first: the parts of a dotted or `::` path, `describe` titles,
    /// or a Go package's import path as one item.
    pub scope: Vec<String>,
    /// Its name as written in the source: a function's name, or the title of a JavaScript test.
    pub name: String,
    /// The parameters or subtest that tell its cases apart, such as `[-1.50]`; usually empty.
    pub case: String,
}

/// One line of a stack trace, or the position of a diagnostic.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Frame {
    /// For Java, the package's folders and the file: `com/shop/Cart.java`.
    pub path: String,
    /// One-based.
    pub line: u32,
    /// The bare name of the function, where the output gives one.
    pub function: Option<String>,
}

impl Reading {
    /// Whether the output has a tally, and names each failure that it counts. Only then can a test
    /// that is named nowhere have been shown to pass.
    pub fn names_every_failure(&self) -> bool {
        self.tallies > 0 && !self.has_unread
    }

    /// Takes back what only the whole output could have shown.
    pub(in crate::commands) fn mark_cut(&mut self) {
        self.is_cut = true;
        self.lists_passes = false;
        if self.tools.iter().any(|tool| TALLY_BY_PART.contains(tool)) {
            self.has_unread |= self.succeeded != Some(true);
        }
        // Their last line speaks for the whole build, while their counts are those of one module.
        if self.tools.iter().any(|tool| ["maven", "gradle"].contains(tool)) {
            self.ran = self.ran.filter(|ran| *ran == 0 || self.succeeded != Some(true));
        }
        self.drop_fragments();
    }

    /// A problem with neither a test nor a whole message cannot be told from any other.
    pub(super) fn drop_fragments(&mut self) {
        self.drop_problems(|problem| problem.is_cut && problem.test.is_none());
    }

    /// Leaves out problems, which then count as unread.
    pub(in crate::commands) fn drop_problems(&mut self, unwanted: impl Fn(&Problem) -> bool) {
        let before = self.problems.len();
        self.problems.retain(|problem| !unwanted(problem));
        self.has_unread |= self.problems.len() < before;
    }

    /// Compares the failures that one summary counts with those that were read for it.
    pub(super) fn add_tally(&mut self, counted: usize, read: usize) {
        self.failed += counted;
        self.tallies += 1;
        self.has_unread |= read < counted;
    }

    /// Adds a summary's numbers; one output may hold several runs.
    pub(super) fn add_counts(&mut self, ran: usize, left_out: usize) {
        self.ran = Some(self.ran.unwrap_or(0) + ran);
        self.left_out += left_out;
    }

    /// For a report that lists each test's result, as `add_failure` and `add_skip` are.
    pub(super) fn add_pass(&mut self, test: Test) {
        self.add_counts(1, 0);
        self.add_verdict(true);
        self.passed.push(test);
    }

    pub(super) fn add_failure(&mut self, problem: Problem) {
        self.add_counts(1, 0);
        self.add_verdict(false);
        self.problems.push(problem);
    }

    pub(super) fn add_skip(&mut self, test: Test) {
        self.add_counts(0, 1);
        self.skipped.push(test);
    }

    /// Takes the tests that passed on a later try out of the problems from `start` on.
    pub(super) fn move_to_flaky(&mut self, start: usize, has_passed: impl Fn(&Test) -> bool) {
        let is_flaky = |problem: &mut Problem| problem.test.as_ref().is_some_and(&has_passed);
        self.flaky.extend(self.problems.extract_if(start.., is_flaky));
    }

    /// One failed run fails the whole.
    pub(super) fn add_verdict(&mut self, succeeded: bool) {
        self.succeeded = Some(succeeded && self.succeeded != Some(false));
    }

    /// For a tool that is known by its diagnostics alone.
    pub(super) fn from_problems(problems: Vec<Problem>) -> Option<Self> {
        let stopped_early = problems.iter().any(|problem| problem.class != Class::Lint);
        (!problems.is_empty()).then(|| Self { problems, stopped_early, ..Self::default() })
    }
}

impl Problem {
    pub(super) fn new(class: Class, message: impl Into<String>, frames: Vec<Frame>) -> Self {
        Self { class, message: message.into(), frames, ..Self::default() }
    }

    /// Whether a message from a fuller output could be this problem's.
    pub fn may_be(&self, full_message: &str) -> bool {
        // pytest names the type of a failed `assert` in some places only.
        let untyped = |text| str::strip_prefix(text, "AssertionError: ").unwrap_or(text);
        let own = self.message.as_str();
        if !self.is_cut {
            return untyped(own) == untyped(full_message);
        }
        let Some(start) = own.strip_suffix("...").or_else(|| own.strip_suffix('…')) else {
            // It is missing, or a filter may have dropped any of its lines.
            return true;
        };
        // Addresses and paths differ from one run to the next.
        let start = start.split("0x").next().unwrap_or(start);
        let start = start.split('/').next().unwrap_or(start).trim_end();
        let full = untyped(full_message);
        let typed = full.starts_with("assert ").then(|| format!("AssertionError: {full}"));
        [full_message, full].into_iter().chain(typed.as_deref()).any(|it| it.starts_with(start))
    }

    /// For a message whose end was cut off.
    pub(super) fn shortened(mut self) -> Self {
        self.message.truncate(self.message.trim_end().len());
        if !self.message.is_empty() {
            self.message.push('…');
        }
        Self { is_cut: true, ..self }
    }

    /// For a message that may be another test's, or a line that the test only logged.
    pub(in crate::commands) fn forget_message(&mut self) {
        self.message = NO_MESSAGE.to_owned();
        self.is_cut = true;
    }

    pub(super) fn in_test(self, test: Test) -> Self {
        Self { class: Class::Test, test: Some(test), ..self }
    }

    /// With its message cut to one line, and the middle of a deep stack left out.
    pub(super) fn truncated(mut self) -> Self {
        self.message = text::line(&self.message, MESSAGE_BYTES);
        if self.message.is_empty() {
            self.forget_message();
        }
        if self.frames.len() > 2 * END_FRAMES {
            self.frames.drain(END_FRAMES..self.frames.len() - END_FRAMES);
        }
        self
    }
}

impl Test {
    /// The last part is the name, and those before it are the scope.
    pub(super) fn new<'a>(
        file: Option<&str>,
        parts: impl IntoIterator<Item = &'a str>,
        case: &str,
    ) -> Self {
        let mut scope: Vec<String> = parts.into_iter().map(str::to_owned).collect();
        let name = scope.pop().unwrap_or_default();
        Self { file: file.map(|it| it.replace('\\', "/")), scope, name, case: case.to_owned() }
    }
}

impl Frame {
    pub(super) fn new(path: &str, line: u32) -> Self {
        let path = match path.strip_prefix("file://") {
            Some(url) => percent_decode_str(paths::from_url_path(url)).decode_utf8_lossy(),
            None => path.into(),
        };
        let path = path.replace('\\', "/");
        Self { path: path.strip_prefix("./").unwrap_or(&path).to_owned(), line, function: None }
    }

    /// Whether its path is not some words that end in one. Folders of Windows often have spaces.
    pub(super) fn is_one_path(&self) -> bool {
        !self.path.contains(' ') || has_drive(&self.path)
    }

    /// Labels such as `<module>` and `<anonymous>` name no function.
    pub(super) fn inside(self, function: &str) -> Self {
        let named = !function.is_empty()
            && function.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '$');
        Self { function: named.then(|| function.to_owned()), ..self }
    }
}
