//! Comparing two pieces of code: what is compared, and how similar they must be to count as the
//! same.

use serde::{Deserialize, Serialize};

use crate::base::hash::short;
use crate::base::{RepoPath, hash, words};
use crate::map::{Outline, Similarity, Sketch, Symbol, SymbolHeader, SymbolKind};
use crate::store::Anchor;

/// The share of features that makes other code a candidate, under any name and under the same name.
const CLOSE: f32 = 0.6;
const CLOSE_WITH_SAME_NAME: f32 = 0.4;

/// The hashes of a symbol or a whole file. A file's name is its file name.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    pub family: Family,
    pub name: u32,
    pub owner: u32,
    /// Without the name, as is `signature_words`.
    pub signature: u32,
    /// One bit for each word.
    signature_words: u64,
    pub body: Option<u64>,
    pub sketch: Sketch,
}

/// Kinds that code can change between. A function may become a method, and a class an interface,
/// but a function never becomes a class.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Family {
    File,
    Callable,
    Type,
    Other,
}

impl Family {
    pub fn from_kind(kind: SymbolKind) -> Self {
        match kind {
            _ if kind.is_callable() => Self::Callable,
            _ if kind.is_type() => Self::Type,
            _ => Self::Other,
        }
    }
}

impl Profile {
    fn new(family: Family, owner: &str, name: &str, signature: &str) -> Self {
        let others = || words::names(signature).filter(|word| *word != name);
        let signs = signature.bytes().filter(|byte| b"[]<>*&.".contains(byte));
        let whole = signs.fold(others().fold(0, hash::chain), |sum, sign| hash::chain(sum, [sign]));
        Self {
            family,
            name: short(name),
            owner: short(owner),
            signature: whole as u32,
            signature_words: others().fold(0, |bits, word| bits | 1 << (short(word) % 64)),
            body: None,
            sketch: Sketch::default(),
        }
    }

    pub fn from_outline(path: &RepoPath, outline: &Outline, symbol: Option<&Symbol>) -> Self {
        let (named, body, sketch) = match symbol {
            Some(s) => (
                Self::new(Family::from_kind(s.kind), s.owner(), s.name(), &s.signature),
                s.body,
                s.sketch,
            ),
            None => (Self::new(Family::File, "", path.name(), ""), outline.body, outline.sketch),
        };
        Self { body: Some(body), sketch, ..named }
    }

    /// The profile of the whole file, and then those of its symbols.
    pub fn all_in(path: &RepoPath, outline: &Outline) -> Vec<Self> {
        let all = std::iter::once(None).chain(outline.symbols.iter().map(Some));
        all.map(|symbol| Self::from_outline(path, outline, symbol)).collect()
    }

    pub fn from_anchor(anchor: &Anchor) -> Self {
        let named = match &anchor.symbol {
            Some(qualified) => {
                let family =
                    SymbolKind::named(&anchor.kind).map_or(Family::Callable, Family::from_kind);
                let (owner, name) = split(anchor, qualified);
                Self::new(family, owner, name, &anchor.signature)
            }
            None => Self::new(Family::File, "", anchor.path.name(), ""),
        };
        let sketch = Sketch::parse(&anchor.sketch).unwrap_or_default();
        Self { body: body_hash(anchor), sketch, ..named }
    }

    /// Whether the name and the owner are the same.
    pub fn is_namesake(&self, other: &Self) -> bool {
        (self.name, self.owner) == (other.name, other.owner)
    }

    pub fn is_declared_like(&self, other: &Self) -> bool {
        self.is_namesake(other) && self.signature == other.signature
    }

    pub fn similarity(&self, body: u64, sketch: &Sketch) -> Similarity {
        let found = self.sketch.similarity(sketch);
        if self.body == Some(body) { Similarity { share: 1.0, ..found } } else { found }
    }

    fn similarity_to(&self, new: &Self) -> Similarity {
        self.similarity(new.body.unwrap_or_default(), &new.sketch)
    }

    /// Whether `new` is similar enough to be this code. The less else is the same, the more of the
    /// body must be. Unrelated functions of one project seldom share over a third of their
    /// features, and one changed token costs a three-line function a quarter.
    pub fn may_become(&self, new: &Self, location: Location) -> bool {
        let Similarity { share, shared } = self.similarity_to(new);
        let same_signature = self.signature == new.signature;
        let has_owner = self.owner != short("");
        let same_owner = self.owner == new.owner;
        if self.family != new.family {
            return false;
        }
        match (location, self.name == new.name) {
            (Location::OwnFile { .. }, true) if same_owner => true,
            (Location::OwnFile { owner_gone: true }, true) => same_signature || share >= 0.3,
            (Location::OwnFile { .. }, true) => share >= 0.45,
            (Location::OwnFile { owner_gone }, false) if same_owner || owner_gone => {
                let least = if same_signature { 0.5 } else { 0.6 };
                (share >= least && shared >= 6) || (self.body == new.body && shared >= 2)
            }
            (Location::OtherFile { file_gone: true, same_file_name }, true)
                if same_owner && (has_owner || same_file_name) && self.family != Family::File =>
            {
                share >= 0.3 || (same_signature && has_owner)
            }
            (Location::OtherFile { same_file_name, .. }, true) => {
                (share >= 0.5 && shared >= 5)
                    || (self.body == new.body && (shared >= 2 || same_file_name))
            }
            (_, false) => share >= 0.7 && shared >= 8,
        }
    }

