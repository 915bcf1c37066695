//! Reports in TRX, the format of Visual Studio and `dotnet test --logger trx`.

use roxmltree::Node;
use rustc_hash::FxHashMap;

use super::{Reading, csharp, xml};

pub fn read(lines: &[&str]) -> Option<Reading> {
    xml::read(lines, &["TestRun"], "UnitTestResult", read_report)
}

fn read_report(root: Node, reading: &mut Reading) {
    let classes: FxHashMap<&str, &str> = xml::all(root, "TestMethod")
        .filter_map(|it| Some((it.parent()?.attribute("id")?, it.attribute("className")?)))
        .collect();
    let known = reading.problems.len();
    // A test with several rows of data has a result for each inside its own.
    let has_rows = |result: &Node| xml::child(*result, &["InnerResults"]).is_some();
    for result in xml::all(root, "UnitTestResult").filter(|result| !has_rows(result)) {
        let class = result.attribute("testId").and_then(|id| classes.get(id)).unwrap_or(&"");
        let test = csharp::test_in(class, result.attribute("testName").unwrap_or(""));
        match result.attribute("outcome") {
            Some("Passed") => reading.add_pass(test),
            Some("Failed" | "Error" | "Timeout") => {
                let problem = csharp::failure_in(xml::all(result, "ErrorInfo").next());
                reading.add_failure(problem.in_test(test));
            }
            _ => reading.add_skip(test),
        }
    }
    let named = reading.problems.len() - known;
    // A run whose test host crashed has failed, though none of its results says so.
    let outcome = xml::child(root, &["ResultSummary"]).and_then(|it| it.attribute("outcome"));
    let has_failed = matches!(outcome, Some("Failed" | "Error" | "Aborted"));
    reading.add_tally(named.max(has_failed.into()), named);
    if has_failed {
        reading.add_verdict(false);
    }
}
