//! What is compared of a symbol or a whole file, and how much the comparison proves.

use serde::{Deserialize, Serialize};

use crate::base::hash::short;
use crate::base::{RepoPath, hash, words};
use crate::map::{Glance, Likeness, Outline, Sketch, Symbol, SymbolKind};
use crate::store::Anchor;

/// The share of features that makes other code a candidate: by itself, and under the same name.
const CLOSE: f32 = 0.6;
const AKIN: f32 = 0.4;

/// A piece of code, in hashes. A whole file is named by its file name.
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

/// A function may become a method, and a class an interface, but neither becomes the other.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Family {
    File,
    Callable,
    Type,
    Other,
}

impl Family {
    pub fn of(kind: SymbolKind) -> Self {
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

    pub fn of(path: &RepoPath, outline: &Outline, symbol: Option<&Symbol>) -> Self {
        let (named, body, sketch) = match symbol {
            Some(s) => {
                (Self::new(Family::of(s.kind), s.owner(), s.name(), &s.signature), s.body, s.sketch)
            }
            None => (Self::new(Family::File, "", path.name(), ""), outline.body, outline.sketch),
        };
        Self { body: Some(body), sketch, ..named }
    }

    pub fn of_anchor(anchor: &Anchor) -> Self {
        let named = match &anchor.symbol {
            Some(qualified) => {
                let family = SymbolKind::named(&anchor.kind).map_or(Family::Callable, Family::of);
                let (owner, name) = split(anchor, qualified);
                Self::new(family, owner, name, &anchor.signature)
            }
            None => Self::new(Family::File, "", anchor.path.name(), ""),
        };
        let sketch = Sketch::parse(&anchor.sketch).unwrap_or_default();
        Self { body: super::body_of(anchor), sketch, ..named }
    }

    pub fn is_namesake(&self, other: &Self) -> bool {
        (self.name, self.owner) == (other.name, other.owner)
    }

    pub fn is_declared_like(&self, other: &Self) -> bool {
        self.is_namesake(other) && self.signature == other.signature
    }

    pub fn likeness(&self, body: u64, sketch: &Sketch) -> Likeness {
        let found = self.sketch.likeness(sketch);
        if self.body == Some(body) { Likeness { share: 1.0, ..found } } else { found }
    }

    fn likeness_to(&self, new: &Self) -> Likeness {
        self.likeness(new.body.unwrap_or_default(), &new.sketch)
    }

    /// Whether `new` is like enough to be this code. The less else is the same, the more of the
    /// body must be. Unrelated functions of one project seldom share over a third of their
    /// features, and one changed token costs a three-line function a quarter.
    pub fn may_become(&self, new: &Self, step: Step) -> bool {
        let Likeness { share, shared } = self.likeness_to(new);
        let same_signature = self.signature == new.signature;
        let has_owner = self.owner != short("");
        let same_owner = self.owner == new.owner;
        if self.family != new.family {
            return false;
        }
        match (step, self.name == new.name) {
            (Step::Home { .. }, true) if same_owner => true,
            (Step::Home { owner_gone: true }, true) => same_signature || share >= 0.3,
            (Step::Home { .. }, true) => share >= 0.45,
            (Step::Home { owner_gone }, false) if same_owner || owner_gone => {
                let least = if same_signature { 0.5 } else { 0.6 };
                (share >= least && shared >= 6) || (self.body == new.body && shared >= 2)
            }
            (Step::Away { file_gone: true, same_file_name }, true)
                if same_owner && (has_owner || same_file_name) && self.family != Family::File =>
            {
                share >= 0.3 || (same_signature && has_owner)
            }
            (Step::Away { same_file_name, .. }, true) => {
                (share >= 0.5 && shared >= 5)
                    || (self.body == new.body && (shared >= 2 || same_file_name))
            }
            (_, false) => share >= 0.7 && shared >= 8,
        }
    }

    /// For ranking. A name counts for nearly half a body, since people rename less than they edit.
    pub fn fit(&self, new: &Self) -> f32 {
        let (ours, theirs) = (self.signature_words, new.signature_words);
        let words =
            (ours & theirs).count_ones() as f32 / (ours | theirs).count_ones().max(1) as f32;
        let bonus = |holds: bool, weight: f32| if holds { weight } else { 0.0 };
        self.likeness_to(new).share
            + bonus(self.name == new.name, 0.4)
            + bonus(self.owner == new.owner, 0.15)
            + bonus(self.signature == new.signature, 0.1)
            + 0.3 * words
    }
}

/// How the file of a candidate stands to the anchor's.
#[derive(Debug, Clone, Copy)]
pub enum Step {
    /// It is the same file, under whatever name git says that it has now.
    Home {
        owner_gone: bool,
    },
    Away {
        file_gone: bool,
        same_file_name: bool,
    },
}

/// The owner and the name. The name of a test can be a sentence, dots included, and then its
/// signature holds it whole.
fn split<'a>(anchor: &Anchor, qualified: &'a str) -> (&'a str, &'a str) {
    let cuts = qualified.match_indices('.').map(|(at, _)| (&qualified[..at], &qualified[at + 1..]));
    let mut cuts = std::iter::once(("", qualified)).chain(cuts);
    let sentence = cuts.find(|(_, name)| anchor.kind == "test" && anchor.signature.contains(name));
    sentence.or(qualified.rsplit_once('.')).unwrap_or(("", qualified))
}

