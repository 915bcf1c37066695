//! A session's checklist. It is stored as a log of changes, each with a logical clock, so that the
//! changes of two clones merge.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::{Error, Result};
use crate::store::fields::Fields;

/// One item as it stands now.
#[derive(Debug, PartialEq, Serialize)]
pub struct ChecklistItem {
    pub text: String,
    pub done: bool,
}

/// What a change makes of an item.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum ItemState {
    Open,
    Done,
    Removed,
}

/// One row of `checklist.jsonl`. An item is known by its text.
#[derive(Debug, PartialEq, Serialize)]
pub(super) struct Change {
    text: String,
    state: ItemState,
    clock: u64,
}

impl Change {
    /// In the order of their clocks. Ties go by the rows' text, so that every clone has the same order.
    /// A missing or unknown state counts as open.
    pub fn from_rows(mut rows: Vec<Value>) -> Vec<Self> {
        let clock = |row: &Value| Fields(row).parsed::<u64>("clock");
        rows.sort_by_cached_key(|row| (clock(row), row.to_string()));
        let change = |row: &Value| Self {
            text: Fields(row).text("text"),
            state: Fields(row).parsed("state").unwrap_or(ItemState::Open),
            clock: clock(row).unwrap_or(0),
        };
        rows.iter().map(change).collect()
    }
}

/// The changes that a caller asks for. Apart from `add`, an item is named by its number or its text.
#[derive(Default)]
pub struct ChecklistEdit {
    pub add: Vec<String>,
    pub done: Vec<String>,
    pub undo: Vec<String>,
    pub remove: Vec<String>,
}

/// The items in the order of their first mention. An item's last change says how it stands.
pub(super) fn items(changes: &[Change]) -> Vec<ChecklistItem> {
    let item = |text: &String| {
        let state = changes.iter().rfind(|change| change.text == *text)?.state;
        let is_listed = state != ItemState::Removed && !text.is_empty();
        is_listed.then(|| ChecklistItem { text: text.clone(), done: state == ItemState::Done })
    };
    changes.iter().map(|change| &change.text).unique().filter_map(item).collect()
}

/// The rows that carry out an edit. The items that it adds are numbered after the existing ones.
pub(super) fn changes_for(edit: &ChecklistEdit, earlier: &[Change]) -> Result<Vec<Change>> {
    let mut texts = Vec::from_iter(items(earlier).into_iter().map(|item| item.text));
    texts.extend_from_slice(&edit.add);
    let mut clock = earlier.iter().map(|change| change.clock).max().unwrap_or(0);
    let mut changes = Vec::new();
    let mut push = |text: &str, state| {
        clock = clock.saturating_add(1);
        changes.push(Change { text: text.into(), state, clock });
    };
    for text in &edit.add {
        push(text, ItemState::Open);
    }
    for name in &edit.done {
        push(find_item(&texts, name)?, ItemState::Done);
    }
    for name in &edit.undo {
        push(find_item(&texts, name)?, ItemState::Open);
    }
    for name in &edit.remove {
        push(find_item(&texts, name)?, ItemState::Removed);
    }
    Ok(changes)
}

fn find_item<'a>(texts: &'a [String], name: &str) -> Result<&'a String> {
    let index = name.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
    let by_number = index.and_then(|index| texts.get(index));
    by_number.or_else(|| texts.iter().find(|text| *text == name)).ok_or_else(|| {
        let hint = match texts.len() {
            0 => "it is empty; add an item with --add".into(),
            count => format!("give an item's text, or a number up to {count}"),
        };
        Error::not_found(format!("the checklist has no item `{name}`"), hint)
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn merged_log() -> Vec<Change> {
        Change::from_rows(vec![
            json!({"text": "Test", "state": "done", "clock": 4}),
            json!({"text": "Drop", "state": "removed", "clock": 5}),
            json!({"text": "Test", "state": "open", "clock": 1}),
            json!({"text": "Drop", "state": "open", "clock": 2}),
            json!({"text": "Ship", "state": "paused", "clock": 3}),
        ])
    }

    #[test]
    fn the_highest_clock_says_how_an_item_stands() {
        let item = |text: &str, done| ChecklistItem { text: text.into(), done };
        assert_eq!(items(&merged_log()), [item("Test", true), item("Ship", false)]);
    }

    #[test]
    fn an_edit_can_name_the_item_that_it_adds() {
        let edit = ChecklistEdit {
            add: vec!["Tag".into()],
            done: vec!["3".into()],
            ..ChecklistEdit::default()
        };
        let change = |state, clock| Change { text: "Tag".into(), state, clock };
        assert_eq!(
            changes_for(&edit, &merged_log()).unwrap(),
            [change(ItemState::Open, 6), change(ItemState::Done, 7)]
        );
    }
}
