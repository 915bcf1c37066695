//! Which of the verified evidence an answer rests on.

use itertools::Itertools;

use super::cite::{Citation, CitationStatus};
use super::overlap::Statement;
use crate::workspace::Context;

/// How an answer stands to the evidence.
#[derive(Default)]
pub struct Support {
    /// The citations that it is tied to, the oldest first.
    pub citations: Vec<Citation>,
    /// The words by which it is tied to them.
    pub shared_words: Vec<String>,
    /// Its words that no verified evidence has.
    pub other_words: Vec<String>,
}

impl Support {
    /// An answer is tied to evidence if it shares words with it. A step's own words do not count,
    /// since they were never checked.
    pub fn find(context: &Context, answer: &Statement, cited: &[Citation]) -> Self {
        let mut support = Self::default();
        let mut all = Vec::new();
        for citation in cited.iter().filter(|it| it.status == CitationStatus::Verified) {
            let passages = citation.passages(context);
            let shared = passages.iter().flat_map(|it| answer.shared_with(it)).collect_vec();
            if !shared.is_empty() {
                support.citations.push(citation.clone());
                support.shared_words.extend(shared);
            }
            all.extend(passages);
        }
        support.shared_words = support.shared_words.into_iter().unique().collect();
        if !all.is_empty() {
            support.other_words = answer.missing_from(&all);
        }
        support
    }
}
