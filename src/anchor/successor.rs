//! Choosing, among today's code, the one piece that an anchor's has become.

use std::sync::Arc;

use super::profile::{Family, Profile, Sought, Step};
use super::rivals;
use crate::base::RepoPath;
use crate::map::{Outline, Symbol};

/// About the error of a sketch. Candidates that are closer than this cannot be told apart.
const CLEAR_LEAD: f32 = 0.05;
/// Code stays in its file far more often than it leaves.
const AT_HOME: f32 = 0.3;
/// Enough for one folder's name to decide between copies of a file that moved together.
const NEARBY: f32 = 0.3;

pub struct Candidate<'a> {
    pub path: &'a RepoPath,
    pub outline: &'a Outline,
    pub symbol: Option<&'a Symbol>,
    profile: Profile,
    at_home: bool,
}

/// The code that is like enough to an anchor's, and is not marked as its rival.
pub struct Scene<'a> {
    sought: &'a Sought,
    /// The symbols of the anchor's file today.
    home: Vec<Profile>,
    candidates: Vec<Candidate<'a>>,
}

impl<'a> Scene<'a> {
    pub fn new(sought: &'a Sought, home: &RepoPath, files: &'a [(Arc<Outline>, RepoPath)]) -> Self {
        let Sought { anchor, profile: ours } = sought;
        let mut scene = Self { sought, home: Vec::new(), candidates: Vec::new() };
        let own = files.iter().find(|(_, path)| path == home).map(|(outline, _)| outline);
        for (outline, path) in files {
            let at_home = path == home;
            let (step, symbols) = if at_home {
                let (owner, _) = anchor.symbol.as_deref().and_then(|s| s.rsplit_once('.')).unzip();
                let stays = |owner| outline.symbols.iter().any(|symbol| symbol.owner() == owner);
                // Nothing less alike than this passes under another name.
                let is_near = |symbol: &&Symbol| {
                    ours.likeness(symbol.body, &symbol.sketch).share >= 0.5
                        || anchor.symbol.as_ref().is_some_and(|name| name.ends_with(symbol.name()))
                };
                let step = Step::Home { owner_gone: owner.is_some_and(|owner| !stays(owner)) };
                (step, outline.symbols.iter().filter(is_near).map(Some).collect())
            } else {
                let same_file_name = path.name() == anchor.path.name();
                let step = Step::Away { file_gone: own.is_none(), same_file_name };
                (step, sought.candidates(path, outline))
            };
            for symbol in symbols {
                let profile = Profile::of(path, outline, symbol);
                if ours.may_become(&profile, step)
                    && !rivals::include(anchor, path, &profile, at_home)
                {
                    scene.candidates.push(Candidate { path, outline, symbol, profile, at_home });
                }
            }
        }
        if let Some(own) = own.filter(|_| !scene.is_empty()) {
            scene.home =
                own.symbols.iter().map(|symbol| Profile::of(home, own, Some(symbol))).collect();
        }
        scene
    }

    pub fn is_empty(&self) -> bool {
        self.candidates.is_empty()
    }

    pub fn paths(&self) -> impl Iterator<Item = &RepoPath> {
        self.candidates.iter().map(|candidate| candidate.path)
    }
}

/// `own` is the anchor's file as it was, and `then` gives any other; both are empty without git.
pub fn choose<'s, 'a, 'p>(
    scene: &'s Scene<'a>,
    own: &[Profile],
    then: &dyn Fn(&RepoPath) -> &'p [Profile],
) -> Option<&'s Candidate<'a>> {
    let Sought { anchor, profile: ours } = scene.sought;
    let is_ours =
        |old: &Profile| old.is_declared_like(ours) || (anchor.twins == 0 && old.is_namesake(ours));
    let siblings: Vec<&Profile> =
        own.iter().filter(|old| old.family == ours.family && !is_ours(old)).collect();
    // A sibling that has left its place too may be what a candidate came from.
    let mut departed = siblings.clone();
    departed.retain(|old| !scene.home.iter().any(|new| new.is_declared_like(old)));

    let is_free = |candidate: &&Candidate| {
        let new = &candidate.profile;
        let was_there = match candidate.at_home {
            true => existed(candidate, &siblings) && !new.is_declared_like(ours),
            false => existed(candidate, &then(candidate.path).iter().collect::<Vec<_>>()),
        };
        // Without git, unlisted look-alikes of very common code would pass for new.
        let is_unchecked = rivals::is_crowded(anchor) && own.is_empty() && !candidate.at_home;
        let kept_names = new.is_namesake(ours) && candidate.path.name() == anchor.path.name();
        !was_there
            && (!is_unchecked || kept_names)
            && departed.iter().all(|old| old.fit(new) < ours.fit(new))
    };
    let score = |candidate: &Candidate| {
        let place = if candidate.at_home {
            AT_HOME + NEARBY
        } else {
            NEARBY * nearness(&anchor.path, candidate.path)
        };
        ours.fit(&candidate.profile) + place
    };
    let mut ranked: Vec<_> =
        scene.candidates.iter().filter(is_free).map(|c| (score(c), c)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (best, found) = *ranked.first()?;
    let is_clear = ranked.get(1).is_none_or(|(second, _)| best - second >= CLEAR_LEAD);
    // Of twins that were declared alike, the one that is left may be either.
    let is_twin = anchor.order.1 > 0 && found.profile.is_namesake(ours);
    let twins_left = scene.home.iter().filter(|new| new.is_namesake(ours)).count();
    let is_edited = found.profile.body != ours.body;
    let is_doubtful = is_twin && is_edited && found.at_home && twins_left <= anchor.twins as usize;
    let told_apart = || {
        let mut twins = own.iter().filter(|old| is_ours(old));
        twins.clone().filter(|old| old.body == ours.body).count() == 1
            && twins.all(|old| {
                old.body == ours.body || old.fit(&found.profile) < ours.fit(&found.profile)
            })
    };
    (is_clear && (!is_doubtful || told_apart())).then_some(found)
}

/// Whether a candidate is one of these older symbols of its file, edited or not.
fn existed(candidate: &Candidate, old: &[&Profile]) -> bool {
    let new = &candidate.profile;
    let Some(symbol) = candidate.symbol else {
        return old.iter().any(|old| old.family == Family::File);
    };
    let namesakes = old.iter().filter(|old| old.is_namesake(new)).count();
    let has_grown = candidate.outline.named(&symbol.qualified).count() > namesakes;
    // At home an overload with a new signature is contested instead: it may be the anchor's.
    old.iter().any(|old| old.is_declared_like(new)) || (!has_grown && !candidate.at_home)
}

/// From 0 to 1: the share of their parts that two paths have in common.
fn nearness(one: &str, other: &str) -> f32 {
    let shared = one.split('/').filter(|part| other.split('/').any(|theirs| theirs == *part));
    2.0 * shared.count() as f32 / (one.split('/').count() + other.split('/').count()) as f32
}
