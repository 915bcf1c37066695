//! Finding a file's language in the table, and what is derived from the table.

use std::sync::OnceLock;

use tree_sitter::Query;

use super::row::Language;
use super::table::LANGUAGES;
use crate::base::RepoPath;
use crate::base::hash::ConstHasher;
use crate::map::syntax::readable::is_readable;

/// The `ChecksummedFile::LAYOUT` of a cache that holds outlines, or anything derived from them. It
/// changes with `layout` and with any row or query, so a new language rebuilds such caches. The
/// compiler computes it.
pub const fn cache_layout(layout: u64) -> u64 {
    const TABLE_HASH: u64 = table_hash(LANGUAGES);
    TABLE_HASH.wrapping_add(layout)
}

const fn table_hash(mut rows: &[Language]) -> u64 {
    let mut hasher = ConstHasher::new();
    while let [row, rest @ ..] = rows {
        row.hash_into(&mut hasher);
        rows = rest;
    }
    hasher.finish()
}

impl Language {
    /// By the extension alone.
    pub fn from_path(path: &RepoPath) -> Option<&'static Self> {
        Self::from_extension(path.extension())
    }

    /// Like `from_path`, but `None` for prose.
    pub fn from_code_path(path: &RepoPath) -> Option<&'static Self> {
        Self::from_path(path).filter(|language| !language.is_prose)
    }

    /// By the extension or the `#!` line. `None` too for a huge or minified text.
    pub fn detect(path: &RepoPath, text: &str) -> Option<&'static Self> {
        Self::from_path(path)
            .or_else(|| Self::from_shebang(path, text))
            .filter(|_| is_readable(text))
    }

    /// By its name or its extension, as a code fence in Markdown calls it.
    pub fn called(name: &str) -> Option<&'static Self> {
        LANGUAGES.iter().find(|language| language.name == name).or(Self::from_extension(name))
    }

    pub fn from_extension(extension: &str) -> Option<&'static Self> {
        let matches = |known: &&str| known.eq_ignore_ascii_case(extension);
        LANGUAGES.iter().find(|language| language.extensions.iter().any(matches))
    }

    /// Only a file with no extension is judged by its first line.
    fn from_shebang(path: &RepoPath, text: &str) -> Option<&'static Self> {
        let line =
            text.strip_prefix("#!").filter(|_| path.extension().is_empty())?.lines().next()?;
        line.split(['/', ' ']).find_map(|word| {
            let program = word.trim_end_matches(|c: char| c == '.' || c.is_ascii_digit());
            LANGUAGES.iter().find(|language| language.interpreters.contains(&program))
        })
    }

    /// The query for definitions. It is compiled on first use, which takes milliseconds that most
    /// commands never spend.
    pub fn query(&self) -> &'static Query {
        static QUERIES: [OnceLock<Query>; LANGUAGES.len()] =
            [const { OnceLock::new() }; LANGUAGES.len()];
        let row = LANGUAGES.iter().position(|row| std::ptr::eq(row, self)).unwrap_or_default();
        QUERIES[row].get_or_init(|| {
            Query::new(&(self.grammar)(), &self.queries.concat())
                .unwrap_or_else(|error| panic!("the {} query is invalid: {error}", self.name))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_row_or_an_edited_query_changes_the_hash() {
        let row = |queries| Language { name: "a", queries, ..Language::DEFAULTS };
        let hash = table_hash(&[row(&["(a)"])]);
        assert_eq!(hash, table_hash(&[row(&["(a)"])]));
        assert_ne!(hash, table_hash(&[row(&["(b)"])]));
        assert_ne!(hash, table_hash(&[row(&["(a)"]), row(&[])]));
    }

    #[test]
    fn a_script_has_the_language_of_its_interpreter() {
        let detect = |path, text| Some(Language::detect(&RepoPath::new(path)?, text)?.name);
        assert_eq!(detect("run", "#!/usr/bin/env python3.12\n"), Some("python"));
        assert_eq!(detect("run", "#!/bin/dash\n"), Some("bash"));
        assert_eq!(detect("run.txt", "#!/bin/sh\n"), None);
    }
}
