//! Suggesting the name that a misspelt one stands for.

use super::truncate::cut;

/// The known name that is most similar to the given one.
pub fn nearest<'a>(given: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let given = cut(given, 100).to_lowercase();
    let similarity =
        |name: &str| strsim::jaro_winkler(&given, name) + f64::from(name.contains(&given));
    known.max_by(|a, b| similarity(a).total_cmp(&similarity(b)))
}
