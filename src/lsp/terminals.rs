//! The commands that are running in an editor's terminals, whose output comes as `aictx/output`.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::editor::Message;
use super::extensions::{Observed, TerminalOutput};
use super::project::Project;
use crate::base::feed::Feed;
use crate::base::{Result, Time, limits, locked};
use crate::failures::live::LiveRun;
use crate::failures::record::RecordedRun;
use crate::failures::sightings::Channel;
use crate::workspace::Caller;

/// More commands than this at once are not followed.
const MOST_RUNNING: usize = 64;

/// The commands that have not ended, by the editor's id for each.
#[derive(Default)]
pub struct Terminals {
    running: Mutex<FxHashMap<String, Running>>,
    /// Is disconnected once the command that ended last has been recorded.
    last_recorded: Mutex<Option<Receiver<()>>>,
}

struct Running {
    feed: Arc<Feed>,
    end: Sender<End>,
}

/// Commands are recorded in the order in which they ended, so that no pass comes before its failure.
struct End {
    exit_code: Option<i32>,
    previous: Option<Receiver<()>>,
    _recorded: Sender<()>,
}

impl Terminals {
    /// `find` gives the project and the folder of a new command.
    pub fn receive(
        &self,
        message: TerminalOutput,
        find: impl FnOnce(Option<&str>) -> Result<(Arc<Project>, Option<PathBuf>)>,
    ) {
        let TerminalOutput { id, repo, command, output, ended, exit_code } = message;
        let mut running = locked(&self.running);
        if let Some(command) = command.filter(|_| running.len() < MOST_RUNNING)
            && let Ok((project, folder)) = find(repo.as_deref())
            && let Some(replaced) = running.insert(id.clone(), start(project, folder, command))
        {
            replaced.feed.end();
        }
        if let Some(command) = running.get(&id).filter(|_| !output.is_empty()) {
            command.feed.push(output.as_bytes());
        }
        if ended && let Some(command) = running.remove(&id) {
            let (recorded, waiting) = channel();
            let previous = locked(&self.last_recorded).replace(waiting);
            let _ = command.end.send(End { exit_code, previous, _recorded: recorded });
            command.feed.end();
        }
    }
}

fn start(project: Arc<Project>, folder: Option<PathBuf>, command: String) -> Running {
    let (end, ends) = channel::<End>();
    let running = Running { feed: Arc::default(), end };
    let (feed, started) = (running.feed.clone(), Time::real());
    let follow = move || {
        let open = || {
            let caller = Caller { folder: folder.clone(), is_automatic: true, ..Caller::default() };
            project.workspace.context(caller)
        };
        let report = |recorded: Result<RecordedRun>| match recorded {
            Ok(run) if run.is_empty() => {}
            Ok(run) => project.editor.send(Message::Observed(Observed::new(project.repo(), &run))),
            Err(error) => tracing::warn!("{error}"),
        };
        let mut run = LiveRun::new(&open, &command, Channel::Terminal, started);
        run.follow(&feed, report);
        if let Ok(end) = ends.recv() {
            let _ = end.previous.as_ref().map(Receiver::recv);
            report(run.finish(&feed, end.exit_code));
        }
    };
    let _ = std::thread::Builder::new().stack_size(limits::STACK).spawn(follow);
    running
}
