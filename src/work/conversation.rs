//! What the hooks know of one agent's conversation. Each hook is a process of its own, so this
//! lives under `local/` between them.

use serde::{Deserialize, Serialize};

use super::authorship::{Claim, Traces};
use super::open_work::OpenWork;
use super::tasks;
use crate::base::fs::ChecksummedFile;
use crate::base::{RepoPath, Result, Time, hash};
use crate::workspace::Context;

const FOLDER: &str = "conversations";
const MOST_CONVERSATIONS: usize = 50;
const MOST_EVENTS: usize = 128;
const MOST_TOLD: usize = 2000;
const MOST_READ: usize = 200;
/// A `finalize` that names no session is never taken for one that has been quiet for longer.
const RECENT_MS: i64 = 12 * 3_600_000;

#[derive(Default, Clone, Serialize, Deserialize)]
pub struct Conversation {
    pub owner: String,
    pub touched: Time,
    events: Vec<u64>,
    /// The content of the last event, and when it was sent.
    last_event: (u64, Time),
    told: Vec<u64>,
    /// Notes that wait for an event whose reply reaches the model.
    pub waiting: Vec<String>,
    pub is_in_turn: bool,
    /// Whether a hook has run since aictx itself last started the agent.
    pub has_hooks: bool,
    /// The hash of the first word of each aictx command or tool that it is about to call.
    pub calls: Vec<u64>,
    /// The agent's last message, where that comes apart from the turn's end.
    pub said: String,
    /// The hash of the command that is about to run, and its folder. After a `cd`, the event that
    /// follows names another.
    pub command_folder: Option<(u64, RepoPath)>,
    pub traces: Traces,
    pub task: TaskActivity,
}

/// What has happened since the task began, or since it was last finalized.
#[derive(Default, Clone, Serialize, Deserialize)]
pub struct TaskActivity {
    pub goal: String,
    pub opened: Vec<RepoPath>,
    pub reopened: Vec<RepoPath>,
    pub edited: Vec<RepoPath>,
    /// The ids of the failures that its commands showed.
    pub failures: Vec<String>,
    /// Whether the run of a session or a job ended badly.
    pub has_broken_off: bool,
    pub draft: Option<Draft>,
    /// The last task that changed something. A prompt such as "Commit it" reads like a new task, so
    /// until this one changes something, a pass or a `finalize` is still about that.
    pub earlier: Option<Box<(OpenWork, TaskActivity)>>,
}

/// What the end of a turn has recorded. A `finalize` takes its place.
#[derive(Default, Clone, Serialize, Deserialize)]
pub struct Draft {
    pub handoff: String,
    /// The id of a strategy, with the id of one of its rows.
    pub strategies: Vec<(String, String)>,
    /// A hash of the edited files as they were.
    pub code: u64,
    pub is_verified: bool,
    /// Each changed symbol, as its file and name.
    pub symbols: Vec<(RepoPath, String)>,
}

/// How an event is known again.
pub struct Delivery {
    pub content: u64,
    /// The agent's id for the tool call, if it gives one.
    pub call: Option<String>,
    pub sent: Option<Time>,
}

impl ChecksummedFile for Conversation {
    const LAYOUT: u64 = 2;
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

    pub fn drop_old(context: &Context) {
        context.store.trim_local(FOLDER, MOST_CONVERSATIONS);
        OpenWork::drop_old(context);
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
        let is_echo =
            delivery.call.is_none() && last == content && time.0.abs_diff(then.0) < margin;
        id.is_none_or(|id| keep(&mut self.events, id, MOST_EVENTS)) && !is_echo
    }

    /// Notes that the model is told of something, and says whether that is news to it.
    pub fn mark_shown(&mut self, key: &str) -> bool {
        keep(&mut self.told, hash::of(key), MOST_TOLD)
    }

    pub fn was_shown(&self, key: &str) -> bool {
        self.told.contains(&hash::of(key))
    }

    pub fn wrote(&mut self, claim: Claim) {
        // To read a file again after an edit is no sign of going round in circles.
        self.task.reopened.retain(|path| *path != claim.path);
        keep(&mut self.task.edited, claim.path.clone(), MOST_READ);
        self.traces.claim(claim);
    }

    /// The conversation as it was before its present task, with that task's open work.
    pub fn at_earlier_task(&self) -> Option<(OpenWork, Self)> {
        let (open_work, task) = *self.task.earlier.clone()?;
        Some((open_work, Self { task, ..self.clone() }))
    }

    pub fn lose_context(&mut self) {
        self.told.clear();
        self.waiting.clear();
    }
}

impl TaskActivity {
    fn with_earlier(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(self.earlier.iter().map(|earlier| &earlier.1))
    }

    pub fn failed(&mut self, id: String) {
        keep(&mut self.failures, id, MOST_EVENTS);
    }

    pub fn read(&mut self, path: RepoPath) {
        if !keep(&mut self.opened, path.clone(), MOST_READ) {
            keep(&mut self.reopened, path, MOST_READ);
        }
    }
}

/// Adds what is not there yet, in place of the oldest if there are `most`, and says whether it did.
pub(super) fn keep<T: PartialEq>(items: &mut Vec<T>, item: T, most: usize) -> bool {
    let is_new = !items.contains(&item);
    if is_new {
        items.drain(..(items.len() + 1).saturating_sub(most));
        items.push(item);
    }
    is_new
}
