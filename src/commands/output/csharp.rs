//! The stack traces and test names of .NET, wherever they are printed.

use roxmltree::Node;

use super::scan::{Block, number, until};
use super::{Class, Frame, Problem, Test, xml};

/// A message with the stack below it.
pub fn failure(Block { lines, is_cut }: Block) -> Problem {
    let is_stack = |line: &str| {
        let line = line.trim_start();
        line == "Stack Trace:" || (line.starts_with("at ") && line.contains('('))
    };
    let text = until(lines, is_stack);
    let frames = lines[text.len()..].iter().rev().filter_map(|line| frame(line)).collect();
    let problem = Problem::new(Class::Test, text.join(" "), frames);
    if is_cut && text.len() == lines.len() { problem.shortened() } else { problem }
}

/// The same from an element of a report, which holds each of the two in one of its own.
pub fn failure_in(element: Option<Node>) -> Problem {
    let text = |names| element.and_then(|it| xml::child(it, names)).map(xml::text);
    let stack = text(&["StackTrace", "stack-trace"]).unwrap_or_default();
    let frames = stack.lines().rev().filter_map(frame).collect();
    Problem::new(Class::Test, text(&["Message", "message"]).unwrap_or_default(), frames)
}

/// From `at Shop.Cart.Share(Int32 total) in /src/Cart.cs:line 5`.
pub fn frame(line: &str) -> Option<Frame> {
    let (call, position) = line.trim().strip_prefix("at ")?.split_once(") in ")?;
    let (path, line) = position.rsplit_once(":line ")?;
    let method = call.split(['(', '[']).next()?;
    // The compiler names an async method or a lambda `<Share>d__3.MoveNext` or `<Share>b__0`.
    let generated = method.rsplit_once('<').and_then(|(_, rest)| rest.split_once('>'));
    let name = generated.map(|(name, _)| name).or_else(|| method.rsplit('.').next())?;
    Some(Frame::new(path, number(line)?.0).inside(name))
}

/// From `Shop.CartTests.Refunds(amount: 1.5)`. A display name stays whole.
pub fn test(title: &str) -> Test {
    let (path, case) = title.split_at(title.find('(').unwrap_or(title.len()));
    let path = path.trim_end();
    if path.is_empty() || path.contains(' ') {
        return Test::new(None, [title], "");
    }
    Test::new(None, path.split(['.', '+']), if case == "()" { "" } else { case })
}

/// The same for a title that may lack its class.
pub fn test_in(class: &str, title: &str) -> Test {
    // TRX may name the assembly after the class.
    let class = class.split(',').next().unwrap_or(class);
    let mut test = test(title);
    if test.scope.is_empty() && !class.is_empty() {
        test.scope = class.split(['.', '+']).map(str::to_owned).collect();
    }
    test
}
