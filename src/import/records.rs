//! The rows of what a conversation has shown. Their ids come from the transcript, so that a second
//! import finds them on record.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::landing::{Change, Landed, Landings};
use super::title;
use crate::base::{RepoPath, Time, hash, limits, redact, text, words};
use crate::changes::history::Commit;
use crate::changes::lines;
use crate::failures::pending::{self, FunctionEdit};
use crate::failures::tested_code::Site;
use crate::map::Role;
use crate::store::python::task_type;
use crate::store::{
    Attempt, Body, FixKind, Kind, MOST_ANCHORS, Occurrence, OccurrenceSource, Origin, Record, Row,
    Verdict, VerdictKind, attempt_note_id, goal_key,
};
use crate::workspace::Context;

const MESSAGE_BYTES: usize = 500;
const MOST_FILES: usize = 50;
/// If more functions changed before a test passed, it is not known which of them fixed it.
const MOST_FUNCTIONS_OF_A_FIX: usize = 3;
/// More tests of one fix would only repeat it.
const MOST_TESTS_OF_A_FIX: usize = 3;

/// One record to import.
pub struct Found {
    pub kind: FoundKind,
    pub summary: String,
    /// Its occurrence, then any verdict on that.
    pub rows: Vec<Row>,
    /// The id under which hooks would have stored it.
    pub id_by_hooks: String,
    /// Whether it happened in this clone.
    pub is_from_here: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FoundKind {
    Strategy,
    Failure,
    Attempt,
}

/// The work that one goal led to.
#[derive(Default)]
pub struct Task {
    pub goal: String,
    pub standing: title::Standing,
    /// The times of its first and last edits.
    pub began: Time,
    pub ended: Time,
    /// The folder and the line of a test that passed after its last edit.
    pub pass: Option<(RepoPath, String)>,
    /// Whether its last test failed.
    pub has_failed: bool,
    /// The agent's last words in the last turn that changed something.
    pub message: String,
}

impl Found {
    fn new(kind: FoundKind, record: String, time: Time, occurrence: Occurrence) -> Self {
        let id = hash::id_of(&["import", &record, &time.0.to_string()]);
        let summary = occurrence.summary.clone();
        let source = OccurrenceSource::Import;
        let occurrence = Occurrence { source, execution: id.clone(), ..occurrence };
        let id_by_hooks = record.clone();
        let row = Row { id, record, time, body: Body::Occurrence(occurrence.into()) };
        Self { kind, summary, rows: vec![row], id_by_hooks, is_from_here: false }
    }

