//! The tasks of `aictx task`: starting, changing and closing them, and which one is active here.

use crate::base::git::object_id;
use crate::base::{Error, RepoPath, Result, file_name, hash, redact, words};
use crate::store::goal_key;
use crate::store::task::{
    Change, EventKind, Field, GitContext, Patch, Revision, SLUG_BYTES, Task, TaskStatus, is_id,
    slug,
};
use crate::workspace::Context;

/// A task after a change, and the keys that the change altered.
pub struct Changed {
    pub task: Task,
    pub fields: Vec<&'static str>,
}

/// The active task of this work tree, on whichever branch it was saved. A fresh clone takes up
/// the latest task in progress on its branch.
pub fn chosen(context: &Context) -> Option<Task> {
    let in_progress = |task: &Task| task.status == TaskStatus::InProgress;
    match context.store.active_task_id() {
        Some(id) => context
            .store
            .task(&id)
            .filter(|task| !matches!(task.status, TaskStatus::Resolved | TaskStatus::Abandoned)),
        None => context.store.tasks().into_iter().find(|task| {
            in_progress(task) && task.git_context.is_available() && is_on_branch(context, task)
        }),
    }
}

/// The active task, if it applies on this branch. A task from another branch applies only if all
/// its work is merged here, and the `request` is about it.
pub fn active(context: &Context, request: Option<&str>) -> Option<Task> {
    let is_merged = |task: &Task| {
        let saved = task.git_context.clean_head().and_then(object_id);
        let heads = saved.zip(context.head().commit.as_ref());
        context
            .root
            .git
            .as_ref()
            .zip(heads)
            .is_some_and(|(git, (saved, head))| git.is_ancestor(&saved, head))
    };
    let is_wanted = |task: &Task| request.is_some_and(|request| are_alike(request, &task.goal));
    chosen(context)
        .filter(|task| is_on_branch(context, task) || (is_wanted(task) && is_merged(task)))
}

fn is_on_branch(context: &Context, task: &Task) -> bool {
    let saved = task.git_context.branch();
    context.root.git.is_none()
        || saved.is_none_or(|saved| context.head().branch.as_deref() == Some(saved))
}

/// Whether two goals are one piece of work: one contains the other, or they share over a third of
/// their words.
pub fn are_alike(one: &str, other: &str) -> bool {
    let [a, b] = [one, other].map(words::normalise);
    let [ours, theirs] = [one, other]
        .map(|goal| words::query_words(goal).into_iter().map(|word| word.term).collect::<Vec<_>>());
    let shared = ours.iter().filter(|term| theirs.contains(term)).count();
    let holds = |long: &str, short: &str| short.len() >= 16 && long.contains(short);
    a == b
        || holds(&a, &b)
        || holds(&b, &a)
        || (shared > 0 && shared * 100 >= 35 * (ours.len() + theirs.len() - shared))
}

/// The task with this id or slug, or with no id the active one.
pub fn find(context: &Context, id: Option<&str>) -> Result<Task> {
    let Some(id) = id else {
        let hint = "start one with `aictx task start GOAL`, or name one with --task-id";
        return chosen(context).ok_or_else(|| Error::not_found("no task is active", hint));
    };
    let found = context
        .store
        .task(id)
        .or_else(|| context.store.task(&slug(id)).filter(|_| !id.contains('/')));
    found.ok_or_else(|| {
        Error::not_found(format!("no task has the id {id}"), "run `aictx task list` to see the ids")
    })
}

/// Starting a task that exists takes it up again, with all that it holds.
pub fn start(context: &Context, goal: &str, id: Option<&str>, patch: Patch) -> Result<Changed> {
    let goal = redact::text(goal);
    let id = match id {
        Some(id) => valid_id(id)?,
        None => id_for(&goal, |id| context.store.task(id).map(|task| task.goal)),
    };
    let event =
        if context.store.task(&id).is_some() { EventKind::Resumed } else { EventKind::Started };
    let changed = change(
        context,
        &id,
        event,
        patch.with(Field::Goal(goal.to_string())).with(Field::Status(TaskStatus::InProgress)),
    )?;
    context.store.set_active_task(&id, context.now).map(|()| changed)
}

