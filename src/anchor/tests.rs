//! Where an anchor's code is after an edit, decided from texts alone.

use super::capture::capture;
use super::place::{Place, in_file};
use super::profile::{AnchorQuery, Profile};
use super::rivals;
use super::successor::{Candidates, choose};
use crate::base::RepoPath;
use crate::map::Source;

type Files<'a> = &'a [(&'a str, &'a str)];

const PARSE: &str = "def parse(text):
    whole, _, cents = text.strip().partition('.')
    sign = -1 if whole.startswith('-') else 1
    return sign * (abs(int(whole)) * 100 + int(cents.ljust(2, '0')))
";
const SHOW: &str = "def show(rows):\n    for row in rows:\n        print(row.title, row.total)\n";

/// What is known of the code as it was.
#[derive(Clone, Copy, PartialEq)]
enum Known {
    /// The anchor's own hashes, and the marks of its rivals.
    Rivals,
    /// Git has the old files, and the anchor lists no rival in another file.
    Git,
    Neither,
}

fn parse(files: Files) -> Vec<Source> {
    let source =
        |(path, text): &(&str, &str)| Source::parse(RepoPath::new(path).unwrap(), (*text).into());
    files.iter().map(source).collect()
}

/// Anchors the symbol on a line of the first file of `before`, or with line 0 that whole file, and
/// follows it into `after`.
fn follow_with(known: Known, before: Files, line: u32, after: Files) -> String {
    let before = parse(before);
    let mut anchor = capture(&before[0], before[0].outline.at_line(line), None);
    if known == Known::Rivals {
        let marks =
            rivals::in_other_files(&anchor, before.iter().map(|old| (&old.path, &*old.outline)));
        anchor.rivals += &marks;
    }
    let after = Vec::from_iter(parse(after).into_iter().map(|new| (new.outline, new.path)));
    let own = after.iter().find(|(_, path)| *path == anchor.path);
    if let Some(place) = own.and_then(|(outline, path)| in_file(&anchor, path, outline)) {
        return place.to_string();
    }
    let profiles = Vec::from_iter(
        before
            .iter()
            .filter(|_| known == Known::Git)
            .map(|old| (&old.path, Profile::all_in(&old.path, &old.outline))),
    );
    let old_file = |path: &RepoPath| {
        profiles.iter().find(|(old, _)| *old == path).map_or(&[][..], |(_, profiles)| profiles)
    };
    let query = AnchorQuery::new(&anchor);
    let candidates = Candidates::new(&query, &anchor.path, &after);
    match choose(&candidates, old_file(&anchor.path), &old_file) {
        Some(found) => Place::new(&anchor, found.path, found.outline, found.symbol).to_string(),
        None => Place::lost(&anchor).to_string(),
    }
}

fn follow(before: Files, line: u32, after: Files) -> String {
    follow_with(Known::Rivals, before, line, after)
}

#[test]
fn a_symbol_under_its_own_name_is_fresh_until_its_code_changes() {
    let follow_into = |text: &str| follow(&[("a.py", PARSE)], 1, &[("a.py", text)]);
    assert_eq!(follow_into(&format!("{SHOW}{PARSE}")), "a.py:4 parse");
    assert_eq!(follow_into(&PARSE.replace("else 1", "else  1  # why")), "a.py:1 parse");
    assert_eq!(follow_into(&PARSE.replace("100", "1000")), "a.py:1 parse (changed)");
    assert_eq!(follow_into(SHOW), "a.py:1 parse (lost)");
}

#[test]
fn a_renamed_or_moved_symbol_is_followed() {
    let before = [("a.py", PARSE)];
    let renamed = PARSE.replace("parse", "to_cents").replace("100", "1000");
    assert_eq!(follow(&before, 1, &[("a.py", &renamed)]), "a.py:1 to_cents (moved)");
    assert_eq!(follow(&before, 1, &[("a.py", SHOW), ("b.py", PARSE)]), "b.py:1 parse (moved)");
    assert_eq!(follow(&before, 1, &[("b.py", &renamed)]), "b.py:1 to_cents (moved)");
}

#[test]
fn a_whole_file_is_followed_by_its_content() {
    assert_eq!(follow(&[("a.py", PARSE)], 0, &[("b.py", SHOW), ("c.py", PARSE)]), "c.py (moved)");
    assert_eq!(follow(&[("a.py", PARSE)], 0, &[("b.py", SHOW)]), "a.py (lost)");
}

#[test]
fn a_copy_that_already_existed_is_not_the_successor() {
    let before = [("a.py", PARSE), ("b.py", PARSE)];
    let after = [("a.py", SHOW), ("b.py", PARSE)];
    assert_eq!(follow_with(Known::Rivals, &before, 1, &after), "a.py:1 parse (lost)");
    assert_eq!(follow_with(Known::Git, &before, 1, &after), "a.py:1 parse (lost)");
    assert_eq!(follow_with(Known::Neither, &before, 1, &after), "b.py:1 parse (moved)");
}

#[test]
fn a_choice_between_two_new_copies_needs_a_clearly_nearer_one() {
    let before = [("shop/a.py", PARSE)];
    assert_eq!(
        follow(&before, 1, &[("x/b.py", PARSE), ("y/b.py", PARSE)]),
        "shop/a.py:1 parse (lost)"
    );
    assert_eq!(
        follow(&before, 1, &[("x/b.py", PARSE), ("shop/b.py", PARSE)]),
        "shop/b.py:1 parse (moved)"
    );
}

#[test]
fn namesakes_are_told_apart_by_body_and_then_by_order() {
    let twins = |first: &str, second: &str| {
        format!("def f():\n    return {first}\ndef f():\n    return {second}\n")
    };
    let follow_into = |text: &str| follow(&[("a.py", &twins("1", "2"))], 3, &[("a.py", text)]);
    assert_eq!(follow_into(&twins("2", "1")), "a.py:1 f");
    assert_eq!(follow_into(&twins("8", "9")), "a.py:3 f (changed)");
    assert_eq!(follow_into("def f():\n    return 9\n"), "a.py:3 f (lost)");
}
