//! English plurals.

/// `1 file`, `2 files`, `2 strategies`.
pub fn counted(count: usize, noun: &str) -> String {
    match noun.strip_suffix('y').filter(|stem| !stem.ends_with('a')) {
        _ if count == 1 => format!("1 {noun}"),
        Some(stem) => format!("{count} {stem}ies"),
        None if noun.ends_with(['s', 'x']) => format!("{count} {noun}es"),
        None => format!("{count} {noun}s"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nouns_agree_with_their_count() {
        let texts = [(1, "file"), (2, "strategy"), (3, "day"), (0, "fix")]
            .map(|(count, noun)| counted(count, noun));
        assert_eq!(texts, ["1 file", "2 strategies", "3 days", "0 fixes"]);
    }
}
