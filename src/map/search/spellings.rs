//! The files and symbols that a query names exactly, in its sentences, its code or a stack trace.

use rustc_hash::{FxHashMap, FxHashSet};

use super::parts::{Line, Part};
use crate::base::{RepoPath, hash, words};
use crate::map::Symbol;

/// What joins a folder to a file, a module to its member, or a file's stem to its extension.
const JOINTS: [&str; 7] = [".", "/", "\\", "::", "#", "->", "$"];
/// What comes between a file's name and a line number in the traces of the mapped languages.
const BEFORE_LINE: [&str; 6] = [":", "\", line ", "(", "#L", " on line ", ":line "];

/// Where a query uses a name.
#[derive(Clone, Copy, Default)]
pub struct NameUse {
    pub in_title: bool,
    /// Whether it is written as code, so that it is not an ordinary word that is there by chance.
    pub is_code: bool,
    pub count: u32,
}

/// The names of a query.
#[derive(Default)]
pub struct Spellings<'a> {
    /// By the short hash of the name, as in a symbol's header.
    names: FxHashMap<u32, NameUse>,
    /// Names that are joined, as in `shop/cart` and `Cart::total`, by their `loose` hashes.
    pairs: FxHashSet<(u64, u64)>,
    /// The same by the short hash of `Cart.total`.
    qualified: FxHashSet<u32>,
    frames: Vec<Frame<'a>>,
}

/// A file's name with a line number.
struct Frame<'a> {
    /// Empty where the name stands alone.
    folder: &'a str,
    stem: &'a str,
    extension: &'a str,
    line: u32,
}

impl<'a> Spellings<'a> {
    pub fn new(lines: &[Line<'a>]) -> Self {
        let mut spellings = Self::default();
        lines.iter().for_each(|line| spellings.read(line));
        spellings
    }

    fn read(&mut self, line: &Line<'a>) {
        let mut folder = "";
        let mut previous = "";
        for token in tokens(line.text) {
            let usage = self.names.entry(hash::short(token.name)).or_default();
            usage.in_title |= matches!(line.part, Part::Title);
            usage.is_code |= token.is_code();
            usage.count += 1;
            if !previous.is_empty() && JOINTS.contains(&token.before) {
                self.pairs.insert((loose(previous), loose(token.name)));
                self.qualified.insert(hash::short(&format!("{previous}.{}", token.name)));
            }
            if let Some(line) = line_number(token.after).filter(|_| token.before == ".") {
                self.frames.push(Frame { folder, stem: previous, extension: token.name, line });
            }
            folder = if ["/", "\\"].contains(&token.before) { previous } else { "" };
            previous = token.name;
        }
    }

    pub fn name(&self, short_hash: u32) -> Option<NameUse> {
        self.names.get(&short_hash).copied()
    }

    pub fn has_qualified(&self, short_hash: u32) -> bool {
        self.qualified.contains(&short_hash)
    }

    /// Whether the query joins the symbol's name to that of its owner.
    pub fn has_with_owner(&self, symbol: &Symbol) -> bool {
        self.has_pair(symbol.owner_name(), symbol.name())
    }

    fn has_pair(&self, first: &str, second: &str) -> bool {
        let pair = words::names(first).last().zip(words::names(second).next());
        pair.is_some_and(|(first, second)| self.pairs.contains(&(loose(first), loose(second))))
    }

    /// Whether the query spells out a file in either of the next two ways.
    pub fn has_path(&self, path: &RepoPath) -> bool {
        self.has_module(path) || self.has_file_name(path)
    }

    /// Whether the query joins a file's stem to its folder, as a path or as a module.
    pub fn has_module(&self, path: &RepoPath) -> bool {
        let (folder, stem) = folder_and_stem(path);
        self.has_pair(folder, stem) && self.has_whole_stem(stem)
    }

    /// Whether the query has a file's name, with its extension.
    pub fn has_file_name(&self, path: &RepoPath) -> bool {
        let parts = path.name().rsplit_once('.');
        parts.is_some_and(|(stem, end)| self.has_pair(stem, end) && self.has_whole_stem(stem))
    }

    /// A stem such as `date-utils` is several names, and a pair holds only one of them.
    fn has_whole_stem(&self, stem: &str) -> bool {
        words::names(stem).nth(1).is_none()
            || words::names(stem).all(|name| self.name(hash::short(name)).is_some())
    }

    /// The lines of a file that the query points at, as the frames of a trace do.
    pub fn lines_in(&self, path: &RepoPath) -> impl Iterator<Item = u32> {
        let is_here = |frame: &Frame| {
            frame.extension == path.extension()
                && path.name().rsplit(['.', '-']).nth(1) == Some(frame.stem)
                && (frame.folder.is_empty()
                    || words::names(path.folder()).last().is_none_or(|last| last == frame.folder))
        };
        self.frames.iter().filter(move |frame| is_here(frame)).map(|frame| frame.line)
    }
}

/// The file that stands for a folder, such as `mod.rs`, goes by the folder's name.
pub fn folder_and_stem(path: &RepoPath) -> (&str, &str) {
    let stem = path.name().split('.').next().unwrap_or("");
    match path.folder() {
        folder if is_index(path) && !folder.is_empty() => {
            folder.rsplit_once('/').unwrap_or(("", folder))
        }
        folder => (folder, stem),
    }
}

pub fn is_index(path: &RepoPath) -> bool {
    matches!(path.name().split('.').next(), Some("__init__" | "mod" | "index"))
}

/// A hash that is the same for `LineLength`, `line_length` and `line-length`.
pub fn loose(name: &str) -> u64 {
    let letters = name.bytes().filter(|byte| !b"_-".contains(byte));
    letters.fold(0, |sum, byte| (sum ^ u64::from(byte | 0x20)).wrapping_mul(0x0100_0000_01b3))
}

/// The names in a sentence that are written as code.
pub fn code_names(line: &str) -> impl Iterator<Item = &str> {
    tokens(line).filter(Token::is_code).map(|token| token.name)
}

/// A name in a line.
struct Token<'a> {
    /// The text since the name before it.
    before: &'a str,
    name: &'a str,
    /// The rest of the line.
    after: &'a str,
    is_in_backticks: bool,
    is_in_link: bool,
}

