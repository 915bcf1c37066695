//! From a problem as a tool printed it to the code that it is about.

use std::sync::Arc;

use super::tested_code::{Site, TestedCode, clear_best, named};
use crate::base::{RepoPath, words};
use crate::commands::output::{Frame, Problem, Test};
use crate::map::Source;

/// A test name that more files than this share is not searched for.
const MOST_NAMESAKES: usize = 40;

/// The test and the code that a problem is about.
#[derive(Default)]
pub struct Located {
    pub test: Option<Site>,
    /// The one-based line at which the test failed, or `u32::MAX` if that is not known.
    pub line: u32,
    /// The frames that are in the repository and not in the test, the deepest last.
    pub trace: Vec<Site>,
    /// Whether the deepest lies in the product's own code.
    pub in_product: bool,
}

pub fn locate(tree: &TestedCode, folder: &RepoPath, problem: &Problem) -> Located {
    let by_file =
        problem.test.as_ref().and_then(|test| find_test(tree, folder, test, &problem.frames));
    let near = by_file.as_ref().map_or("", |test| test.path().folder());
    let find = |frame: &Frame| {
        // Where a tool prints a file's bare name, the test's own file comes first.
        let beside = by_file
            .as_ref()
            .filter(|test| test.path().name() == frame.path)
            .map(|test| test.source.clone());
        let source =
            beside.or_else(|| tree.find(&frame.path, folder, frame.function.as_deref(), near))?;
        Some((site_of(source, frame), frame.line))
    };
    let frames: Vec<(Site, u32)> = problem.frames.iter().filter_map(find).collect();
    let in_tests = || {
        frames
            .iter()
            .map(|(site, _)| site)
            .find(|site| site.is_test_code() && site.index.is_some())
            .cloned()
    };
    let test = match by_file {
        Some(test) if test.index.is_some() => Some(test),
        whole_file => problem.test.as_ref().and_then(|_| in_tests()).or(whole_file),
    };

    let is_in_test = |(site, _): &(Site, u32)| test.as_ref().is_some_and(|test| test.holds(site));
    let (own, beyond): (Vec<_>, Vec<_>) = frames.into_iter().partition(is_in_test);
    let trace = Vec::from_iter(beyond.into_iter().map(|(site, _)| site));
    let in_product = trace.last().is_some_and(|site| !site.is_test_code());
    Located { line: own.last().map_or(u32::MAX, |(_, line)| *line), test, trace, in_product }
}

/// A log may be older than the code, so the function's name counts for more than its line.
fn site_of(source: Arc<Source>, frame: &Frame) -> Site {
    let by_line = Site::at_line(source.clone(), frame.line);
    let namesakes = frame.function.as_deref().map(|name| named(&source, name)).unwrap_or_default();
    match &namesakes[..] {
        [only] if !only.holds(&by_line) => only.clone(),
        _ => by_line,
    }
}

fn find_test(tree: &TestedCode, folder: &RepoPath, test: &Test, frames: &[Frame]) -> Option<Site> {
    let scope = test.scope.join(" ");
    let in_frames =
        frames.iter().filter(|frame| frame.function.as_ref().is_none_or(|name| *name == test.name));
    let find = |printed: &str| tree.find(printed, folder, Some(&test.name), &scope);
    let file = test.file.as_deref().and_then(find);
    let mut candidates =
        file.iter().flat_map(|source| named(source, &test.name)).collect::<Vec<_>>();
    if candidates.is_empty() {
        candidates = in_frames
            .filter_map(|frame| find(&frame.path))
            .map(|s| named(&s, &test.name))
            .find(|all| !all.is_empty())
            .unwrap_or_default();
    }
    if candidates.is_empty() && file.is_none() {
        candidates = tree.definitions(&test.name, MOST_NAMESAKES);
    }
    let weigh = |site: Site| {
        let place =
            format!("{} {}", site.path(), site.symbol().map_or("", |symbol| symbol.owner()));
        let shared = words::names(&scope)
            .filter(|name| words::names(&place).any(|other| other == *name))
            .count();
        ((site.path().is_in(folder), shared, site.is_test_code()), site)
    };
    clear_best(candidates.into_iter().map(weigh).collect())
        .or(file.map(|source| Site { source, index: None }))
}
