//! ESLint's default format, "stylish".

use super::scan::{GAP, count, number};
use super::{Class, Frame, Problem, Reading};

pub fn read(lines: &[&str]) -> Option<Reading> {
    let strict = lines.iter().any(|line| line.starts_with("ESLint found too many warnings"));
    let mut reading = Reading::default();
    let mut file = "";
    let mut named = 0;
    for line in lines {
        if line.starts_with("✖ ") && count(line, &["problem", "problems"]) > 0 {
            reading.add_verdict(!strict && count(line, &["error", "errors"]) == 0);
            let failing = if strict { ["problem", "problems"] } else { ["error", "errors"] };
            reading.add_tally(count(line, &failing), std::mem::take(&mut named));
        } else if *line == GAP {
            file = "";
        } else if !line.starts_with(' ') {
            file = line;
        } else if let Some((number, severity, text)) = finding(line)
            // A cut may have taken the name of its file.
            && !file.is_empty()
            && (severity == "error" || (strict && severity == "warning"))
        {
            let (class, message) = match text.rsplit_once("  ") {
                Some((text, rule)) => (Class::Lint, format!("{rule}: {text}")),
                // Only a file that cannot be parsed has no rule.
                None => (Class::Compile, text.to_owned()),
            };
            reading.problems.push(Problem::new(class, message, vec![Frame::new(file, number)]));
            named += 1;
        }
    }
    reading.has_unread |= named > 0;
    reading.succeeded.is_some().then_some(reading)
}

fn finding(line: &str) -> Option<(u32, &str, &str)> {
    let (row, rest) = number(line.trim_start())?;
    let (severity, text) = number(rest.strip_prefix(':')?)?.1.trim_start().split_once("  ")?;
    Some((row, severity, text.trim_start()))
}