    /// For ranking. A name counts for nearly half a body, since people rename less than they edit.
    pub fn match_score(&self, new: &Self) -> f32 {
        let ours = self.signature_words;
        let theirs = new.signature_words;
        let words =
            (ours & theirs).count_ones() as f32 / (ours | theirs).count_ones().max(1) as f32;
        let bonus = |holds: bool, weight: f32| if holds { weight } else { 0.0 };
        self.similarity_to(new).share
            + bonus(self.name == new.name, 0.4)
            + bonus(self.owner == new.owner, 0.15)
            + bonus(self.signature == new.signature, 0.1)
            + 0.3 * words
    }
}

/// Where a candidate is, relative to the anchor's file.
#[derive(Debug, Clone, Copy)]
pub enum Location {
    /// It is the same file, under whatever name git says that it has now.
    OwnFile {
        owner_gone: bool,
    },
    OtherFile {
        file_gone: bool,
        same_file_name: bool,
    },
}

/// The hash of the anchor's code, if it has one.
pub fn body_hash(anchor: &Anchor) -> Option<u64> {
    u64::from_str_radix(&anchor.body, 16).ok()
}

/// The owner and the name. The name of a test can be a sentence, dots included, and then its
/// signature holds it whole.
fn split<'a>(anchor: &Anchor, qualified: &'a str) -> (&'a str, &'a str) {
    let cuts = qualified.match_indices('.').map(|(at, _)| (&qualified[..at], &qualified[at + 1..]));
    let mut cuts = std::iter::once(("", qualified)).chain(cuts);
    let sentence = cuts.find(|(_, name)| anchor.kind == "test" && anchor.signature.contains(name));
    sentence.or(qualified.rsplit_once('.')).unwrap_or(("", qualified))
}

/// An anchor that is being searched for, with its profile computed once.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct AnchorQuery {
    pub anchor: Anchor,
    pub profile: Profile,
}

impl AnchorQuery {
    pub fn new(anchor: &Anchor) -> Self {
        Self { anchor: anchor.clone(), profile: Profile::from_anchor(anchor) }
    }

    /// False only where `candidates` would find nothing.
    pub fn may_be_in(&self, path: &RepoPath, headers: &[SymbolHeader]) -> bool {
        let ours = &self.profile;
        let same_file_name = path.name() == self.anchor.path.name();
        let share =
            |header: &SymbolHeader| ours.similarity(header.body.get(), &header.sketch).share;
        let Some((file, symbols)) = headers.split_first() else { return false };
        let Some(qualified) = self.anchor.symbol.as_deref().map(short) else {
            return share(file) >= CLOSE_WITH_SAME_NAME;
        };
        symbols.iter().any(|header| match header.name.get() == ours.name {
            true => {
                same_file_name
                    || header.qualified.get() == qualified
                    || share(header) >= CLOSE_WITH_SAME_NAME
            }
            false => share(header) >= CLOSE,
        })
    }

    /// The symbols of another file that are worth comparing closely; `None` is the file itself. The
    /// bounds lie below those of `may_become`, so that similar code is listed as a rival before
    /// edits make it more similar. This depends on that one file alone, so an edit never changes
    /// the answer for another.
    pub fn candidates<'a>(&self, path: &RepoPath, outline: &'a Outline) -> Vec<Option<&'a Symbol>> {
        let ours = &self.profile;
        let same_file_name = path.name() == self.anchor.path.name();
        let is_close = |like: Similarity| like.share >= CLOSE && like.shared >= 6;
        if ours.family == Family::File {
            let like = ours.similarity(outline.body, &outline.sketch);
            let passes = is_close(like) || (same_file_name && like.share >= CLOSE_WITH_SAME_NAME);
            return if passes { vec![None] } else { Vec::new() };
        }
        let qualified = self.anchor.symbol.as_deref().unwrap_or_default();
        let passes = |symbol: &&Symbol| {
            let like = ours.similarity(symbol.body, &symbol.sketch);
            let same_name = qualified.ends_with(symbol.name()) && short(symbol.name()) == ours.name;
            let same_owner = || symbol.qualified == qualified && !symbol.owner().is_empty();
            is_close(like)
                || (same_name
                    && (like.share >= CLOSE_WITH_SAME_NAME || same_file_name || same_owner()))
        };
        let kin =
            outline.symbols.iter().filter(|symbol| Family::from_kind(symbol.kind) == ours.family);
        kin.filter(passes).map(Some).collect()
    }
}
