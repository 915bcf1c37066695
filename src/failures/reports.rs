//! Finding the reports that test runners and analysers leave in the work tree, and recording each
//! new one once.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::record::{self, CommandRun};
use super::sightings::Channel;
use crate::base::fs::ChecksummedFile;
use crate::base::platform::Stamp;
use crate::base::settings::Settings;
use crate::base::{RepoPath, Result, Time, fs, hash, text};
use crate::changes::snapshot::has_changed_since;
use crate::commands::output;
use crate::projects;
use crate::workspace::Context;

const EXTENSIONS: &[&str] = &["xml", "trx", "sarif"];
/// Where tools write their reports, from the folder of a project. That folder is searched too.
const USUAL_FOLDERS: &[&str] = &[
    "target/surefire-reports",
    "target/failsafe-reports",
    "target/test-reports",
    "target/nextest",
    "build/test-results",
    "build/reports",
    "build/logs",
    "TestResults",
    "test-results",
    "test-reports",
    "reports",
];
/// How many levels of folders below one of those are searched.
const DEPTH: usize = 2;
const MOST_FOLDERS: usize = 2000;
const REPORT_BYTES: usize = 64 << 20;
/// The attributes in which JUnit, TRX, NUnit and xUnit reports say when they were made.
const DATES: &[&str] = &[" timestamp=\"", " creation=\"", " start-time=\"", " run-time=\""];
const SEEN_FILE: &str = "reports";
const MOST_SEEN: usize = 5000;
/// A file system's clock may be this far behind the system's.
const CLOCK_MS: i64 = 20;

/// The reports of a repository, and the folders in which one may appear.
#[derive(Default)]
pub struct Reports {
    /// With the folders above them, where they may yet be made.
    pub folders: Vec<PathBuf>,
    /// Each with the project that it belongs to.
    files: BTreeMap<RepoPath, RepoPath>,
}

/// The hashes of the path and content of each report when it was last read, the newest first.
#[derive(Default, Serialize, Deserialize)]
struct Seen(Vec<(u64, u64)>);

impl ChecksummedFile for Seen {
    const LAYOUT: u64 = 1;
}

/// A report that has been read.
struct Report {
    path: RepoPath,
    written: Time,
    text: String,
}

pub fn may_be_report(path: &Path) -> bool {
    path.extension().is_some_and(|it| EXTENSIONS.iter().any(|known| it == *known))
}

impl Reports {
    /// Lists a few folders in each project, and reads no file.
    pub fn find(context: &Context) -> Result<Self> {
        let mut reports = Self::default();
        let files = context.code.map()?.files.iter().map(|file| &file.path);
        let is_project = |path: &&RepoPath| projects::is_manifest(path) || path.ends_with("proj");
        let projects = files.filter(is_project).filter_map(RepoPath::parent);
        for project in [RepoPath::default()].into_iter().chain(projects).unique() {
            reports.add_folder(context, &project, &project, 0);
            for place in USUAL_FOLDERS.iter().filter_map(|folder| project.join(folder)) {
                reports.add_place(context, &project, &place);
            }
        }
        // A broken settings file is reported by the commands that need it.
        let named = Settings::load(context.root).map(|it| it.report_paths).unwrap_or_default();
        for place in named
            .iter()
            .flat_map(|pattern| expand(context, pattern, &mut reports.folders))
            .collect_vec()
        {
            reports.add_place(context, &projects::containing(context, &place), &place);
        }
        reports.folders.sort();
        reports.folders.dedup();
        Ok(reports)
    }

    /// Adds a file or a folder, and the nearest folder above it that exists.
    fn add_place(&mut self, context: &Context, project: &RepoPath, place: &RepoPath) {
        let mut above = std::iter::successors(place.parent(), RepoPath::parent);
        self.folders.extend(above.find_map(|folder| existing_folder(context, &folder)));
        if context.on_disk(place).is_some_and(|path| path.is_file()) {
            self.files.entry(place.clone()).or_insert_with(|| project.clone());
        }
        self.add_folder(context, project, place, DEPTH);
    }

