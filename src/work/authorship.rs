//! Which changes are whose, when several agents and a person share one work tree.

use itertools::Itertools;

use super::conversation::Conversation;
use super::edit_log::Edit;
use crate::base::platform::Stamp;
use crate::base::{RepoPath, Time};
use crate::changes::Changes;
use crate::map::{Source, Symbol};
use crate::workspace::Context;

/// Whom a change is given to when no conversation is known to have made it.
#[derive(Clone, Copy, PartialEq)]
pub enum Unclaimed {
    /// To this conversation.
    Keep,
    /// To this conversation if it was made during the turn. An older one is a person's.
    KeepIfInTurn,
}

/// Removes from `changes` what others have written since `began`.
pub fn keep_own(
    context: &Context,
    own: &Conversation,
    began: Time,
    unclaimed: Unclaimed,
    changes: &mut Changes,
) {
    let mut others = Conversation::all(context);
    others.retain(|other| other.owner != own.owner && other.touched >= began);
    let own_edit = |path: &RepoPath| own.edit_log.edit_since(path, began);
    let their_edits = |path: &RepoPath| {
        others.iter().filter_map(|other| other.edit_log.edit_since(path, began)).collect_vec()
    };
    let change_time =
        |path: &RepoPath| path.stamp(&context.root.path).map_or_else(Time::real, Stamp::changed);
    let predates_turn =
        |changed: Time| unclaimed == Unclaimed::KeepIfInTurn && !own.edit_log.is_in_turn(changed);

    let is_own_file = |path: &RepoPath| {
        if own_edit(path).is_some() {
            return true;
        }
        let changed = change_time(path);
        // Of the commands that were running, the shortest is the likeliest to have written it.
        let ours = own.edit_log.shortest_command_at(changed).unwrap_or(i64::MAX);
        let mut theirs =
            others.iter().filter_map(|other| other.edit_log.shortest_command_at(changed));
        their_edits(path).is_empty() && !predates_turn(changed) && theirs.all(|span| span >= ours)
    };
    let is_own_symbol = |source: &Source, symbol: &Symbol| {
        // This turn has not touched the file, so only the symbols in the last draft are the agent's.
        if let Some(draft) = &own.task.draft
            && predates_turn(change_time(&source.path))
        {
            let mut changed = draft.symbols.iter();
            return changed.any(|(path, name)| *path == source.path && *name == symbol.qualified);
        }
        let lines = source.text.lines().take(symbol.last_line as usize);
        let lines = lines.skip(symbol.first_line as usize - 1);
        let wrote_a_line = |edit: &Edit| lines.clone().any(|line| edit.wrote(line));
        !their_edits(&source.path).into_iter().any(wrote_a_line)
            || own_edit(&source.path).is_some_and(wrote_a_line)
    };
    changes.retain(is_own_file, is_own_symbol);
}
