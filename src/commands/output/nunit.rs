//! Reports in the XML of NUnit 2 and 3.

use roxmltree::Node;

use super::{Reading, csharp, xml};

pub fn read(lines: &[&str]) -> Option<Reading> {
    xml::read(lines, &["test-run", "test-results"], "test-case", read_report)
}

fn read_report(root: Node, reading: &mut Reading) {
    let known = reading.problems.len();
    for case in xml::all(root, "test-case") {
        let name = case.attribute("name").unwrap_or("");
        let full = case.attribute("fullname").unwrap_or(name);
        // NUnit 2 has the full name alone.
        let class = full.strip_suffix(name).unwrap_or("").trim_end_matches('.');
        let test = csharp::test_in(case.attribute("classname").unwrap_or(class), name);
        match (case.attribute("result"), case.attribute("success")) {
            (Some("Passed" | "Success" | "Warning"), _) | (None, Some("True")) => {
                reading.add_pass(test)
            }
            (Some("Failed" | "Failure" | "Error"), _) | (None, Some("False")) => {
                let reason = xml::child(case, &["failure", "reason"]);
                reading.add_failure(csharp::failure_in(reason).in_test(test));
            }
            _ => reading.add_skip(test),
        }
    }
    let named = reading.problems.len() - known;
    let has_failed = root.attribute("result").is_some_and(|result| result.starts_with("Failed"));
    reading.add_tally(named.max(has_failed.into()), named);
    if has_failed {
        reading.add_verdict(false);
    }
}