impl Token<'_> {
    fn is_code(&self) -> bool {
        let is_compound = self.name.contains('_')
            || (self.name.chars().skip(1).any(char::is_uppercase)
                && self.name.contains(char::is_lowercase));
        let is_joined = |joint: &&str| {
            let rest = self.after.strip_prefix(*joint);
            self.before == *joint || rest.is_some_and(|rest| rest.starts_with(char::is_alphabetic))
        };
        let is_used = self.after.starts_with('(') || [".", "::", "#", "->"].iter().any(is_joined);
        !self.is_in_link && (self.is_in_backticks || is_compound || is_used)
    }
}

fn tokens(line: &str) -> impl Iterator<Item = Token<'_>> {
    let mut rest = line;
    let mut is_in_backticks = false;
    let mut is_in_link = false;
    std::iter::from_fn(move || {
        let (before, from_name) = rest.split_at(rest.find(words::is_name_char)?);
        let end = from_name.find(|c| !words::is_name_char(c)).unwrap_or(from_name.len());
        let (name, after) = from_name.split_at(end);
        rest = after;
        is_in_backticks ^= before.matches('`').count() % 2 == 1;
        is_in_link = before == "://" || (is_in_link && !before.contains(char::is_whitespace));
        Some(Token { before, name, after, is_in_backticks, is_in_link })
    })
}

fn line_number(text: &str) -> Option<u32> {
    let rest = BEFORE_LINE.iter().find_map(|start| {
        text.strip_prefix(start).filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
    })?;
    rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::map::search::parts::classify_lines;

    fn path(text: &str) -> RepoPath {
        RepoPath::new(text).unwrap()
    }

    #[test]
    fn frames_are_read_in_each_language() {
        for (trace, file) in [
            ("File \"/app/shop/cart.py\", line 12, in total", "shop/cart.py"),
            ("at shop.Cart.total(Cart.java:12)", "src/shop/Cart.java"),
            ("at total (/app/lib/cart-item.js:12:5)", "lib/cart-item.js"),
            ("panicked at src/cart.rs:12:5", "src/cart.rs"),
            ("\t/go/shop/cart.go:12 +0x1d", "shop/cart.go"),
            ("/gems/lib/cart.rb:12:in `total'", "lib/cart.rb"),
            ("#0 /app/src/Cart.php(12): total()", "src/Cart.php"),
            ("at Cart.Total() in C:\\Shop\\Cart.cs:line 12", "Shop/Cart.cs"),
        ] {
            let spellings = Spellings::new(&classify_lines(trace));
            assert_eq!(Vec::from_iter(spellings.lines_in(&path(file))), [12], "{trace}");
            assert_eq!(spellings.lines_in(&path("shop/other.py")).count(), 0);
        }
    }

    #[test]
    fn a_module_is_named_in_any_spelling() {
        let spellings = Spellings::new(&classify_lines("Layout/LineLength and shop::cart fail"));
        let is_named = |file| spellings.has_module(&path(file));
        assert!(is_named("lib/layout/line_length.rb") && is_named("shop/cart/mod.rs"));
        assert!(!is_named("lib/style/line_length.rb"));
    }

    #[test]
    fn code_is_told_from_words() {
        let line = "Calling `save` or load() on cart.items in toJSON fails. See https://a.org/b_c";
        assert_eq!(Vec::from_iter(code_names(line)), ["save", "load", "cart", "items", "toJSON"]);
    }
}
