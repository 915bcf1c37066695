//! A symbol's callers and tests, and the files that change with its file, for a hover.

use itertools::Itertools;

use crate::base::{RepoPath, limits, text};
use crate::map::graph::{Confidence, Link, Relation};
use crate::map::search::Together;
use crate::recall::{References, Shortlist};

/// One titled list.
pub struct Section<'a> {
    title: String,
    items: Vec<Item<'a>>,
}

struct Item<'a> {
    label: &'a str,
    path: &'a RepoPath,
    line: Option<u32>,
    remark: String,
}

/// The lists that are not empty.
pub fn sections<'a>(references: &'a References, together: &'a [Together]) -> Vec<Section<'a>> {
    let file = |it: &'a Together| Item {
        label: &it.path,
        path: &it.path,
        line: None,
        remark: format!("in {} of its {} recent commits", it.commits, it.of),
    };
    let are_calls = references.callers.first.iter().all(|link| link.kind == Relation::Call);
    let sections = [
        section(if are_calls { "Callers" } else { "Used by" }, &references.callers),
        section("Tests", &references.tests),
        Section {
            title: "Changes with this file".into(),
            items: together.iter().map(file).collect(),
        },
    ];
    sections.into_iter().filter(|section| !section.items.is_empty()).collect()
}

fn section<'a>(title: &str, list: &'a Shortlist) -> Section<'a> {
    let item = |link: &'a Link| {
        let doubt = if link.confidence == Confidence::High { "" } else { ", likely" };
        Item {
            label: link.symbol.as_deref().unwrap_or("top level"),
            path: &link.path,
            line: Some(link.line),
            remark: format!("{}:{}{doubt}", link.path.name(), link.line),
        }
    };
    let Shortlist { first, total } = list;
    let title = match *total > first.len() {
        true => format!("{title}, {} of {total} found", first.len()),
        false => title.to_owned(),
    };
    Section { title, items: first.iter().map(item).collect() }
}

/// `uri` gives the address of a file.
pub fn markdown(sections: &[Section], uri: impl Fn(&RepoPath) -> Option<String>) -> String {
    let escape = |words: &str| text::markdown(words, limits::ECHO);
    let line = |item: &Item| {
        let label = match uri(item.path) {
            Some(uri) => format!("[{}]({})", escape(item.label), link_target(&uri, item.line)),
            None => escape(item.label),
        };
        format!("- {label} · {}\n", escape(&item.remark))
    };
    let section =
        |it: &Section| format!("**{}**\n\n{}", it.title, it.items.iter().map(line).join(""));
    sections.iter().map(section).join("\n")
}

/// Some editors turn `[text](target)` into a link even in plain text, so that is broken up.
pub fn plain_text(sections: &[Section]) -> String {
    let line = |item: &Item| {
        let words = format!("{} · {}", item.label, item.remark);
        format!("  {}\n", text::line(&words, 2 * limits::ECHO).replace("](", "] ("))
    };
    sections
        .iter()
        .map(|it| format!("{}\n{}", it.title, it.items.iter().map(line).join("")))
        .join("")
}

/// A URI may hold characters that would end a link's target, or start an escape in it.
fn link_target(uri: &str, line: Option<u32>) -> String {
    let encode = |c: char| match "()&\\".contains(c) {
        true => format!("%{:02X}", u32::from(c)),
        false => c.to_string(),
    };
    uri.chars().map(encode).chain(line.map(|line| format!("#L{line}"))).collect()
}
