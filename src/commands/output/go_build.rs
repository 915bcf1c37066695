//! The Go compiler and `go vet`.

use super::scan::{place, place_with_column};
use super::{Class, Problem, Reading, go_test, golangci_lint};

pub fn read(lines: &[&str]) -> Option<Reading> {
    let mut problems = Vec::new();
    // The compiler heads its errors with `# package`; vet has `# [package]`, or nothing.
    let mut class = Class::Lint;
    let mut has_heading = false;
    let is_test_run =
        lines.iter().any(|line| go_test::trailer(line).is_some() || line.starts_with("=== RUN "));
    for line in lines {
        has_heading &= go_test::trailer(line).is_none();
        if let Some(package) = line.strip_prefix("# ") {
            has_heading = true;
            class = if package.starts_with('[') { Class::Lint } else { Class::Compile };
        }
        let untyped = line.strip_prefix("vet: ");
        let line = untyped.unwrap_or(line);
        // Without a heading, only the column tells a diagnostic from a line of a log, and nothing
        // tells it from what a test printed.
        let placed = if has_heading {
            place(line)
        } else {
            place_with_column(line).filter(|_| !is_test_run)
        };
        if let Some((frame, rest)) = placed
            && frame.path.ends_with(".go")
            && frame.is_one_path()
            && golangci_lint::finding(line).is_none()
            && let Some(text) = rest.strip_prefix(": ")
            && !text.starts_with(' ')
            && text != "too many errors"
        {
            let class = if untyped.is_some() { Class::Compile } else { class };
            problems.push(Problem::new(class, text, vec![frame]));
        }
    }
    Reading::from_problems(problems)
}
