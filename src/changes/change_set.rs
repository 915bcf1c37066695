//! The files and symbols that changed since a baseline.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::baseline::Baseline;
use super::compare::{FileChange, Nature};
use super::excerpt::excerpt;
use super::whole_diff;
use crate::base::words::Splitter;
use crate::base::{RepoPath, hash, words};
use crate::map::{Role, Source, Symbol};
use crate::store::{Anchor, MOST_ANCHORS};
use crate::workspace::Context;

/// The caller's changes.
pub struct Changes {
    /// Every file whose bytes changed, the product's code first.
    pub paths: Vec<RepoPath>,
    /// Those, and the files that a pull or a checkout changed.
    pub differing: Vec<RepoPath>,
    pub(super) files: Vec<FileChange>,
    /// The work tree as it is now.
    pub next: Baseline,
}

/// A symbol that changed.
pub struct Touched<'a> {
    pub source: &'a Arc<Source>,
    pub symbol: &'a Symbol,
    pub nature: Nature,
}

impl Changes {
    /// Keeps only some files, and in them only some symbols.
    pub fn retain(
        &mut self,
        file: impl Fn(&RepoPath) -> bool,
        symbol: impl Fn(&Source, &Symbol) -> bool,
    ) {
        self.paths.retain(file);
        self.files.retain(|change| self.paths.contains(&change.path));
        for file in &mut self.files {
            let mut symbols = std::mem::take(&mut file.symbols);
            symbols.retain(|change| {
                file.new
                    .as_ref()
                    .zip(file.symbol(change))
                    .is_none_or(|(new, changed)| symbol(new, changed))
            });
            file.symbols = symbols;
        }
    }

    /// A hash that stays equal as long as the changed symbols, and the files with other changes,
    /// stay as they are.
    pub fn digest(&self) -> u64 {
        let of_file = |sum: u64, file: &FileChange| {
            let bodies = file
                .symbols
                .iter()
                .filter_map(|change| file.symbol(change))
                .map(|symbol| symbol.body);
            let whole = file
                .new
                .as_ref()
                .filter(|_| file.rest || file.symbols.is_empty())
                .map(|new| hash::digest(&*new.text));
            bodies.chain(whole).fold(sum, hash::mix)
        };
        self.files
            .iter()
            .fold(self.paths.iter().fold(1, |sum, path| hash::chain(sum, &**path)), of_file)
    }

    /// Whether the symbols of every changed file of code were compared.
    pub fn is_fully_compared(&self) -> bool {
        self.paths.iter().skip(self.files.len()).all(|path| !Role::from_path(path).is_code())
    }

    /// A file as it was before, if its text was kept.
    pub fn old_source(&self, path: &RepoPath) -> Option<Arc<Source>> {
        let file = self.files.iter().find(|file| file.path == *path)?;
        let text = file.old_text.clone()?;
        Some(file.old_source.get_or_init(|| Source::parse(path.clone(), text).into()).clone())
    }

    /// The files with a change that lies in no symbol.
    pub fn outside_symbols(&self) -> impl Iterator<Item = &RepoPath> {
        self.files.iter().filter(|file| file.rest).map(|file| &file.path)
    }

    /// Whether a file of the product has lost a symbol.
    pub fn deletes_code(&self) -> bool {
        let has_lost_one = |file: &FileChange| {
            let symbols = file.new.iter().flat_map(|new| &new.outline.symbols);
            let kept = FxHashSet::from_iter(symbols.map(|symbol| &symbol.qualified));
            let is_gone = |old: &Symbol| !kept.contains(&old.qualified);
            self.old_source(&file.path).is_some_and(|old| old.outline.symbols.iter().any(is_gone))
        };
        let of_product =
            |file: &&FileChange| file.rest && Role::from_path(&file.path) == Role::Code;
        self.files.iter().filter(of_product).any(has_lost_one)
    }

    /// Some of the diff of the symbol that is most relevant to `subject`.
    pub fn excerpt(&self, subject: &str) -> String {
        let symbols = self.symbols(subject);
        symbols
            .first()
            .map(|first| self.excerpt_at(&first.source.path, Some(first.symbol)))
            .unwrap_or_default()
    }

    /// Some of the diff of a symbol or a file; nothing where the old text was not kept.
    pub fn excerpt_at(&self, path: &RepoPath, symbol: Option<&Symbol>) -> String {
        let quote = |[old, new]: [&str; 2]| excerpt(path, old, new, line_range(symbol));
        self.texts(path).map(quote).unwrap_or_default()
    }

