//! Choosing which piece of today's code an anchor's code has become. This does no IO.

use std::sync::Arc;

use super::profile::{AnchorQuery, Family, Location, Profile};
use super::rivals;
use crate::base::RepoPath;
use crate::map::{Outline, Symbol};

/// About the error of a sketch. Candidates that are closer than this cannot be told apart.
const CLEAR_MARGIN: f32 = 0.05;
/// Code stays in its file far more often than it leaves.
const OWN_FILE_BONUS: f32 = 0.3;
/// Enough for one folder's name to decide between copies of a file that moved together.
const NEARBY_BONUS: f32 = 0.3;

/// A symbol, or a whole file, that the anchor's code may have become.
pub struct Candidate<'a> {
    pub path: &'a RepoPath,
    pub outline: &'a Outline,
    pub symbol: Option<&'a Symbol>,
    profile: Profile,
    in_own_file: bool,
}

/// All code that is similar enough to an anchor's, and is not one of its rivals.
pub struct Candidates<'a> {
    query: &'a AnchorQuery,
    /// The symbols of the anchor's file today.
    own_symbols: Vec<Profile>,
    all: Vec<Candidate<'a>>,
}

impl<'a> Candidates<'a> {
    /// `own_path` is the path that the anchor's file has now.
    pub fn new(
        query: &'a AnchorQuery,
        own_path: &RepoPath,
        files: &'a [(Arc<Outline>, RepoPath)],
    ) -> Self {
        let AnchorQuery { anchor, profile: ours } = query;
        let mut candidates = Self { query, own_symbols: Vec::new(), all: Vec::new() };
        let own = files.iter().find(|(_, path)| path == own_path).map(|(outline, _)| outline);
        for (outline, path) in files {
            let in_own_file = path == own_path;
            let (location, symbols) = if in_own_file {
                let (owner, _) = anchor.symbol.as_deref().and_then(|s| s.rsplit_once('.')).unzip();
                let stays = |owner| outline.symbols.iter().any(|symbol| symbol.owner() == owner);
                // Nothing less alike than this passes under another name.
                let is_near = |symbol: &&Symbol| {
                    ours.similarity(symbol.body, &symbol.sketch).share >= 0.5
                        || anchor.symbol.as_ref().is_some_and(|name| name.ends_with(symbol.name()))
                };
                let location =
                    Location::OwnFile { owner_gone: owner.is_some_and(|owner| !stays(owner)) };
                (location, outline.symbols.iter().filter(is_near).map(Some).collect())
            } else {
                let same_file_name = path.name() == anchor.path.name();
                let location = Location::OtherFile { file_gone: own.is_none(), same_file_name };
                (location, query.candidates(path, outline))
            };
            for symbol in symbols {
                let profile = Profile::from_outline(path, outline, symbol);
                if ours.may_become(&profile, location)
                    && !rivals::is_rival(anchor, path, &profile, in_own_file)
                {
                    candidates.all.push(Candidate { path, outline, symbol, profile, in_own_file });
                }
            }
        }
        if let Some(own) = own.filter(|_| !candidates.is_empty()) {
            candidates.own_symbols = own
                .symbols
                .iter()
                .map(|symbol| Profile::from_outline(own_path, own, Some(symbol)))
                .collect();
        }
        candidates
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn paths(&self) -> impl Iterator<Item = &RepoPath> {
        self.all.iter().map(|candidate| candidate.path)
    }
}

/// The best candidate, or `None` if there is doubt. `old_own` is the anchor's file as it was when
/// the anchor was made, and `old_file` gives any other file as it was then. Both are empty without
/// git.
pub fn choose<'s, 'a, 'p>(
    candidates: &'s Candidates<'a>,
    old_own: &[Profile],
    old_file: &dyn Fn(&RepoPath) -> &'p [Profile],
) -> Option<&'s Candidate<'a>> {
    let AnchorQuery { anchor, profile: ours } = candidates.query;
    let is_ours =
        |old: &Profile| old.is_declared_like(ours) || (anchor.twins == 0 && old.is_namesake(ours));
    let siblings: Vec<&Profile> =
        old_own.iter().filter(|old| old.family == ours.family && !is_ours(old)).collect();
    // A sibling that has left its place too may be what a candidate came from.
    let mut departed = siblings.clone();
    departed.retain(|old| !candidates.own_symbols.iter().any(|new| new.is_declared_like(old)));

    let is_eligible = |candidate: &&Candidate| {
        let new = &candidate.profile;
        let was_there = match candidate.in_own_file {
            true => existed(candidate, &siblings) && !new.is_declared_like(ours),
            false => existed(candidate, &old_file(candidate.path).iter().collect::<Vec<_>>()),
        };
        // Without git, the unlisted rivals of very common code would pass for new code.
        let is_unchecked =
            rivals::are_truncated(anchor) && old_own.is_empty() && !candidate.in_own_file;
        let kept_names = new.is_namesake(ours) && candidate.path.name() == anchor.path.name();
        !was_there
            && (!is_unchecked || kept_names)
            && departed.iter().all(|old| old.match_score(new) < ours.match_score(new))
    };
    let score = |candidate: &Candidate| {
        let place = if candidate.in_own_file {
            OWN_FILE_BONUS + NEARBY_BONUS
        } else {
            NEARBY_BONUS * nearness(&anchor.path, candidate.path)
        };
        ours.match_score(&candidate.profile) + place
    };
    let mut ranked: Vec<_> =
        candidates.all.iter().filter(is_eligible).map(|c| (score(c), c)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (best, found) = *ranked.first()?;
    let is_clear = ranked.get(1).is_none_or(|(second, _)| best - second >= CLEAR_MARGIN);
    // Of twins that were declared alike, the one that is left may be either.
    let is_twin = anchor.order.1 > 0 && found.profile.is_namesake(ours);
    let twins_left = candidates.own_symbols.iter().filter(|new| new.is_namesake(ours)).count();
    let is_edited = found.profile.body != ours.body;
    let is_doubtful =
        is_twin && is_edited && found.in_own_file && twins_left <= anchor.twins as usize;
    let told_apart = || {
        let mut twins = old_own.iter().filter(|old| is_ours(old));
        twins.clone().filter(|old| old.body == ours.body).count() == 1
            && twins.all(|old| {
                old.body == ours.body
                    || old.match_score(&found.profile) < ours.match_score(&found.profile)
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
    // In the anchor's own file, an overload with a new signature stays a candidate: it may be the
    // anchor's.
    old.iter().any(|old| old.is_declared_like(new)) || (!has_grown && !candidate.in_own_file)
}

/// From 0 to 1: the share of their parts that two paths have in common.
fn nearness(one: &str, other: &str) -> f32 {
    let shared = one.split('/').filter(|part| other.split('/').any(|theirs| theirs == *part));
    2.0 * shared.count() as f32 / (one.split('/').count() + other.split('/').count()) as f32
}