    fn add_folder(
        &mut self,
        context: &Context,
        project: &RepoPath,
        folder: &RepoPath,
        depth: usize,
    ) {
        let Some(path) =
            existing_folder(context, folder).filter(|_| self.folders.len() < MOST_FOLDERS)
        else {
            return;
        };
        for entry in path.read_dir().into_iter().flatten().flatten() {
            let child = folder.child(&entry.file_name().to_string_lossy());
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) && depth > 0 {
                self.add_folder(context, project, &child, depth - 1);
            } else if may_be_report(&entry.path()) {
                self.files.entry(child).or_insert_with(|| project.clone());
            }
        }
        self.folders.push(path);
    }

    /// Records the reports that were written after `since`, those of one project as one run.
    pub fn record_new(&self, context: &Context, since: Time) -> Result<()> {
        let read = |(path, project): (&RepoPath, &RepoPath)| {
            Some((project.clone(), Report::read(context, path, since)?))
        };
        let mut new = self.files.iter().filter_map(read).collect_vec();
        if new.is_empty() {
            return Ok(());
        }
        // A checkout writes the reports that git tracks, which are some test's data.
        if let Some(git) = &context.root.git {
            let tracked: FxHashSet<RepoPath> =
                git.paths(&["ls-files", "-z"])?.into_iter().collect();
            new.retain(|(_, report)| !tracked.contains(&report.path));
        }
        context.store.update_local(SEEN_FILE, |seen: &mut Seen| {
            new.retain(|(_, report)| seen.add(report));
        })?;
        for (project, reports) in new.into_iter().into_group_map() {
            // An analyser's reports are settled by its own next one, whatever the tests did.
            let (analyses, tests): (Vec<_>, Vec<_>) =
                reports.into_iter().partition(Report::is_sarif);
            for run in analyses.chunks(1).chain([&tests[..]]) {
                record_run(context, &project, run)?;
            }
        }
        Ok(())
    }
}

fn record_run(context: &Context, project: &RepoPath, reports: &[Report]) -> Result<()> {
    let Some(written) = reports.iter().map(|report| report.written).min() else { return Ok(()) };
    if has_changed_since(context, written)? {
        return Ok(());
    }
    let texts = reports.iter().map(|report| report.text.as_str()).collect_vec();
    let run = CommandRun {
        output: texts[0],
        more_outputs: &texts[1..],
        folder: Some(project.clone()),
        channel: Channel::Report,
        started: Some(Time(written.0 - CLOCK_MS)),
        ..CommandRun::default()
    };
    record::record_in_turn(context, run).map(drop)
}

impl Report {
    /// `None` for a file that is old, is no report, or is still being written.
    fn read(context: &Context, path: &RepoPath, since: Time) -> Option<Self> {
        let file = context.on_disk(path)?;
        Stamp::read(&file).filter(|stamp| stamp.changed() >= since)?;
        // A copy or an archive may keep the time at which it was first written.
        let written = Time::from_system(file.metadata().ok()?.modified().ok()?);
        let bytes = fs::read(&file, REPORT_BYTES).ok().filter(|_| written >= since)?;
        let text = text::decode_any(&bytes).into_owned();
        output::read_report(&text)?;
        Some(Self { path: path.clone(), written, text })
    }

    fn is_sarif(&self) -> bool {
        self.text.trim_start().starts_with('{')
    }
}

impl Seen {
    /// Whether this version of the report is new to every server of the work tree.
    fn add(&mut self, report: &Report) -> bool {
        let path = hash::digest(&*report.path);
        let text = hash::digest(&report.text);
        // A report that holds the time of its run is the same one wherever it is copied to.
        let is_dated = DATES.iter().any(|attribute| report.text.contains(attribute));
        let entry =
            if is_dated { (text, text) } else { (path, hash::mix(text, report.written.0 as u64)) };
        let is_new = !self.0.contains(&entry);
        self.0.retain(|known| known.0 != entry.0);
        self.0.insert(0, entry);
        self.0.truncate(MOST_SEEN);
        is_new
    }
}

/// A link to a folder is not followed.
fn existing_folder(context: &Context, folder: &RepoPath) -> Option<PathBuf> {
    let path =
        if folder.is_empty() { context.root.path.clone() } else { context.on_disk(folder)?.into() };
    path.symlink_metadata().is_ok_and(|found| found.is_dir()).then_some(path)
}

/// The paths that fit a setting, in whose parts `*` stands for any text. The folders that are
/// listed on the way are added to `listed`.
fn expand(context: &Context, pattern: &str, listed: &mut Vec<PathBuf>) -> Vec<RepoPath> {
    let mut paths = vec![RepoPath::default()];
    for part in pattern.split(['/', '\\']).filter(|part| !part.is_empty()) {
        let Some((start, end)) = part.split_once('*') else {
            paths = paths.iter().filter_map(|path| path.join(part)).collect();
            continue;
        };
        let end = end.trim_start_matches('*');
        let mut fitting = Vec::new();
        for path in paths {
            let mut above = std::iter::successors(Some(path.clone()), RepoPath::parent);
            listed.extend(above.find_map(|folder| existing_folder(context, &folder)));
            let entries = existing_folder(context, &path).and_then(|it| it.read_dir().ok());
            let names = entries.into_iter().flatten().flatten().map(|it| it.file_name());
            let names = names.filter_map(|name| name.into_string().ok());
            let fits = |name: &String| name.strip_prefix(start).is_some_and(|it| it.ends_with(end));
            fitting.extend(
                names.filter(fits).filter(|it| !it.starts_with('.')).map(|it| path.child(&it)),
            );
        }
        fitting.truncate(MOST_FOLDERS);
        paths = fitting;
    }
    paths
}
