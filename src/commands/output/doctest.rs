//! Python's doctests: `python -m doctest`, and the report of one that pytest and unittest share.

use super::scan::{block, count, number, starts_with_any};
use super::{Class, Frame, Problem, Reading, Test, python};

pub fn read(lines: &[&str]) -> Option<Reading> {
    let mut reading = Reading::default();
    let mut examples = 0;
    for (at, line) in lines.iter().enumerate() {
        let below = &lines[at + 1..];
        if line.starts_with("***Test Failed*** ") {
            reading.add_verdict(false);
            reading.add_tally(count(line, &["failure", "failures"]), std::mem::take(&mut examples));
        } else if *line == "Test passed." {
            reading.add_verdict(true);
            reading.add_tally(0, 0);
        } else if at > 0
            && lines[at - 1].starts_with("**********")
            && below.first() == Some(&"Failed example:")
            && let Some((frame, name)) = position(line)
        {
            examples += 1;
            let test = test(None, name);
            if reading.problems.last().is_none_or(|last| last.test.as_ref() != Some(&test)) {
                let body = block(below, |line| line.starts_with("**********"));
                let problem =
                    Problem::new(Class::Test, message(body.lines).unwrap_or_default(), vec![frame]);
                reading.problems.push(Problem { is_cut: body.is_cut, ..problem }.in_test(test));
            }
        }
    }
    reading.has_unread |= examples > 0;
    (reading.succeeded.is_some() || !reading.problems.is_empty()).then_some(reading)
}

/// From `File "shop/cart.py", line 6, in shop.cart.refund`.
fn position(line: &str) -> Option<(Frame, &str)> {
    let (path, rest) = line.strip_prefix("File \"")?.split_once("\", line ")?;
    let (line, rest) = number(rest)?;
    Some((Frame::new(path, line), rest.strip_prefix(", in ")?))
}

/// A docstring's test has the dotted name of what it documents, and a text file's that of the file.
pub fn test(file: Option<&str>, name: &str) -> Test {
    match name.rsplit_once('.') {
        Some((_, "md" | "rst" | "txt")) => Test::new(file, [name], "(doc)"),
        _ => Test::new(file, name.split('.'), "(doc)"),
    }
}

/// What the first failed example gave in place of what it expected, or raised.
pub fn message(lines: &[&str]) -> Option<String> {
    let starts = [
        "Expected:",
        "Expected nothing",
        "Differences (",
        "UNEXPECTED EXCEPTION: ",
        "Exception raised:",
    ];
    let at = lines.iter().position(|line| starts_with_any(line, &starts))?;
    let is_part =
        |line: &str| line.starts_with("    ") || starts_with_any(line, &["Got:", "Got nothing"]);
    let below = block(&lines[at + 1..], |line| !is_part(line)).lines;
    Some(match lines[at] {
        "Exception raised:" => {
            let traceback: Vec<&str> = below.iter().map(|line| &line[4..]).collect();
            python::traceback(&traceback)?.message
        }
        first => match first.strip_prefix("UNEXPECTED EXCEPTION: ") {
            Some(exception) => exception.to_owned(),
            None => format!("{first} {}", below.join(" ")),
        },
    })
}
