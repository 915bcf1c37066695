//! gcc and clang, which share a format, and the linker behind them.

use super::scan::{has_extension, place};
use super::{Class, Problem, Reading};

const SOURCES: &[&str] = &["c", "h", "cc", "cpp", "cxx", "hh", "hpp", "hxx", "m", "mm", "cu"];
/// The files that build tools compile to learn what the system has. They are meant to fail at times.
const PROBES: &[&str] = &["conftest.c", "_configtest.", "CMakeTmp/", "CMakeScratch/"];

pub fn read(lines: &[&str]) -> Option<Reading> {
    let own = lines.iter().filter(|line| !PROBES.iter().any(|probe| line.contains(probe)));
    Reading::from_problems(own.filter_map(|line| diagnostic(line)).collect())
}

fn diagnostic(line: &str) -> Option<Problem> {
    // Newer linkers put their own name first.
    let line = line.strip_prefix("/usr/bin/ld: ").unwrap_or(line);
    let line = line.split_once("ld.exe: ").map_or(line, |(_, rest)| rest);
    let placed = place(line).filter(|(frame, _)| has_extension(&frame.path, SOURCES));
    // Without debug information, the linker gives an offset in place of a line.
    let unlinked = line.find(": undefined reference to `");
    if let Some(at) = unlinked.filter(|_| placed.is_some() || line.contains(":(.")) {
        let frames = placed.into_iter().map(|(frame, _)| frame).collect();
        return Some(Problem::new(Class::Compile, &line[at + 2..], frames));
    }
    let (frame, rest) = placed?;
    let text = rest.strip_prefix(": error: ").or_else(|| rest.strip_prefix(": fatal error: "))?;
    let class = if text.contains("[-Werror") { Class::Lint } else { Class::Compile };
    // gcc's quotes depend on the locale.
    Some(Problem::new(class, text.replace(['‘', '’'], "'"), vec![frame]))
}
