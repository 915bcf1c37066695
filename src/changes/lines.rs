//! Lines of code as hashes, and the patch between two versions of them. This does no IO.

use imara_diff::{Algorithm, Diff, InternedInput};

use crate::base::lines::Lines;
use crate::base::{RepoPath, hash};
use crate::map::syntax::language::Language;
use crate::map::syntax::tokens::{self, Lexis, TokenKind};
use crate::store::patch::{Hunk, LineHash, NO_LINE, neighbours};

/// A change of more lines than this is a rewrite, and no single hunk of it is a fix.
const MOST_CHANGED_LINES: usize = 80;

/// A line that has some code on it.
pub struct CodeLine {
    /// Zero-based.
    pub number: u32,
    pub hash: LineHash,
}

/// How the language of a file writes comments and strings.
pub fn lexis(path: &RepoPath) -> &'static Lexis {
    Language::from_path(path).map_or(&Lexis::PLAIN, |language| &language.lexis)
}

/// The lines of a text that are neither blank nor only comments. Indentation counts only where the
/// language gives it a meaning.
pub fn code_lines(path: &RepoPath, text: &str) -> Vec<CodeLine> {
    let lexis = lexis(path);
    let lines = Lines::new(text);
    let mut found: Vec<(usize, u64)> = Vec::new();
    for token in tokens::tokenize(text, std::slice::from_ref(&(0..text.len())), lexis) {
        // The marks for a change of depth are no part of the text.
        let offset = token.text.as_ptr().addr().wrapping_sub(text.as_ptr().addr());
        if token.kind == TokenKind::Prose || offset > text.len() {
            continue;
        }
        let number = lines.line_of(offset);
        if found.last().is_none_or(|(last, _)| *last != number) {
            let line = &text[lines.span(number, text)];
            let indent = if lexis.indentation { line.len() - line.trim_start().len() } else { 0 };
            found.push((number, indent as u64));
        }
        if let Some((_, sum)) = found.last_mut() {
            *sum = token.text.split('\r').fold(*sum, hash::chain);
        }
    }
    let line = |(number, sum): (usize, u64)| CodeLine {
        number: number as u32,
        hash: (sum as LineHash).max(NO_LINE + 1),
    };
    found.into_iter().map(line).collect()
}

/// The hashes alone.
pub fn hashes(path: &RepoPath, text: &str) -> Vec<LineHash> {
    code_lines(path, text).into_iter().map(|line| line.hash).collect()
}

/// Every difference between two versions.
pub fn all_hunks(old: &[LineHash], new: &[LineHash]) -> Vec<Hunk> {
    let mut input = InternedInput::default();
    input.update_before(old.iter().copied());
    input.update_after(new.iter().copied());
    let hunk = |hunk: imara_diff::Hunk| {
        let [removed, added] =
            [hunk.before, hunk.after].map(|range| range.start as usize..range.end as usize);
        let (above, below) = neighbours(new, added.clone());
        Hunk { above, removed: old[removed].to_vec(), added: new[added].to_vec(), below }
    };
    Diff::compute(Algorithm::Histogram, &input).hunks().map(hunk).collect()
}

/// The same, or nothing if the new version is a rewrite.
pub fn hunks(old: &[LineHash], new: &[LineHash]) -> Vec<Hunk> {
    let hunks = all_hunks(old, new);
    let size: usize = hunks.iter().map(|hunk| hunk.removed.len() + hunk.added.len()).sum();
    if size <= MOST_CHANGED_LINES { hunks } else { Vec::new() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(name: &str, text: &str) -> Vec<LineHash> {
        hashes(&RepoPath::new(name).unwrap(), text)
    }

    #[test]
    fn comments_spacing_quotes_and_line_ends_do_not_count() {
        let plain = of("a.py", "def f(x):\n    return x + 'a'\n");
        let noisy = "def f( x ):\r\n    \"\"\"Doc.\r\n    More.\"\"\"\r\n\r\n    # Why.\r\n    return x+\"a\"  # So.\r\n";
        assert_eq!((plain.len(), &plain), (2, &of("a.py", noisy)));
    }

    #[test]
    fn indentation_counts_only_where_it_has_a_meaning() {
        assert_ne!(of("a.py", "if a:\n    b()\n    c()\n"), of("a.py", "if a:\n    b()\nc()\n"));
        assert_eq!(of("a.go", "if a {\n\tb()\n}\n"), of("a.go", "  if a {\nb()\n }\n"));
    }

    #[test]
    fn a_hunk_has_its_neighbours_and_a_rewrite_has_no_hunks() {
        let hunk = Hunk { above: 1, removed: vec![2], added: vec![3, 4], below: NO_LINE };
        assert_eq!(hunks(&[1, 2], &[1, 3, 4]), [hunk]);
        assert_eq!(hunks(&[1], &Vec::from_iter(2..100)), []);
    }
}
