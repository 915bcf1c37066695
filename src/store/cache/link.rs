//! Links: the names in the `links` table, by which records are looked up other than by their words.

use itertools::Itertools;

use super::tag;
use crate::store::record::Record;

/// Something that records are indexed under.
#[derive(Debug, Clone, Copy)]
pub enum Link<'a> {
    /// The stored path of one of a record's anchors.
    Anchor(&'a str),
    /// A file that a record names.
    File(&'a str),
    /// The key of a goal.
    Goal(&'a str),
    /// A tag from `tag.rs`.
    Tag(&'a str),
}

impl Link<'_> {
    /// The link as it is stored.
    pub(super) fn name(self) -> String {
        match self {
            Self::Anchor(path) => format!("a:{path}"),
            Self::File(path) => format!("f:{path}"),
            Self::Goal(key) => format!("g:{key}"),
            Self::Tag(tag) => format!("t:{tag}"),
        }
    }
}

/// The names of all the links of a record, without repeats.
pub fn names_of(record: &Record) -> Vec<String> {
    let tags = tag::all_of(record);
    let anchors = record.latest.anchors.iter().map(|anchor| Link::Anchor(&anchor.path));
    let links = anchors
        .chain(record.latest.files.iter().map(|file| Link::File(file)))
        .chain(record.goals.iter().map(|goal| Link::Goal(goal)))
        .chain(tags.iter().map(|tag| Link::Tag(tag)));
    links.map(Link::name).unique().collect()
}
