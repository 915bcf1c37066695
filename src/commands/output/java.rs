//! Java's exceptions and JUnit's test names, wherever they are printed.

use super::scan::{Block, GAP, place, until};
use super::{Class, Frame, Problem, Test};

/// An exception's first line, with the rest of its message and its stack `below`.
pub fn exception(heading: &str, Block { lines: below, is_cut }: Block) -> Problem {
    let in_stack = |line: &str| line.trim_start().starts_with("at ");
    let text = until(below, in_stack);
    let calls = until(&below[text.len()..], |line| !in_stack(line));
    let is_cut = calls.is_empty() && (is_cut || below.get(text.len()) == Some(&GAP));
    // With no stack to end it, what follows the heading is not known to be its message.
    let text = if calls.is_empty() { &[] } else { text };
    let message = format!("{} {}", heading.trim(), text.join(" "));
    let frames = calls.iter().rev().filter_map(|it| frame(it)).collect();
    let problem = Problem::new(Class::Crash, message, frames);
    if is_cut { problem.shortened() } else { problem }
}

/// Whether a line is a call in the stack of a language of the JVM.
pub fn is_call(line: &str) -> bool {
    line.trim_start().starts_with("at ")
        && [".java:", ".kt:", ".scala:", ".groovy:"].iter().any(|end| line.contains(end))
}

/// From `at app//com.shop.Cart.share(Cart.java:4)`, unless it is in the JDK or the harness.
pub fn frame(line: &str) -> Option<Frame> {
    let (method, position) = line.trim_start().strip_prefix("at ")?.split_once('(')?;
    let method = method.rsplit('/').next()?;
    let foreign = [
        "java.",
        "jdk.",
        "sun.",
        "org.junit.",
        "org.gradle.",
        "worker.org.gradle.",
        "org.apache.maven.",
    ];
    if method.contains(' ') || foreign.iter().any(|package| method.starts_with(package)) {
        return None;
    }
    let (class, name) = method.rsplit_once('.')?;
    let mut frame = place(position)?.0;
    if let Some((package, _)) = class.rsplit_once('.') {
        frame.path = format!("{}/{}", package.replace('.', "/"), frame.path);
    }
    // A lambda is `lambda$method$0`.
    Some(
        frame.inside(
            name.strip_prefix("lambda$").and_then(|it| it.split('$').next()).unwrap_or(name),
        ),
    )
}

/// From a class and `refunds()`, `signs(int)[2]` or `signs{int}[2]`. A display name stays whole.
pub fn test(class: &str, title: &str) -> Test {
    let end = title.find(['(', '{', '[']).filter(|end| *end > 0 && !title[..*end].contains(' '));
    let (name, rest) = title.split_at(end.unwrap_or(title.len()));
    let case = rest.find('[').map_or("", |at| &rest[at..]);
    Test::new(None, class.split(['.', '$']).filter(|it| !it.is_empty()).chain([name]), case)
}
