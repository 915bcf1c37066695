//! Jobs: unattended runs, each in a worktree of its own. A job's supervisor holds an OS lock from
//! before the job is visible until after its last state is written, so a live state with a free lock
//! is a crash.

mod gate;
pub mod git;
pub mod modes;
mod review;
mod spec;
pub mod supervisor;
mod undo;

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::git::{Target, Trees};
pub use self::spec::{Mode, Order};
use super::provider::{Ability, Usage};
use crate::base::fs::Lock;
use crate::base::json::merged;
use crate::base::settings::Settings;
use crate::base::{Error, IoContext, Result, Time, hash, platform, redact, store_dir};
use crate::workspace::Context;

const FOLDER: &str = "local/jobs";
pub const POLL: Duration = Duration::from_millis(50);
/// How long a research report stands.
const RESEARCH_DAYS: i64 = 30;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    #[default]
    Pending,
    Running,
    Completed,
    Failed,
    Cancelled,
    Crashed,
}

impl Status {
    pub fn is_live(self) -> bool {
        matches!(self, Self::Pending | Self::Running)
    }

    pub fn name(self) -> &'static str {
        ["pending", "running", "completed", "failed", "cancelled", "crashed"][self as usize]
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Job {
    pub job_id: String,
    pub status: Status,
    #[serde(flatten)]
    pub order: Order,
    pub target: Target,
    pub created_at: String,
    pub created_ms: Time,
    pub ended_at: Option<String>,
    /// The job that was waiting when this one came, and that starts first.
    pub queued_behind: Option<String>,
    /// Equal for read-only jobs that are bound to ask the same of the same content.
    pub fingerprint: Option<String>,
    pub worktree_path: PathBuf,
    pub worktree_branch: String,
    pub worktree_base: String,
    /// The commit on that branch that holds its edits.
    pub commit: Option<String>,
    /// Its worktree when that commit was the whole of its work, with whatever the gate left there.
    pub left_tree: Option<String>,
    pub files: Vec<String>,
    pub applied: bool,
    /// The provider that answered last, which after a fallback is not the one that was asked for.
    pub answered_by: Option<String>,
    pub result: String,
    pub error: Option<String>,
    pub rounds: u32,
    pub gate: Option<Gate>,
    pub findings: Vec<review::Finding>,
    pub report: Option<Value>,
    pub usage: Usage,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Gate {
    /// `passed`, `failed` or `skipped`.
    pub status: String,
    pub commands: Vec<String>,
    /// Why it failed.
    pub detail: String,
}

/// What an event or a turn says, besides its type and time.
pub fn told(event: &Value) -> String {
    let fields = event.as_object().into_iter().flatten().filter(|(key, value)| {
        !["type", "timestamp", "run_id"].contains(&key.as_str()) && !value.is_null()
    });
    let said = |(key, value): (&String, &Value)| {
        value
            .as_str()
            .map_or_else(|| format!("{} {value}", key.replace('_', " ")), |text| text.trim().into())
    };
    Vec::from_iter(fields.map(said)).join(" · ")
}

impl Job {
    /// Checks an order, and starts its supervisor. With `may_replay`, an earlier job that asked the
    /// same of the same content is given instead, with `true`.
    pub fn submit(
        context: &Context,
        mut order: Order,
        target: Option<&str>,
        may_replay: bool,
    ) -> Result<(Self, bool)> {
        context.root.require_repository()?;
        order.settle(&Settings::of(context.root)?)?;
        let trees = Trees::of(context.root)?;
        let target = trees.target(context, target, order.mode == Mode::Review)?;
        let content =
            if order.mode == Mode::Research { String::new() } else { trees.content_of(&target)? };
        let asked = json!(Order { timeout: 0, ..order.clone() }).to_string();
        let fingerprint =
            order.policy.contains(&Ability::ReadOnly).then(|| hash::id_of(&[&asked, &content]));
        let all = Self::all(context);
        let is_answer = |job: &&Self| {
            let is_current = order.mode != Mode::Research
                || job.created_ms.days_until(context.now) < RESEARCH_DAYS;
            fingerprint.is_some()
                && job.fingerprint == fingerprint
                && job.status == Status::Completed
                && is_current
                && job.answered_by.as_ref() == Some(&order.provider)
        };
        if let Some(earlier) = all.iter().find(is_answer).filter(|_| may_replay) {
            return Ok((earlier.clone(), true));
        }

        let job_id = format!("job_{:.12}", hash::random_id());
        order.task = redact::text(&order.task).into_owned();
        let job = Self {
            worktree_path: store_dir::path(&context.root.path, &format!("{FOLDER}/{job_id}/tree")),
            worktree_branch: format!("aictx/{job_id}"),
            worktree_base: target.commit.clone(),
            created_at: context.now.to_string(),
            created_ms: context.now,
            queued_behind: all
                .iter()
                .find(|job| job.status == Status::Pending)
                .map(|job| job.job_id.clone()),
            job_id,
            order,
            target,
            fingerprint,
            ..Self::default()
        };
        job.start(context)?;
        Ok((job, false))
    }

    /// The supervisor inherits the lock as its standard input.
    fn start(&self, context: &Context) -> Result<()> {
        let lock = Lock::take(
            &store_dir::make_room_for(&context.root.path, &self.file("lock"))?,
            Lock::PATIENCE,
        )?;
        self.save(context)?;
        self.tell(context, json!({"type": "status", "status": self.status}));
        let program = crate::base::process::own_program()?;
        let mut command = Command::new(&program);
        command.args(["internal", "supervise", &self.job_id]).current_dir(&context.root.path);
        command
            .env_remove(platform::process_tree::MARK)
            .env_remove(crate::workspace::SESSION_VARIABLE);
        let spawned =
            command.stdin(lock.into_file()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        let mut child = spawned.cannot("run", &program)?;
        // A server would otherwise collect zombies.
        std::thread::spawn(move || child.wait());
        Ok(())
    }

    fn file(&self, name: &str) -> String {
        format!("{FOLDER}/{}/{name}", self.job_id)
    }

    fn read(context: &Context, id: &str) -> Option<Self> {
        let job: Self =
            serde_json::from_value(context.store.json(&format!("{FOLDER}/{id}/job.json"))?).ok()?;
        let is_hash = |id: &String| crate::base::git::object_id(id).is_some();
        // The file says where to delete and what to apply, so it is believed only if it is well formed.
        let worktree_path = store_dir::path(&context.root.path, &format!("{FOLDER}/{id}/tree"));
        (job.job_id == id && is_hash(&job.worktree_base) && job.commit.iter().all(is_hash))
            .then(|| Self { worktree_path, worktree_branch: format!("aictx/{id}"), ..job })
    }

    /// A job whose supervisor has died is marked here, by whoever looks first.
    fn load(context: &Context, id: &str) -> Option<Self> {
        let job = Self::read(context, id)?;
        if !job.status.is_live()
            || Lock::is_held(&store_dir::path(&context.root.path, &job.file("lock")))
        {
            return Some(job);
        }
        let mut job = Self::read(context, id)?;
        if job.status.is_live() {
            platform::process_tree::end(None, id);
            job.error = Some("its supervisor was killed; its worktree is kept".into());
            let _ = job.move_to(context, Status::Crashed);
        }
        Some(job)
    }

    pub fn find(context: &Context, id: &str) -> Result<Self> {
        Self::load(context, store_dir::check_name("a job's id", id)?).ok_or_else(|| {
            Error::not_found(format!("there is no job `{id}`"), "`aictx job list` names them")
        })
    }

    /// The latest first.
    pub fn all(context: &Context) -> Vec<Self> {
        let mut all = Vec::from_iter(
            context.store.names_in(FOLDER).iter().filter_map(|id| Self::load(context, id)),
        );
        all.sort_by_key(|job| std::cmp::Reverse(job.created_ms));
        all
    }

    fn save(&self, context: &Context) -> Result<()> {
        context.store.update_json(&self.file("job.json"), |file| *file = json!(self))
    }

    /// The event comes first, so that whoever sees an ended job can read all of its events.
    fn move_to(&mut self, context: &Context, status: Status) -> Result<()> {
        (self.status, self.ended_at) =
            (status, (!status.is_live()).then(|| Time::now().to_string()));
        self.tell(context, json!({"type": "status", "status": status, "error": self.error}));
        self.save(context)
    }

    fn tell(&self, context: &Context, event: Value) {
        let event = merged(event, json!({"timestamp": Time::now().to_string()}));
        let _ = context
            .store
            .add_rows(&self.file("events.jsonl"), vec![event])
            .inspect_err(|error| tracing::warn!("{error}"));
    }

    pub fn events(&self, context: &Context) -> Vec<Value> {
        context.store.rows(&self.file("events.jsonl"))
    }

    /// Returns once it has ended, or the caller has given up.
    pub fn wait(mut self, context: &Context) -> Result<Self> {
        while self.status.is_live() && !context.control.is_cancelled() {
            std::thread::sleep(POLL);
            self = Self::find(context, &self.job_id)?;
        }
        Ok(self)
    }

    pub fn cancel(self, context: &Context) -> Result<Self> {
        if self.status.is_live() {
            context.store.export(&self.file("cancel"), "")?;
            Lock::take(&store_dir::path(&context.root.path, &self.file("lock")), Lock::PATIENCE)?;
        }
        Self::find(context, &self.job_id)
    }

    pub fn is_blocked(&self) -> bool {
        self.gate.as_ref().is_some_and(|gate| gate.status == "failed")
    }

    pub fn patch(&self, context: &Context) -> Result<Vec<u8>> {
        self.commit.as_ref().map_or(Ok(Vec::new()), |commit| {
            Trees::of(context.root)?.patch(&self.worktree_base, commit)
        })
    }

    /// Changes the user's files, all of them or none.
    pub fn apply(mut self, context: &Context, is_forced: bool) -> Result<Self> {
        let (id, trees) = (self.job_id.clone(), Trees::of(context.root)?);
        if self.applied {
            return Err(Error::invalid(
                format!("the job {id} has been applied already"),
                "`git diff` shows what it changed",
            ));
        }
        if self.status.is_live() || (self.status != Status::Completed && !is_forced) {
            let hint = if self.status.is_live() {
                "wait for it to end"
            } else {
                "read `aictx job show`; --force applies its work all the same"
            };
            return Err(Error::invalid(format!("the job {id} is {}", self.status.name()), hint));
        }
        if self.commit.is_none() && self.status != Status::Completed && self.worktree_path.is_dir()
        {
            trees.collect(&mut self)?;
            self.left_tree = trees.state_of(&self).ok();
        }
        let commit = self.commit.as_ref().ok_or_else(|| {
            Error::invalid(
                format!("the job {id} changed nothing"),
                "`aictx job show` has its answer",
            )
        })?;
        trees.apply(&self.worktree_base, commit)?;
        self.applied = true;
        self.save(context).map(|()| self)
    }

    /// Why it must stay, if it must.
    pub fn reason_to_keep(&self, context: &Context) -> Option<&'static str> {
        let is_report = self.order.mode == Mode::Research && self.status == Status::Completed;
        match () {
            _ if self.status.is_live() => Some("it has not ended"),
            _ if is_report && self.created_ms.days_until(context.now) < RESEARCH_DAYS => {
                Some("its report is under 30 days old")
            }
            _ if !self.applied && self.commit.is_some() => Some("its work has not been applied"),
            _ => match Trees::of(context.root).and_then(|trees| trees.has_loose_work(self)) {
                Ok(has_work) => {
                    has_work.then_some("its worktree holds edits that have not been applied")
                }
                Err(_) => Some("its worktree cannot be read"),
            },
        }
    }

    pub fn remove(&self, context: &Context) -> Result<()> {
        Trees::of(context.root)?.remove(self)?;
        let folder = store_dir::path(&context.root.path, &self.file(""));
        std::fs::remove_dir_all(&folder).cannot("remove", &folder)
    }
}