    fn with(mut self, time: Time, verdict: Verdict) -> Self {
        let Row { id, record, .. } = self.rows[0].clone();
        let body = Body::Verdict(Verdict { covers: vec![id.clone()], ..verdict }.into());
        self.rows.push(Row { id: hash::id_of(&[&id, "verdict"]), record, time, body });
        self
    }
}

/// A task leaves a strategy if most of its change landed, some of that code is still there, and its goal
/// or its commit says what it did.
pub fn strategy(
    context: &Context,
    task: &Task,
    changes: &[Change],
    landed: &[Landed],
) -> Option<Found> {
    let lines: usize = landed.iter().map(|it| it.lines.len()).sum();
    let written = net_lines(changes).len();
    let landed =
        Vec::from_iter(landed.iter().filter(|it| Role::from_path(it.site.path()).is_code()));
    let main = landed.first().filter(|_| !task.has_failed && lines * 2 >= written)?;
    let of_commit = || title::of_commit(&landed).filter(|_| is_most_of_commit(context, &landed));
    let title = title::of_goal(&task.goal, task.standing, &landed);
    // A commit that only adds tests or comments is of use only as the answer to a goal.
    let title = title.or_else(|| changes_behaviour(main).then(of_commit)?)?;
    let id = Kind::Strategy.id(&goal_key(&title));
    let anchors = landed.iter().take(MOST_ANCHORS).map(|it| it.anchor(context)).collect_vec();
    if context.place(&anchors[0]).is_lost() {
        return None;
    }
    let edited =
        landed.iter().map(|it| it.site.path().clone()).unique().take(MOST_FILES).collect_vec();
    let (folder, test) = task.pass.clone().unzip();
    let occurrence = Occurrence {
        kind: Kind::Strategy,
        summary: title.clone(),
        detail: text::line(&redact::text(&task.message), MESSAGE_BYTES),
        origin: origin_of(main),
        task_type: task_type::guess(&title).into(),
        goal: title,
        files: edited.clone(),
        edited,
        folder: folder.unwrap_or_default(),
        verified: test.is_some(),
        tests: Vec::from_iter(test),
        patch: Some(function_edit(context, main).patch()),
        anchors,
        ..Occurrence::default()
    };
    let found = Found::new(FoundKind::Strategy, id, task.began, occurrence);
    Some(Found { id_by_hooks: Kind::Strategy.id(&goal_key(&task.goal)), ..found })
}

fn changes_behaviour(landed: &Landed) -> bool {
    let is_code = |line: &String| !lines::code_lines(landed.site.path(), line).is_empty();
    !landed.site.is_test_code() && landed.lines.iter().any(is_code)
}

/// Otherwise the commit's subject may be about other work. Many added lines are too short to be traced,
/// so a third of them is enough.
fn is_most_of_commit(context: &Context, landed: &[&Landed]) -> bool {
    share_of_commit(context, landed).is_some_and(|(own, added)| own * 3 >= added)
}

/// How many lines of code the commit of the main function adds for these changes, and in all. The first
/// commit to have a line may have got it from a merge or a rebase.
fn share_of_commit(context: &Context, landed: &[&Landed]) -> Option<(usize, usize)> {
    let (git, commit) = context.root.git.as_ref().zip(landed[0].commit.as_ref())?;
    let show = ["show", "--format=", "--numstat", "--unified=0", "--no-color", "--no-ext-diff"];
    let shown = git.text(&[&show[..], &[&commit.id]].concat()).ok()?;
    let added = shown.lines().take_while(|line| !line.starts_with("diff ")).filter_map(|line| {
        let [added, _, path] = line.split('\t').collect_array()?;
        Role::from_path(&RepoPath::new(path)?).is_code().then(|| added.parse::<usize>().ok())?
    });
    let new: FxHashSet<&str> =
        shown.lines().filter_map(|line| Some(line.strip_prefix('+')?.trim())).collect();
    let own = landed.iter().filter(|it| it.commit.as_ref().is_some_and(|it| it.id == commit.id));
    let own = own.flat_map(|it| &it.lines).filter(|line| new.contains(line.as_str()));
    Some((own.count(), added.sum()))
}

/// The failures that `fix` mended, if it is a small change to the product's code that was there before
/// the conversation. The others are slips, the first failures of new tests, or of unknown cause.
pub fn fixed(
    landings: &Landings,
    failures: Vec<Record>,
    earlier: &[Change],
    fix: &[Change],
    time: Time,
    spans_turns: bool,
) -> Vec<Found> {
    let context = landings.context;
    if fix.iter().any(|change| Role::from_path(&change.path) != Role::Code) {
        return Vec::new();
    }
    let mut landed = landings.of(fix);
    let lines: usize = landed.iter().map(|it| it.lines.len()).sum();
    landed.retain(|it| it.site.symbol().is_some());
    let edits = landed.iter().map(|it| function_edit(context, it)).collect_vec();
    let own = net_lines(earlier);
    let mends_own_lines =
        fix.iter().any(|it| it.reversed().telling_lines().any(|line| own.contains(line)));
    // Between two turns the user may have made the real fix, so then the test must name the function.
    let is_named = |landed: &Landed| {
        let tests = failures.iter().filter_map(|it| Site::of_anchor(context, it.test_anchor()?));
        let name = landed.site.symbol().map(|symbol| symbol.name());
        tests.into_iter().any(|test| words::names(test.text()).any(|it| Some(it) == name))
    };
    if (spans_turns && !landed.first().is_some_and(is_named))
        || !(1..=MOST_FUNCTIONS_OF_A_FIX).contains(&landed.len())
        || lines * 2 < net_lines(fix).len()
        || landed.iter().any(|it| it.site.is_test_code())
        || mends_own_lines
        || edits.iter().all(FunctionEdit::is_new)
        || context.place(&edits[0].anchor).is_lost()
    {
        return Vec::new();
    }
    let mut verdict = pending::fix_of(&edits);
    verdict.fix_details.kind = FixKind::Bug;
    let brings_it = |_: &&Commit| {
        fix.iter().all(|change| change.telling_lines().next().is_none())
            || share_of_commit(context, &[&landed[0]]).is_some_and(|(own, _)| own > 0)
    };
    let commit = landed[0].commit.as_ref().filter(brings_it);
    if let Some((fix, commit)) = verdict.fix.as_mut().zip(commit) {
        fix.summary = pending::words_of(commit).unwrap_or(fix.summary.clone());
        verdict.fix_details.commit = commit.id.clone();
    }
    let found = |Record { id, latest, last_seen, .. }| {
        Found::new(FoundKind::Failure, id, last_seen, latest).with(time, verdict.clone())
    };
    failures.into_iter().take(MOST_TESTS_OF_A_FIX).map(found).collect()
}

/// The changes that a prompt rejected, if they were then taken back and never landed.
pub fn attempt(
    landings: &Landings,
    goal: &str,
    reason: &str,
    rejected: &[Change],
    later: &[Change],
    has_restored: bool,
) -> Option<Found> {
    let context = landings.context;
    let all = [rejected, later].concat();
    let lasting = net_lines(&all);
    let is_taken_back = |change: &&Change| {
        let is_gone = has_restored || change.telling_lines().all(|line| !lasting.contains(line));
        Role::from_path(&change.path) == Role::Code
            && change.telling_lines().next().is_some()
            && is_gone
            && landings.of(std::slice::from_ref(change)).is_empty()
    };
    // It was made where its old text is again, or where the text that replaced either is.
    let place_of = |change: &Change| {
        let tried: FxHashSet<&str> =
            change.telling_lines().chain(change.hunk.removed().map(str::trim)).collect();
        let replaces = |it: &&Change| {
            it.path == change.path && it.hunk.removed().any(|it| tried.contains(it.trim()))
        };
        let witnesses =
            later.iter().filter(replaces).cloned().chain([change.reversed()]).collect_vec();
        landings.of(&witnesses).into_iter().find(|it| it.site.symbol().is_some())
    };
    let (change, place) =
        rejected.iter().filter(is_taken_back).find_map(|it| Some((it, place_of(it)?)))?;
    let anchor = place.anchor(context);
    let (old, new, text) = (&change.hunk.before, &change.hunk.after, place.site.text());
    let edit = match !old.is_empty() && text.contains(old.as_str()) {
        true => FunctionEdit::of_texts(anchor.clone(), text, &text.replacen(old.as_str(), new, 1)),
        false => FunctionEdit::of_texts(anchor.clone(), old, new),
    };
    let excerpt = edit.excerpt();
    let attempt = Attempt {
        time: change.time,
        diff: FunctionEdit::diff_of([&edit], &excerpt),
        excerpt,
        reason: text::line(&redact::text(reason), limits::ECHO),
        still_failed: false,
        patches: vec![edit.patch()],
    };
    let by_place = format!("a change to {}", place.site.name());
    let title = title::standing_alone(goal).unwrap_or(&by_place);
    let note = Occurrence {
        kind: Kind::Note,
        summary: format!("Tried and taken back: {title}"),
        origin: origin_of(&place),
        files: vec![anchor.path.clone()],
        anchors: vec![anchor],
        ..Occurrence::default()
    };
    let verdict = Verdict { attempt: Some(attempt), ..Verdict::new(VerdictKind::Attempted) };
    let found = Found::new(FoundKind::Attempt, attempt_note_id(title), change.time, note);
    Some(Found { id_by_hooks: attempt_note_id(goal), ..found.with(change.time, verdict) })
}

/// The lines that some changes added, without those that a later one of them removed.
fn net_lines(changes: &[Change]) -> FxHashSet<&str> {
    let mut lines = FxHashSet::default();
    for change in changes {
        change.hunk.removed().for_each(|line| _ = lines.remove(line.trim()));
        lines.extend(change.telling_lines());
    }
    lines
}

fn function_edit(context: &Context, landed: &Landed) -> FunctionEdit {
    let texts = landed.texts();
    FunctionEdit::of_texts(landed.anchor(context), &texts.before, &texts.after)
}

fn origin_of(landed: &Landed) -> Origin {
    Origin { commit: landed.commit.iter().map(|it| it.id.clone()).collect(), ..Origin::default() }
}
