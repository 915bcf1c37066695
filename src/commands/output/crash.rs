//! Programs that die outside any test.

use super::scan::Block;
use super::{Class, Problem, Reading, go_test, java, javascript, libtest, python, ruby};

pub fn python(lines: &[&str]) -> Option<Reading> {
    let problem = python::traceback(lines)?;
    if problem.message == "KeyboardInterrupt" {
        return Some(Reading { interrupted: true, ..Reading::default() });
    }
    let unparsed = ["SyntaxError:", "IndentationError:", "TabError:"];
    let unparsed = unparsed.iter().any(|kind| problem.message.starts_with(kind));
    let class = if unparsed { Class::Compile } else { Class::Crash };
    Reading::from_problems(vec![Problem { class, ..problem }])
}

pub fn rust(lines: &[&str]) -> Option<Reading> {
    Reading::from_problems(vec![libtest::panic(Block { lines, is_cut: false })?])
}

pub fn go(lines: &[&str]) -> Option<Reading> {
    Reading::from_problems(vec![go_test::panic(lines)?])
}

pub fn ruby(lines: &[&str]) -> Option<Reading> {
    Reading::from_problems(vec![ruby::uncaught(lines)?])
}

pub fn node(lines: &[&str]) -> Option<Reading> {
    Reading::from_problems(vec![javascript::uncaught(lines)?])
}

pub fn java(lines: &[&str]) -> Option<Reading> {
    let (at, heading) = lines.iter().enumerate().find_map(|(at, line)| {
        Some((at, line.strip_prefix("Exception in thread \"")?.split_once("\" ")?.1))
    })?;
    Reading::from_problems(vec![java::exception(
        heading,
        Block { lines: &lines[at + 1..], is_cut: false },
    )])
}
