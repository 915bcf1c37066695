//! Maven with Surefire or Failsafe. Its compiler errors are read by `javac`.

use super::scan::{labelled, starts_with_any, until};
use super::{Reading, Test, java};

const LEVELS: &[&str] = &["[INFO]", "[WARNING]", "[ERROR]"];

pub fn read(lines: &[&str]) -> Option<Reading> {
    let mut reading = Reading::default();
    let mut class = "";
    for (at, line) in lines.iter().enumerate() {
        let Some(text) = LEVELS.iter().find_map(|level| line.strip_prefix(level)) else { continue };
        let text = text.trim_start();
        if matches!(text, "BUILD SUCCESS" | "BUILD FAILURE") {
            reading.add_verdict(text == "BUILD SUCCESS");
        } else if text == "Tests are skipped." {
            reading.add_counts(0, 0);
        } else if text.starts_with("Tests run: ") {
            // Each class has such a line, and the module's total names none.
            if let Some((_, name)) = text.rsplit_once("- in ") {
                class = name;
                reading.groups.push(name.to_owned());
            } else if !text.contains("Time elapsed") {
                let skipped = labelled(text, "Skipped: ");
                reading.add_counts(labelled(text, "run: ").saturating_sub(skipped), skipped);
                reading.add_verdict(labelled(text, "Failures: ") + labelled(text, "Errors: ") == 0);
            }
        } else if (text.ends_with("<<< FAILURE!") || text.ends_with("<<< ERROR!"))
            && let Some((title, _)) = text.split_once(" Time elapsed")
            && let [heading, below @ ..] = until(&lines[at + 1..], |it| starts_with_any(it, LEVELS))
        {
            let test = test(class, title.trim_end_matches([' ', '-']));
            reading.problems.push(java::exception(heading, below).in_test(test));
        }
    }
    (reading.succeeded.is_some() || !reading.groups.is_empty()).then_some(reading)
}

/// Surefire 3 puts the class before the method; Surefire 2 puts it after, or leaves it out.
fn test(class: &str, title: &str) -> Test {
    let method = title.find(['(', '{', '[']).unwrap_or(title.len());
    match title[..method].rfind('.') {
        Some(dot) => java::test(&title[..dot], &title[dot + 1..]),
        None => java::test(class, title.strip_suffix(&format!("({class})")).unwrap_or(title)),
    }
}
