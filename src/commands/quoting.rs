//! Writing a word so that a POSIX shell reads it back.

/// Quotes a word for a shell. `$HOME`, `~` and patterns of files keep their meaning.
pub fn quoted(word: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "-_./:=,@%+~*".contains(c);
    let expands = word.contains('$') && word.chars().all(|c| is_plain(c) || "${}".contains(c));
    match word.split_once('=') {
        _ if !word.is_empty() && (expands || word.chars().all(is_plain)) => word.into(),
        Some((name, value)) if name.chars().all(is_plain) => format!("{name}={}", quoted(value)),
        _ => format!("'{}'", word.replace('\'', r"'\''")),
    }
}
