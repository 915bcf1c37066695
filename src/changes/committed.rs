//! A file as `HEAD` has it, in enough detail to compare a buffer with it while someone types.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::lines::code_lines;
use crate::base::fs::ChecksummedFile;
use crate::base::git::Git;
use crate::base::{RepoPath, hash};
use crate::map::syntax::language;
use crate::map::{Source, Symbol};
use crate::store::patch::LineHash;
use crate::workspace::Context;

/// The hashes of one file's lines and symbols at `HEAD`. It is empty if `HEAD` has no such file.
#[derive(Default, Serialize, Deserialize)]
pub struct CommittedFile {
    head: String,
    /// The hash of the file's bytes.
    pub content: u64,
    /// The hash of all its code.
    body: u64,
    pub lines: Vec<LineHash>,
    pub symbols: Vec<CommittedSymbol>,
}

/// One symbol of such a file.
#[derive(Serialize, Deserialize)]
pub struct CommittedSymbol {
    pub qualified: String,
    signature: u64,
    body: u64,
    /// Whether it is a function or a value of the product.
    pub can_hold_fix: bool,
    /// Its part of `CommittedFile::lines`.
    pub lines: Range<usize>,
}

impl ChecksummedFile for CommittedFile {
    const LAYOUT: u64 = language::cache_layout(2);
}

impl CommittedFile {
    /// Runs git once for each `HEAD`, and parses the file once for each version.
    pub fn load(context: &Context, path: &RepoPath) -> Self {
        let Some((git, head)) = context.root.git.as_ref().zip(context.head().commit.as_ref())
        else {
            return Self::default();
        };
        let name = format!("cache/head/{}", hash::id_of(&[path]));
        let known = Self::from_cache(&context.root.path, &name).unwrap_or_default();
        if known.head == *head {
            return known;
        }
        let blob = git.blobs(&[Git::file_at(head, path)]).ok().and_then(|mut all| all.pop()?);
        let blob = blob.unwrap_or_default();
        let content = hash::digest(&blob);
        let file = match known.content == content {
            true => known,
            false => Self::from_source(&Source::from_bytes(path.clone(), &blob)),
        };
        let file = Self { head: head.clone(), content, ..file };
        file.to_cache(&context.root.path, &name);
        file
    }

    fn from_source(source: &Source) -> Self {
        let lines = code_lines(&source.path, &source.text);
        let before = |number: u32| lines.partition_point(|line| line.number < number);
        let symbol = |symbol: &Symbol| CommittedSymbol {
            qualified: symbol.qualified.clone(),
            signature: hash::digest(&symbol.signature),
            body: symbol.body,
            can_hold_fix: symbol.kind.is_function_or_value() && source.is_of_product(symbol),
            lines: before(symbol.first_line - 1)..before(symbol.last_line),
        };
        Self {
            symbols: source.outline.symbols.iter().map(symbol).collect(),
            body: source.outline.body,
            lines: lines.iter().map(|line| line.hash).collect(),
            ..Self::default()
        }
    }

    /// The committed version of a symbol. Overloads are told apart by their signatures.
    pub fn symbol(&self, now: &Symbol) -> Option<&CommittedSymbol> {
        let namesakes = self.symbols.iter().filter(|known| known.qualified == now.qualified);
        let is_alone = namesakes.clone().count() == 1;
        namesakes.into_iter().find(|it| is_alone || it.signature == hash::digest(&now.signature))
    }

    /// The hash of the committed code of a symbol, or of the whole file.
    pub fn body(&self, symbol: Option<&Symbol>) -> Option<u64> {
        symbol.map_or(Some(self.body), |symbol| Some(self.symbol(symbol)?.body))
    }
}
