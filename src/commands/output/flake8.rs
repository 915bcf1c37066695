//! flake8, which prints no tally.

use super::scan::{number, place_with_column};
use super::{Class, Problem, Reading, ruff};

pub fn read(lines: &[&str]) -> Option<Reading> {
    // Ruff's concise format is the same, but for its tally.
    if lines.iter().any(|line| ruff::is_summary(line)) {
        return None;
    }
    Reading::from_problems(lines.iter().filter_map(|line| finding(line)).collect())
}

fn finding(line: &str) -> Option<Problem> {
    let (frame, rest) = place_with_column(line).filter(|it| it.0.path.ends_with(".py"))?;
    let (code, text) = rest.strip_prefix(": ")?.split_once(' ')?;
    let digits = code.trim_start_matches(|c: char| c.is_ascii_uppercase());
    number(digits).filter(|(_, rest)| rest.is_empty() && digits.len() < code.len())?;
    let class = if code == "E999" { Class::Compile } else { Class::Lint };
    Some(Problem::new(class, format!("{code}: {}", text.trim_start_matches("[*] ")), vec![frame]))
}
