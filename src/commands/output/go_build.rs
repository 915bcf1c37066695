//! The Go compiler and `go vet`.

use super::scan::place;
use super::{Class, Problem, Reading};

pub fn read(lines: &[&str]) -> Option<Reading> {
    let mut problems = Vec::new();
    // The compiler heads its errors with `# package`; vet has `# [package]`, or nothing.
    let mut class = Class::Lint;
    for line in lines {
        if let Some(package) = line.strip_prefix("# ") {
            class = if package.starts_with('[') { Class::Lint } else { Class::Compile };
        }
        let untyped = line.strip_prefix("vet: ");
        let line = untyped.unwrap_or(line);
        // The column tells a diagnostic from a line of a log.
        if let Some((frame, rest)) = place(line)
            && frame.path.ends_with(".go")
            && !frame.path.contains(' ')
            && line[..line.len() - rest.len()]
                .rsplit(':')
                .nth(1)
                .is_some_and(|it| !it.ends_with(".go"))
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
