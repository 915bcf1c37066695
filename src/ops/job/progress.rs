//! `job progress`: what a job is doing, in a line for each step.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::show::{CHOICES, heading};
use crate::base::{Result, Time, limits, text};
use crate::ops::paging::Paging;
use crate::ops::reply::{Output, Reply};
use crate::ops::{Choices, Request};
use crate::runner::event_log::LoggedEvent;
use crate::runner::jobs::{Job, Status};
use crate::workspace::Context;

/// A model may think for a minute or two, and a build may take as long.
const LONG_SILENCE_SECONDS: i64 = 120;

/// Show what a job's agent has done so far, a short line for each step, and how long it has been silent
#[derive(Deserialize, JsonSchema)]
pub struct Progress {
    /// The job's id
    id: String,
    /// Go on from the `next_cursor` of an earlier reply
    #[serde(default)]
    cursor: usize,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize)]
struct ProgressPage {
    job_id: String,
    status: Status,
    lines: Vec<Line>,
    /// How many lines there are on all pages.
    total: usize,
    next_cursor: usize,
    has_more: bool,
    /// The latest line, whatever the page.
    last_line: Option<String>,
    /// The time of the latest event of any kind.
    last_seen_at: Option<String>,
    /// `None` unless the job is running.
    silent_seconds: Option<i64>,
}

#[derive(Clone, Serialize)]
struct Line {
    /// The position of its event, so that `job events` can give all of it.
    cursor: usize,
    timestamp: String,
    text: String,
}

impl Line {
    fn from_event(event: &LoggedEvent) -> Option<Self> {
        let prefix = match event.kind().as_str() {
            "text" => "",
            "command" => "$ ",
            "edit" => "edited ",
            _ => return None,
        };
        let text = text::line(&format!("{prefix}{}", event.details()), limits::ECHO);
        Some(Self { cursor: event.cursor, timestamp: event.timestamp(), text })
    }
}

impl Request for Progress {
    const POSITIONAL: Option<&'static str> = Some("id");
    const CHOICES: Option<Choices> = Some(CHOICES);

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let job = Job::find(context, &self.id)?;
        let events = job.events(context);
        let all = events.iter().filter_map(Line::from_event).collect_vec();
        let unread = all.iter().filter(|line| line.cursor > self.cursor);
        let lines = self.paging.cut(unread).cloned().collect_vec();
        let next_cursor = lines.last().map_or(self.cursor.min(events.len()), |last| last.cursor);
        let last_seen_at = events.last().map(LoggedEvent::timestamp);
        let silent_since =
            last_seen_at.as_deref().and_then(Time::parse).filter(|_| job.status == Status::Running);
        let page = ProgressPage {
            job_id: job.job_id.clone(),
            status: job.status,
            lines,
            total: all.len(),
            next_cursor,
            has_more: all.last().is_some_and(|last| last.cursor > next_cursor),
            last_line: all.last().map(|last| last.text.clone()),
            last_seen_at,
            silent_seconds: silent_since.map(|it| (context.now.seconds() - it.seconds()).max(0)),
        };
        let text = heading(context, &job) + &page.text();
        Ok(Output::new(page, text))
    }
}

impl ProgressPage {
    fn text(&self) -> String {
        let mut text: String = self.lines.iter().map(|line| format!("  {}\n", line.text)).collect();
        if self.total == 0 {
            text += "Its agent has reported nothing.\n";
        }
        if self.has_more {
            text += &format!("There is more; read on with --cursor {}.\n", self.next_cursor);
        }
        if let Some(seconds) = self.silent_seconds.filter(|it| *it >= LONG_SILENCE_SECONDS) {
            text += &format!(
                "It has been silent for {} minutes. `aictx job cancel {}` stops it.\n",
                seconds / 60,
                self.job_id
            );
        }
        text
    }
}
