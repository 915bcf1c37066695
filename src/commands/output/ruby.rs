//! Ruby's backtraces, wherever they are printed.

use super::scan::{place, until};
use super::{Class, Frame, Problem};

/// From ``lib/cart.rb:3:in `share'``, which Ruby 3.4 writes as `lib/cart.rb:3:in 'Cart.share'`.
pub fn frame(text: &str) -> Option<Frame> {
    let (frame, rest) = place(text.trim_start())?;
    let label = if rest.is_empty() { "" } else { rest.strip_prefix(":in ")?.get(1..)? };
    let label = label.split('\'').next().unwrap_or(label);
    let function = label.rsplit([' ', '.', '#']).next().unwrap_or(label);
    let is_ours = frame.path.ends_with(".rb") && !frame.path.contains("/gems/");
    is_ours.then(|| frame.inside(function))
}

/// The exception with which Ruby ended: ``cart.rb:3:in `share': text (Type)``, and its callers.
pub fn uncaught(lines: &[&str]) -> Option<Problem> {
    lines.iter().enumerate().find_map(|(at, line)| {
        let (_, rest) = place(line).filter(|(_, rest)| rest.starts_with(":in "))?;
        let (text, kind) = rest.split_once("': ")?.1.strip_suffix(')')?.rsplit_once(" (")?;
        let below = until(&lines[at + 1..], |line| place(line).is_some());
        let callers = below.iter().rev().filter_map(|line| line.strip_prefix("\tfrom "));
        let frames = callers.chain([*line]).filter_map(frame).collect();
        Some(Problem::new(Class::Crash, format!("{kind}: {text}"), frames))
    })
}