/// An anchor that is not in its place, ready for many comparisons.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Sought {
    pub anchor: Anchor,
    pub profile: Profile,
}

impl Sought {
    pub fn new(anchor: &Anchor) -> Self {
        Self { anchor: anchor.clone(), profile: Profile::of_anchor(anchor) }
    }

    /// False only where `candidates` would find nothing.
    pub fn may_be_in(&self, path: &RepoPath, glances: &[Glance]) -> bool {
        let (ours, same_file_name) = (&self.profile, path.name() == self.anchor.path.name());
        let share = |glance: &Glance| ours.likeness(glance.body.get(), &glance.sketch).share;
        let Some((file, symbols)) = glances.split_first() else { return false };
        let Some(qualified) = self.anchor.symbol.as_deref().map(short) else {
            return share(file) >= AKIN;
        };
        symbols.iter().any(|glance| match glance.name.get() == ours.name {
            true => same_file_name || glance.qualified.get() == qualified || share(glance) >= AKIN,
            false => share(glance) >= CLOSE,
        })
    }

    /// What in another file is worth a closer look; `None` is the file itself. The bounds lie
    /// below those of `may_become`, so that a look-alike is known as one before it drifts closer.
    /// This depends on that one file alone, so an edit never changes the answer for another.
    pub fn candidates<'a>(&self, path: &RepoPath, outline: &'a Outline) -> Vec<Option<&'a Symbol>> {
        let ours = &self.profile;
        let same_file_name = path.name() == self.anchor.path.name();
        let is_close = |like: Likeness| like.share >= CLOSE && like.shared >= 6;
        if ours.family == Family::File {
            let like = ours.likeness(outline.body, &outline.sketch);
            let passes = is_close(like) || (same_file_name && like.share >= AKIN);
            return if passes { vec![None] } else { Vec::new() };
        }
        let qualified = self.anchor.symbol.as_deref().unwrap_or_default();
        let passes = |symbol: &&Symbol| {
            let like = ours.likeness(symbol.body, &symbol.sketch);
            let same_name = qualified.ends_with(symbol.name()) && short(symbol.name()) == ours.name;
            let same_owner = || symbol.qualified == qualified && !symbol.owner().is_empty();
            is_close(like) || (same_name && (like.share >= AKIN || same_file_name || same_owner()))
        };
        let kin = outline.symbols.iter().filter(|symbol| Family::of(symbol.kind) == ours.family);
        kin.filter(passes).map(Some).collect()
    }
}
