//! Reports in JUnit XML, whichever runner wrote them.

use roxmltree::{Document, Node};

use super::scan::{Block, GAP};
use super::{Class, Problem, Reading, Test, java, javascript, pytest};

/// The parser recurses, and no real report nests its suites this deep.
const DEPTH: usize = 64;

pub fn read(lines: &[&str]) -> Option<Reading> {
    let start =
        lines.iter().position(|it| it.starts_with("<?xml") || it.starts_with("<testsuite"))?;
    let text = lines[start..].join("\n");
    let mut reading = Reading { lists_passes: true, ..Reading::default() };
    // Java's runners write a file for each class, and `cat` joins them.
    for report in text.split("<?xml") {
        let xml = root(report).filter(|xml| !xml.contains(GAP));
        let Some(document) = xml.and_then(|xml| Document::parse(xml).ok()) else {
            reading.has_unread |= report.contains("<testcase");
            continue;
        };
        reading.add_counts(0, 0);
        let known = reading.problems.len();
        for case in document.descendants().filter(|node| node.has_tag_name("testcase")) {
            read_case(case, &mut reading);
        }
        let named = reading.problems.len() - known;
        reading.add_tally(counted(&document).max(named), named);
    }
    // A report without its start or its end may hold failures.
    reading.has_unread |= lines[..start].iter().any(|line| line.contains("</testsuite"));
    reading.stopped_early = reading.has_unread;
    reading.ran.is_some().then_some(reading)
}

/// The failures and errors that the outermost suites say they hold.
fn counted(document: &Document) -> usize {
    let is_suite = |node: &Node| node.has_tag_name("testsuite");
    let suites = document.descendants().filter(is_suite);
    let outermost = suites.filter(|suite| !suite.parent().is_some_and(|outer| is_suite(&outer)));
    let counts = outermost.flat_map(|suite| ["failures", "errors"].map(|key| suite.attribute(key)));
    counts.filter_map(|count| count?.parse::<u32>().ok()).map(|count| count as usize).sum()
}

fn root(report: &str) -> Option<&str> {
    let xml = &report[report.find("<testsuite")?..];
    let close = xml.rfind("</testsuite")?;
    let xml = &xml[..=close + xml[close..].find('>')?];
    let mut depth = 0_usize;
    let markup = xml.split("<![CDATA[").map(|part| part.split_once("]]>").map_or(part, |it| it.1));
    for tag in markup.flat_map(|part| part.split('<').skip(1)) {
        if tag.starts_with('/') {
            depth = depth.saturating_sub(1);
        } else if !tag.starts_with(['!', '?']) && !tag.trim_end().ends_with("/>") {
            depth += 1;
        }
        if depth > DEPTH {
            return None;
        }
    }
    Some(xml)
}

fn read_case(case: Node, reading: &mut Reading) {
    let child = |names: &[&str]| case.children().find(|it| names.contains(&it.tag_name().name()));
    let test = test(case);
    if child(&["skipped"]).is_some() {
        reading.add_counts(0, 1);
        reading.skipped.push(test);
        return;
    }
    let fault = child(&["failure", "error"]);
    reading.add_counts(1, 0);
    reading.add_verdict(fault.is_none());
    match fault {
        Some(fault) if fault.attribute("message") == Some("collection failure") => {
            reading.problems.push(Problem { class: Class::Compile, ..failure(fault) });
        }
        Some(fault) => reading.problems.push(failure(fault).in_test(test)),
        None => reading.passed.push(test),
    }
}

fn test(case: Node) -> Test {
    let (class, name) =
        (case.attribute("classname").unwrap_or(""), case.attribute("name").unwrap_or(""));
    let file = case.attribute("file");
    if class == "test" {
        // node gives every case this class, and nests suites instead.
        let suites = case.ancestors().filter(|node| node.has_tag_name("testsuite"));
        let suites: Vec<&str> = suites.filter_map(|suite| suite.attribute("name")).collect();
        Test::new(file, suites.into_iter().rev().chain([name]), "")
    } else if class.contains('/') {
        Test::new(file, [class].into_iter().chain(name.split(" > ")), "")
    } else {
        Test { file: file.map(str::to_owned), ..java::test(class, name) }
    }
}

/// The body is in the style of the language that was tested.
fn failure(fault: Node) -> Problem {
    let body: Vec<&str> = fault.text().unwrap_or("").trim().lines().collect();
    let mut problem = match body.as_slice() {
        [heading, below @ ..] if below.iter().any(|it| it.starts_with("\tat ")) => {
            java::exception(heading, Block { lines: below, is_cut: false })
        }
        _ => pytest::report(&body),
    };
    if problem.message.is_empty() {
        // node wraps the error that the test threw.
        let cause = body.iter().position(|line| line.starts_with("  cause: ")).unwrap_or(0);
        problem = javascript::error(&body[cause..]);
        problem.message = problem.message.trim_start_matches("cause: ").to_owned();
    }
    if problem.frames.is_empty()
        && let Some(message) = fault.attribute("message")
    {
        problem.message = message.to_owned();
    }
    problem
}
