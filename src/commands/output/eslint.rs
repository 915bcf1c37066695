//! ESLint's default format, "stylish".

use super::scan::{count, number};
use super::{Class, Frame, Problem, Reading};

pub fn read(lines: &[&str]) -> Option<Reading> {
    let strict = lines.iter().any(|line| line.starts_with("ESLint found too many warnings"));
    let mut reading = Reading::default();
    let mut file = "";
    for line in lines {
        if line.starts_with("✖ ") && count(line, &["problem", "problems"]) > 0 {
            reading.add_verdict(!strict && count(line, &["error", "errors"]) == 0);
        } else if !line.starts_with(' ') {
            file = line;
        } else if let Some((number, severity, text)) = finding(line)
            && (severity == "error" || (strict && severity == "warning"))
        {
            let (class, message) = match text.rsplit_once("  ") {
                Some((text, rule)) => (Class::Lint, format!("{rule}: {text}")),
                // Only a file that cannot be parsed has no rule.
                None => (Class::Compile, text.to_owned()),
            };
            reading.problems.push(Problem::new(class, message, vec![Frame::new(file, number)]));
        }
    }
    reading.succeeded.is_some().then_some(reading)
}

fn finding(line: &str) -> Option<(u32, &str, &str)> {
    let (row, rest) = number(line.trim_start())?;
    let (severity, text) = number(rest.strip_prefix(':')?)?.1.trim_start().split_once("  ")?;
    Some((row, severity, text.trim_start()))
}
