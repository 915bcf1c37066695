//! javac, alone, under Gradle, or as Maven rewrites it.

use super::scan::{GAP, number, place};
use super::{Class, Frame, Problem, Reading, gradle};

pub fn read(lines: &[&str]) -> Option<Reading> {
    let mut problems = Vec::new();
    // Gradle may go on after a task's errors, as after those of javadoc.
    let failed_tasks: Vec<&str> = lines
        .iter()
        .filter(|it| it.ends_with(" FAILED"))
        .filter_map(|it| gradle::task(it))
        .collect();
    let has_ended = lines.iter().any(|line| gradle::verdict(line).is_some());
    let mut is_tolerated = false;
    for (at, line) in lines.iter().enumerate() {
        if let Some(task) = gradle::task(line) {
            is_tolerated = (has_ended || task.ends_with("avadoc")) && !failed_tasks.contains(&task);
        } else if *line == GAP || gradle::verdict(line).is_some() {
            is_tolerated = false;
        }
        let Some((frame, text)) = heading(line).filter(|_| !is_tolerated) else { continue };
        // "cannot find symbol" names the symbol below the quoted source and its caret.
        let below = lines[at + 1..].iter().take(3).take_while(|line| heading(line).is_none());
        let mut below = below.map(|line| line.trim_start_matches("[ERROR]").trim_start());
        let message = match below.find_map(|line| line.strip_prefix("symbol:")) {
            Some(symbol) => format!("{text}: {symbol}"),
            None => text.to_owned(),
        };
        problems.push(Problem::new(Class::Compile, message, vec![frame]));
    }
    Reading::from_problems(problems)
}

fn heading(line: &str) -> Option<(Frame, &str)> {
    let (frame, text) = match line.strip_prefix("[ERROR] ") {
        Some(rest) => {
            let (path, rest) = rest.split_once(":[")?;
            let text = rest.split_once("] ")?.1.trim_start_matches("error: ");
            (Frame::new(path, number(rest)?.0), text)
        }
        None => place(line).and_then(|(at, rest)| Some((at, rest.strip_prefix(": error: ")?)))?,
    };
    frame.path.ends_with(".java").then_some((frame, text))
}