    /// The diff to store for some symbols or files, beside an excerpt of it.
    pub fn diff_at<'a>(
        &self,
        places: impl IntoIterator<Item = (&'a RepoPath, Option<&'a Symbol>)>,
        excerpt: &str,
    ) -> String {
        let section = |(path, symbol): (&RepoPath, Option<&Symbol>)| {
            let name = symbol.map(|symbol| symbol.qualified.as_str());
            Some(whole_diff::section(path, name, self.texts(path)?, line_range(symbol)))
        };
        whole_diff::to_store(places.into_iter().filter_map(section).flatten(), excerpt)
    }

    /// The old and the new text of a file, if the old one was kept.
    fn texts(&self, path: &RepoPath) -> Option<[&str; 2]> {
        let file = self.files.iter().find(|file| file.path == *path)?;
        Some([file.old_text.as_deref()?, &file.new.as_ref()?.text])
    }

    /// These changes, made since a failed attempt, without those that only reverted the attempt. If
    /// that leaves nothing, the attempt was right after all, and the changes of the `whole` task
    /// are returned.
    pub fn without_reverted(mut self, whole: Self) -> Self {
        let lasting_paths = FxHashSet::from_iter(&whole.paths);
        self.paths.retain(|path| lasting_paths.contains(path));
        self.files.retain_mut(|file| {
            let Some(lasting) = whole.files.iter().find(|other| other.path == file.path) else {
                return false;
            };
            let lasting = FxHashSet::from_iter(lasting.symbols.iter().map(|other| other.index));
            file.symbols.retain(|change| lasting.contains(&change.index));
            true
        });
        if self.paths.is_empty() { whole } else { self }
    }

    /// The symbols that changed, the most relevant to `subject` first: code before comments, the
    /// product before its tests, then by the words shared with the subject and the size of the change.
    pub fn symbols(&self, subject: &str) -> Vec<Touched<'_>> {
        let asked: FxHashSet<_> =
            words::query_words(subject).into_iter().map(|word| word.term).collect();
        let mut splitter = Splitter::default();
        let mut ranked = Vec::new();
        for file in &self.files {
            let role = Role::from_path(&file.path);
            for change in &file.symbols {
                let (Some(source), Some(symbol)) = (&file.new, file.symbol(change)) else {
                    continue;
                };
                let mut shared = 0.0;
                splitter
                    .each_term(symbol.name(), |term| shared += f32::from(asked.contains(&term)));
                let weight = shared
                    + (change.lines as f32).ln_1p() / 2.0
                    + f32::from(symbol.kind.is_callable());
                let class = (
                    change.nature == Nature::Commented,
                    if symbol.is_test { Role::Test } else { role },
                );
                ranked.push((class, weight, Touched { source, symbol, nature: change.nature }));
            }
        }
        ranked.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
        ranked.into_iter().map(|(.., touched)| touched).collect()
    }

    /// Anchors for the symbols that changed, else for the files that did or that were named.
    /// The symbols whose `Anchor::address` is in `first` come before the others.
    pub fn anchors(
        &self,
        context: &Context,
        subject: &str,
        named: &[RepoPath],
        first: &[String],
    ) -> Vec<Anchor> {
        let is_first =
            |it: &Touched| first.contains(&format!("{}#{}", it.source.path, it.symbol.qualified));
        let symbols =
            self.symbols(subject).into_iter().sorted_by_key(|it| !is_first(it)).take(MOST_ANCHORS);
        let anchors: Vec<Anchor> =
            symbols.map(|t| context.anchor(t.source, Some(t.symbol))).collect();
        if !anchors.is_empty() {
            return anchors;
        }
        let unchanged = named.iter().filter(|path| !self.paths.contains(path));
        let files = self.outside_symbols().chain(unchanged).unique();
        let sources = files.filter_map(|path| context.code.saved_source(path));
        sources.take(MOST_ANCHORS).map(|source| context.anchor(&source, None)).collect()
    }
}

/// The zero-based lines of a symbol, or all lines.
fn line_range(symbol: Option<&Symbol>) -> std::ops::Range<u32> {
    symbol.map_or(0..u32::MAX, |symbol| symbol.first_line - 1..symbol.last_line)
}