fn valid_id(id: &str) -> Result<String> {
    if is_id(id) && redact::text(id) == id {
        return Ok(id.to_owned());
    }
    if id.is_ascii() && !id.contains(['/', '\\']) && !slug(id).is_empty() {
        return Ok(slug(&redact::text(id)));
    }
    Err(Error::invalid("that cannot be a task's id", "use up to 120 letters, digits, `-` and `_`"))
}

/// The goal's slug, with a hash after it where the slug alone could name another goal.
fn id_for(goal: &str, goal_of_task: impl Fn(&str) -> Option<String>) -> String {
    let plain = slug(goal);
    let is_free = goal_of_task(&plain).is_none_or(|other| goal_key(&other) == goal_key(goal));
    // A slug keeps only ASCII, so it does not tell other goals apart.
    let loses_letters = goal.contains(|c: char| c.is_alphanumeric() && !c.is_ascii());
    // Git on Windows could not check out a store with such a file in it.
    let is_reserved = file_name::is_reserved(&plain) && goal_of_task(&plain).is_none();
    if is_free && !plain.is_empty() && !loses_letters && !is_reserved {
        return plain;
    }
    let stem = if plain.is_empty() {
        "task"
    } else {
        plain[..plain.len().min(SLUG_BYTES - 9)].trim_end_matches('-')
    };
    format!("{stem}-{:.8}", hash::id_of(&[&goal_key(goal)]))
}

pub fn resume(context: &Context, task: &Task) -> Result<Changed> {
    let changed = change(
        context,
        &task.id,
        EventKind::Resumed,
        Patch::default().with(Field::Status(TaskStatus::InProgress)),
    )?;
    context.store.set_active_task(&task.id, context.now).map(|()| changed)
}

pub fn close(context: &Context, task: &Task, status: TaskStatus, patch: Patch) -> Result<Changed> {
    let was_active = chosen(context).is_some_and(|active| active.id == task.id);
    let changed = change(context, &task.id, EventKind::Closed, patch.with(Field::Status(status)))?;
    if was_active {
        context.store.set_active_task("", context.now)?;
    }
    Ok(changed)
}

/// Applies a patch to a task, with the state of git as it is now.
pub fn change(context: &Context, id: &str, event: EventKind, patch: Patch) -> Result<Changed> {
    let status = context.root.git.as_ref().map(|git| git.status(&[], &["."])).transpose()?;
    let dirty: Vec<RepoPath> = status.into_iter().flatten().map(|file| file.path).collect();
    change_with_dirty_files(context, id, event, patch, &dirty)
}

/// The same for a caller that knows which files differ from `HEAD`, so that git need not run.
pub fn change_with_dirty_files(
    context: &Context,
    id: &str,
    event: EventKind,
    patch: Patch,
    dirty: &[RepoPath],
) -> Result<Changed> {
    let head = context.head();
    let git_context = match context.root.git {
        None => GitContext::without_git(context.now),
        Some(_) => {
            GitContext::new(head.branch.as_deref(), head.commit.as_deref(), dirty, context.now)
        }
    };
    let change = Change { event, patch, git_context, time: context.now };
    let Revision { before, after: task } = context.store.write_task_change(id, change)?;
    Ok(Changed { fields: task.changed_since(before.as_ref()), task })
}

#[cfg(test)]
mod tests {
    use super::{are_alike, id_for};

    #[test]
    fn goals_are_alike_by_their_words() {
        assert!(are_alike("Fix rounding in the cart total", "fix the cart total's rounding"));
        assert!(!are_alike("Fix rounding in the cart total", "Add CSV export"));
    }

    #[test]
    fn an_id_gets_a_hash_only_where_its_slug_is_ambiguous() {
        assert_eq!(id_for("Add CSV export", |_| None), "add-csv-export");
        assert_eq!(id_for("Add CSV export", |_| Some("add csv export".into())), "add-csv-export");
        let taken = id_for("Add CSV export", |_| Some("Something else".into()));
        assert!(taken.starts_with("add-csv-export-"), "{taken}");
        assert_ne!(id_for("修复金额", |_| None), id_for("修复日期", |_| None));
    }
}
