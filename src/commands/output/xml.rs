//! Finding and parsing the XML reports in an output, for the readers of each format.

use std::borrow::Cow;

use roxmltree::{Document, Node};

use super::Reading;
use super::scan::GAP;

const ROOTS: &[&str] =
    &["testsuites", "testsuite", "TestRun", "test-run", "test-results", "assemblies", "assembly"];
/// The parser recurses, and no real report nests its suites this deep.
const DEPTH: usize = 64;
/// Stands for the escape character of a colour, which runners write though XML forbids it.
const ESCAPE: char = '␛';

/// Passes the root of each report to `read_report`. A report has one of `roots`, and starts a line
/// or follows another. `case` is the tag of one test, and marks what is left of a broken report.
pub fn read(
    lines: &[&str],
    roots: &[&str],
    case: &str,
    read_report: fn(Node, &mut Reading),
) -> Option<Reading> {
    let starts = |line: &&str| line.starts_with("<?xml") || root_at(line, roots);
    let start = lines.iter().position(starts)?;
    let text = lines[start..].join("\n");
    let mut reading = Reading { lists_passes: true, ..Reading::default() };
    // A report without its start or its end may hold failures.
    let is_fragment = |text: &str| {
        let closes = |root: &&str| text.contains(&format!("</{root}>"));
        text.contains(&format!("<{case} ")) || text.contains(GAP) || roots.iter().any(closes)
    };
    reading.has_unread = lines[..start].iter().any(|line| *line != GAP && is_fragment(line));
    // Java's runners write a file for each class, and `cat` joins them.
    let mut rest = text.as_str();
    while let Some((before, report, after)) = next_report(rest, roots) {
        reading.has_unread |= is_fragment(before);
        rest = after;
        let xml = Some(report).filter(|xml| !xml.contains(GAP)).map(without_forbidden_characters);
        match xml.as_deref().map(Document::parse) {
            Some(Ok(document)) => {
                reading.add_counts(0, 0);
                read_report(document.root_element(), &mut reading);
            }
            _ => reading.has_unread = true,
        }
    }
    reading.has_unread |= is_fragment(rest);
    reading.stopped_early |= reading.has_unread;
    reading.ran.is_some().then_some(reading)
}

/// The lines with those from the first report's start to the last one's end made empty.
pub fn without_reports<'a, 'b>(lines: &'a [&'b str]) -> Cow<'a, [&'b str]> {
    let starts = |line: &&str| line.starts_with("<?xml") || root_at(line, ROOTS);
    let ends = |line: &&str| ROOTS.iter().any(|root| line.ends_with(&format!("</{root}>")));
    let mut outside = Cow::Borrowed(lines);
    if let Some(start) = lines.iter().position(starts)
        && let Some(length) = lines[start..].iter().rposition(ends)
    {
        outside.to_mut()[start..=start + length].fill("");
    }
    outside
}

fn root_at(text: &str, roots: &[&str]) -> bool {
    let ends_name = |rest: &str| rest.is_empty() || rest.starts_with([' ', '\t', '\n', '>', '/']);
    let tag = text.strip_prefix('<').unwrap_or_default();
    roots.iter().any(|root| tag.strip_prefix(root).is_some_and(ends_name))
}

/// The text before the first whole report, the report, and the text after it.
fn next_report<'a>(text: &'a str, roots: &[&str]) -> Option<(&'a str, &'a str, &'a str)> {
    let mut at = 0;
    let mut start = 0;
    let mut depth = 0;
    loop {
        at += text[at..].find('<')?;
        let rest = &text[at..];
        let mut opaque = [("<!--", "-->"), ("<![CDATA[", "]]>"), ("<?", "?>")].into_iter();
        if let Some((_, end)) = opaque.find(|(opening, _)| rest.starts_with(opening)) {
            at += rest.find(end)? + end.len();
            continue;
        }
        if depth == 0 && !root_at(rest, roots) {
            at += 1;
            continue;
        }
        if depth == 0 {
            start = at;
        }
        let tag = tag(rest)?;
        at += tag.len();
        if tag.starts_with("</") {
            depth -= 1;
        } else if !tag.ends_with("/>") {
            depth += 1;
        }
        match depth {
            0 => return Some((&text[..start], &text[start..at], &text[at..])),
            DEPTH => return None,
            _ => {}
        }
    }
}

/// The tag at the start of a text. An attribute's value may hold a `>`.
fn tag(text: &str) -> Option<&str> {
    let mut at = 0;
    loop {
        at += text[at..].find(['>', '"', '\''])?;
        let (mark, rest) = text[at..].split_at(1);
        if mark == ">" {
            return Some(&text[..=at]);
        }
        at += rest.find(mark)? + 2;
    }
}

/// Runners copy a test's output into their report, with control characters that a parser refuses,
/// as they are or as references such as `&#27;`.
fn without_forbidden_characters(xml: &str) -> String {
    let is_forbidden = |code: u32| {
        (code < 0x20 && ![9, 10, 13].contains(&code))
            || char::from_u32(code).is_none_or(|c| c == '\u{fffe}' || c == '\u{ffff}')
    };
    let stand_in = |code: u32| if code == 0x1b { ESCAPE } else { ' ' };
    let mut allowed = String::with_capacity(xml.len());
    for (index, mut part) in xml.split("&#").enumerate() {
        match reference(part).filter(|(code, _)| index > 0 && is_forbidden(*code)) {
            Some((code, rest)) => {
                allowed.push(stand_in(code));
                part = rest;
            }
            None if index > 0 => allowed.push_str("&#"),
            None => {}
        }
        allowed.extend(
            part.chars().map(|c| if is_forbidden(c.into()) { stand_in(c.into()) } else { c }),
        );
    }
    allowed
}

/// The code in `27;` or `x1B;`, and what follows it.
fn reference(text: &str) -> Option<(u32, &str)> {
    let (digits, radix) = text.strip_prefix('x').map_or((text, 10), |digits| (digits, 16));
    let rest = digits.trim_start_matches(|c: char| c.is_digit(radix));
    let code = u32::from_str_radix(&digits[..digits.len() - rest.len()], radix).ok()?;
    Some((code, rest.strip_prefix(';')?))
}

/// An element's text with any CDATA sections in it, without colours.
pub fn text(element: Node) -> String {
    let parts = element.children().filter(Node::is_text).filter_map(|part| part.text());
    plain(&parts.collect::<String>()).into_owned()
}

/// Without colours. pytest and Surefire each have their own way to write the escape character.
pub fn plain(text: &str) -> Cow<'_, str> {
    if !text.contains([ESCAPE, '#']) {
        return text.into();
    }
    let coloured = text.replace(ESCAPE, "\x1b").replace("#x1B[", "\x1b[").replace("&#27;", "\x1b");
    anstream::adapter::strip_str(&coloured).to_string().into()
}

/// The first element with one of these names, in any namespace.
pub fn child<'a, 'b>(parent: Node<'a, 'b>, names: &[&str]) -> Option<Node<'a, 'b>> {
    parent.children().find(|node| names.contains(&node.tag_name().name()))
}

/// The elements of this name at any depth, in any namespace.
pub fn all<'a, 'b>(root: Node<'a, 'b>, name: &str) -> impl Iterator<Item = Node<'a, 'b>> {
    root.descendants().filter(move |node| node.tag_name().name() == name)
}

pub fn number(element: Node, attribute: &str) -> usize {
    let number = element.attribute(attribute).and_then(|it| it.parse::<u32>().ok());
    number.unwrap_or(0) as usize
}
