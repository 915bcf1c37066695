//! What the hooks know of one agent's conversation. Each hook is a process of its own, so this
//! lives under `local/` between them.

use serde::{Deserialize, Serialize};

use super::edit_log::{Edit, EditLog};
use super::open_work::OpenWork;
use super::recent::push_new;
use super::shown::Shown;
use super::tasks;
use crate::base::fs::ChecksummedFile;
use crate::base::{RepoPath, Result, Time, hash, limits, redact};
use crate::store::Limit;
use crate::workspace::Context;

const FOLDER: &str = "conversations";
const MOST_CONVERSATIONS: usize = 50;
const MOST_EVENTS: usize = 128;
const MOST_SUBAGENTS: usize = 32;
const MOST_IN_BACKGROUND: usize = 16;
const MOST_COMMANDS: usize = 16;
const MOST_READ: usize = 200;
/// A `finalize` that names no session is never taken for one that has been quiet for longer.
const RECENT_MS: i64 = 12 * 3_600_000;

/// One agent's chat, as its hooks have shown it.
#[derive(Default, Clone, Serialize, Deserialize)]
pub struct Conversation {
    /// The hash of the agent's session id.
    pub owner: String,
    /// When its last event came.
    pub touched: Time,
    /// The ids of the latest events, by which a repeat is known.
    events: Vec<u64>,
    /// The content of the last event, and when it was sent.
    last_event: (u64, Time),
    /// What its own agent has been told.
    pub shown: Shown,
    /// The same for each subagent, by the hash of its id.
    subagents: Vec<(u64, Shown)>,
    /// The commands that are still running, the latest last.
    pub in_background: Vec<BackgroundCommand>,
    pub is_in_turn: bool,
    /// Whether a hook has run since aictx itself last started the agent.
    pub has_hooks: bool,
    /// The hash of the first word of each aictx command or tool that it is about to call.
    pub calls: Vec<u64>,
    /// The agent's last message, where that comes apart from the turn's end.
    pub last_message: String,
    /// The hash of the command that is about to run, and its folder. After a `cd`, the event that
    /// follows names another.
    pub command_folder: Option<(u64, RepoPath)>,
    pub edit_log: EditLog,
    pub task: TaskActivity,
}

/// A command whose end comes with a later event.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct BackgroundCommand {
    /// The agent's id for it.
    pub id: String,
    pub line: String,
    pub folder: RepoPath,
    /// By the real clock.
    pub started: Time,
}

/// What has happened since the task began, or since it was last finalized.
#[derive(Default, Clone, Serialize, Deserialize)]
pub struct TaskActivity {
    pub goal: String,
    pub opened: Vec<RepoPath>,
    pub reopened: Vec<RepoPath>,
    pub edited: Vec<RepoPath>,
    /// Its latest command lines that only test, build or lint, and passed when they last ran.
    pub commands: Vec<String>,
    /// The ids of the failures that its commands showed.
    pub failures: Vec<String>,
    /// Whether the run of a session or a job ended badly.
    pub has_broken_off: bool,
    pub draft: Option<Draft>,
    /// The last task that changed something. A prompt such as "Commit it" reads like a new task, so
    /// until the new task changes something, a passing test or a `finalize` counts for the earlier one.
    pub earlier: Option<Box<(OpenWork, TaskActivity)>>,
}

/// What the end of a turn has recorded. A `finalize` takes its place.
#[derive(Default, Clone, Serialize, Deserialize)]
pub struct Draft {
    /// The id of its handoff.
    pub handoff: String,
    /// The id of a strategy, with the id of one of its rows.
    pub strategies: Vec<(String, String)>,
    /// A hash of the edited files as they were.
    pub digest: u64,
    /// Whether a test had passed on that code.
    pub is_verified: bool,
    /// Each changed symbol, as its file and name.
    pub symbols: Vec<(RepoPath, String)>,
}

/// What tells one delivery of an event from a repeat of it.
pub struct Delivery {
    /// The hash of the event.
    pub content: u64,
    /// The agent's id for the tool call, if it gives one.
    pub call: Option<String>,
    pub sent: Option<Time>,
    /// The id of the subagent that it comes from.
    pub subagent: Option<String>,
}

impl ChecksummedFile for Conversation {
    const LAYOUT: u64 = 4;
}

impl Conversation {
    pub fn load(context: &Context) -> Option<Self> {
        context.store.load_local(&format!("{FOLDER}/{}", context.owner()))
    }

    /// The latest first.
    pub fn all(context: &Context) -> Vec<Self> {
        let mut all: Vec<Self> = context.store.all_local(FOLDER);
        all.sort_by_key(|conversation| std::cmp::Reverse(conversation.touched));
        all
    }

    /// Changes a conversation under the lock, since an agent runs tools side by side.
    pub fn update<T>(
        context: &Context,
        owner: &str,
        change: impl FnOnce(&mut Self) -> T,
    ) -> Result<T> {
        context.store.update_local(&format!("{FOLDER}/{owner}"), |conversation: &mut Self| {
            (conversation.owner, conversation.touched) = (owner.into(), context.now);
            change(conversation)
        })
    }

    /// Deletes the files of all but the latest conversations.
    pub fn drop_old(context: &Context) {
        context.store.trim_local(FOLDER, Limit::files(MOST_CONVERSATIONS));
    }

