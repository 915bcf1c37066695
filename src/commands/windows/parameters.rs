//! The parameters of a cmdlet, which may be abbreviated and written in any case.

/// Whether a word is the parameter `name`, with at least `shortest` of its letters, and is not
/// turned off as in `-Recurse:$false`.
pub fn is_parameter(word: &str, name: &str, shortest: usize) -> bool {
    let Some(word) = word.strip_prefix('-').map(str::to_lowercase) else { return false };
    let (given, value) = word.split_once(':').unwrap_or((&word, ""));
    given.len() >= shortest && name.starts_with(given) && !["$false", "0"].contains(&value)
}

/// Whether one of the words has a switch of cmd, alone as in `/S` or in a run as in `/s/q`.
pub fn has_switch(words: &[String], switch: &str) -> bool {
    words.iter().filter_map(|word| word.strip_prefix('/')).any(|run| {
        let is_run = run.split('/').all(|it| it.len() <= 1 || it.contains(':'));
        run.eq_ignore_ascii_case(switch)
            || (is_run && run.split('/').any(|it| it.eq_ignore_ascii_case(switch)))
    })
}
