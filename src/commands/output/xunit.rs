//! Reports in the XML of xUnit.net.

use roxmltree::Node;

use super::{Class, Problem, Reading, csharp, xml};

pub fn read(lines: &[&str]) -> Option<Reading> {
    xml::read(lines, &["assemblies", "assembly"], "test", read_report)
        // Maven's and .NET's own files have such roots too.
        .filter(|reading| reading.tallies > 0)
}

fn read_report(root: Node, reading: &mut Reading) {
    let known = reading.problems.len();
    let failure = |element| csharp::failure_in(xml::child(element, &["failure"]));
    for case in xml::all(root, "test") {
        let attribute = |name| case.attribute(name).unwrap_or("");
        let test = csharp::test_in(attribute("type"), attribute("name"));
        match attribute("result") {
            "Pass" => reading.add_pass(test),
            "Fail" => reading.add_failure(failure(case).in_test(test)),
            _ => reading.add_skip(test),
        }
    }
    // These are the failures of fixtures, outside any test.
    for error in xml::all(root, "error") {
        reading.problems.push(Problem { class: Class::Crash, ..failure(error) });
    }
    let named = reading.problems.len() - known;
    let assemblies = || xml::all(root, "assembly").filter(|it| it.has_attribute("total"));
    if named > 0 || assemblies().next().is_some() {
        let counted: usize = assemblies().map(|it| xml::number(it, "failed")).sum();
        reading.add_tally(counted.max(named), named);
    }
}
