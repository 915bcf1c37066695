//! `dotnet build`, and the other compilers that MSBuild runs.

use super::scan::{indent, number, starts_with_any};
use super::{Class, Frame, Problem, Reading};

pub fn read(lines: &[&str]) -> Option<Reading> {
    // On a terminal, errors are indented below their project.
    let on_terminal = lines.iter().any(|line| line.starts_with("Build failed with "));
    let placed = lines.iter().filter(|line| indent(line) == if on_terminal { 4 } else { 0 });
    let problems = placed.filter_map(|line| diagnostic(line.trim_start())).collect();
    let has_built = |line: &&str| {
        *line == "Build succeeded."
            || starts_with_any(line, &["Build succeeded in ", "Build succeeded with "])
    };
    let built = Reading { succeeded: Some(true), ..Reading::default() };
    Reading::from_problems(problems).or(lines.iter().any(has_built).then_some(built))
}

/// From `Cart.cs(3,54): error CS0103: text [Shop.csproj]` or `CSC : error CS5001: text`.
fn diagnostic(line: &str) -> Option<Problem> {
    let (origin, message) =
        line.split_once(": error ").or_else(|| line.split_once(": fatal error "))?;
    let (code, _) = message.split_once(": ")?;
    let digits = code.trim_start_matches(|c: char| c.is_ascii_uppercase());
    // `tsc` has the same format, and a reader of its own.
    if digits.len() == code.len() || code.starts_with("TS") || !number(digits)?.1.is_empty() {
        return None;
    }
    // A build on several nodes puts the number of one first.
    let origin = number(origin).and_then(|(_, rest)| rest.strip_prefix('>')).unwrap_or(origin);
    let position = origin.strip_suffix(')').and_then(|origin| origin.rsplit_once('('));
    let frame = match position {
        Some((path, position)) => Some(Frame::new(path, number(position)?.0)),
        None => Some(Frame::new(origin.strip_suffix(' ')?, 1)).filter(|it| it.path.contains('.')),
    };
    if origin.rfind(':').is_some_and(|at| at > 1) || origin.contains('"') {
        return None;
    }
    let project = message.rsplit_once(" [").filter(|(_, project)| project.contains("proj"));
    let message = project.map_or(message, |(message, _)| message);
    Some(Problem::new(Class::Compile, message, Vec::from_iter(frame)))
}