    /// The conversation whose task a `finalize` ends, as far as its session and its goal tell.
    pub fn find_by_goal(context: &Context, goal: Option<&str>) -> Option<Self> {
        let is_meant = |conversation: &Self| match goal {
            Some(goal) => {
                conversation.task.with_earlier().any(|task| tasks::are_alike(goal, &task.goal))
            }
            None => conversation.task.with_earlier().any(|task| !task.edited.is_empty()),
        };
        let guess = || Self::recent(context).find(is_meant);
        Self::load(context).or_else(|| context.is_anonymous().then(guess)?)
    }

    /// The conversation that made just the edits that a `finalize` has found since `began`, else one that made none.
    pub fn find_by_edits(context: &Context, edited: &[RepoPath], began: Time) -> Option<Self> {
        let has_made = |made: &[RepoPath]| {
            made.is_empty()
                || (made.len() == edited.len() && made.iter().all(|path| edited.contains(path)))
        };
        let mut covered = Vec::from_iter(Self::recent(context).filter(|conversation| {
            conversation.touched >= began && has_made(&conversation.task.edited)
        }));
        covered.sort_by_key(|conversation| conversation.task.edited.is_empty());
        covered.into_iter().next()
    }

    fn recent(context: &Context) -> impl Iterator<Item = Self> {
        let is_recent = |conversation: &Self| context.now.0 - conversation.touched.0 < RECENT_MS;
        Self::all(context).into_iter().filter(is_recent)
    }

    /// Notes an event, and says whether it is new. Two sets of hooks can deliver one event, even in
    /// two dialects; with no id for it, the same content twice in a row and at once is one event.
    pub fn admit(&mut self, delivery: &Delivery) -> bool {
        let &Delivery { content, sent, .. } = delivery;
        let id = match (&delivery.call, sent) {
            (Some(call), _) => Some(hash::chain(content, call)),
            (None, sent) => sent.map(|sent| hash::mix(content, sent.0 as u64)),
        };
        let (time, margin) = sent.map_or((Time::real(), 10_000), |sent| (sent, 1000));
        let (last, then) = std::mem::replace(&mut self.last_event, (content, time));
        let is_repeat =
            delivery.call.is_none() && last == content && time.0.abs_diff(then.0) < margin;
        id.is_none_or(|id| push_new(&mut self.events, id, MOST_EVENTS)) && !is_repeat
    }

    /// What the agent or subagent that an event comes from has been told.
    pub fn shown_to(&mut self, delivery: &Delivery) -> &mut Shown {
        let Some(id) = delivery.subagent.as_ref().map(hash::digest) else { return &mut self.shown };
        let index =
            self.subagents.iter().position(|(known, _)| *known == id).unwrap_or_else(|| {
                self.subagents.truncate(MOST_SUBAGENTS - 1);
                self.subagents.insert(0, (id, Shown::default()));
                0
            });
        &mut self.subagents[index].1
    }

    /// The folder in which a command began, if its start was seen.
    pub fn folder_of(&self, command: &str) -> Option<RepoPath> {
        let (id, folder) = self.command_folder.clone()?;
        (id == hash::digest(command)).then_some(folder)
    }

    pub fn add_background_command(&mut self, command: BackgroundCommand) {
        self.in_background.retain(|known| known.id != command.id);
        push_new(&mut self.in_background, command, MOST_IN_BACKGROUND);
    }

    pub fn add_edit(&mut self, edit: Edit) {
        // Reading a file again is expected once it has been edited.
        self.task.reopened.retain(|path| *path != edit.path);
        push_new(&mut self.task.edited, edit.path.clone(), MOST_READ);
        self.edit_log.add(edit);
    }

    /// The conversation as it was before its present task, with that task's open work.
    pub fn at_earlier_task(&self) -> Option<(OpenWork, Self)> {
        let (open_work, task) = *self.task.earlier.clone()?;
        Some((open_work, Self { task, ..self.clone() }))
    }
}

impl TaskActivity {
    fn with_earlier(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(self.earlier.iter().map(|earlier| &earlier.1))
    }

    /// Whether the last turn that changed something ended with its tests passing.
    pub fn has_passed(&self) -> bool {
        self.draft.as_ref().is_some_and(|draft| draft.is_verified)
    }

    pub fn failed(&mut self, id: String) {
        push_new(&mut self.failures, id, MOST_EVENTS);
    }

    /// A long line, or a script of several, is not a command that anyone would run again.
    pub fn ran(&mut self, line: &str, has_passed: bool) {
        let line = redact::text(line.trim()).into_owned();
        self.commands.retain(|known| *known != line);
        if has_passed && line.len() <= limits::ECHO && !line.contains('\n') {
            push_new(&mut self.commands, line, MOST_COMMANDS);
        }
    }

    pub fn read(&mut self, path: RepoPath) {
        if !push_new(&mut self.opened, path.clone(), MOST_READ) {
            push_new(&mut self.reopened, path, MOST_READ);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Conversation, Delivery};
    use crate::base::Time;

    fn delivery(content: u64, call: Option<&str>, sent: i64) -> Delivery {
        Delivery { content, call: call.map(Into::into), sent: Some(Time(sent)), subagent: None }
    }

    #[test]
    fn an_event_that_two_hooks_deliver_counts_once() {
        let mut conversation = Conversation::default();
        assert!(conversation.admit(&delivery(1, Some("call-1"), 5000)));
        assert!(!conversation.admit(&delivery(1, Some("call-1"), 9000)));
        assert!(conversation.admit(&delivery(1, Some("call-2"), 9000)));

        assert!(conversation.admit(&delivery(2, None, 20_000)));
        assert!(!conversation.admit(&delivery(2, None, 20_400)));
        assert!(conversation.admit(&delivery(2, None, 30_000)));
    }
}
