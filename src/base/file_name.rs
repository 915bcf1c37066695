//! File names that some systems refuse, or take for one another.

use std::borrow::Cow;
use std::path::Path;

use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::path;
use super::platform::{self, Stamp};

/// Whether Windows takes this name for a device, as it does `nul` and `Aux.json`.
pub fn is_reserved(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name).trim_end().to_ascii_lowercase();
    let port = stem.strip_prefix("com").or(stem.strip_prefix("lpt"));
    ["con", "prn", "aux", "nul"].contains(&&*stem)
        || port.is_some_and(|number| matches!(number.as_bytes(), [b'1'..=b'9']))
}

/// A text that is equal for names that differ only in case or in Unicode form.
pub fn folded(name: &str) -> String {
    name.nfc().flat_map(char::to_lowercase).collect()
}

/// A relative path that was read from the disk, as git spells it. macOS may keep an accent apart from
/// its letter, finds the file by either form, and its git joins the two.
pub fn composed<'a>(folder: &Path, relative: &'a str) -> Cow<'a, str> {
    if relative.is_ascii() || is_nfc(relative) {
        return relative.into();
    }
    let composed: String = relative.nfc().collect();
    let identity = |path: &str| Stamp::read_any(&folder.join(path)).map(Stamp::identity);
    let is_same_file = identity(&composed).is_some_and(|it| Some(it) == identity(relative));
    if is_same_file { composed.into() } else { relative.into() }
}

/// How the disk spells the end of a path, if it has another case than `ending` has.
pub fn other_spelling(path: &Path, ending: &str) -> Option<String> {
    if !platform::MAY_IGNORE_CASE {
        return None;
    }
    differing_end(&path::slashed(&path::canonical(path).ok()?), ending)
}

fn differing_end(real: &str, ending: &str) -> Option<String> {
    let start = real.rmatch_indices('/').nth(ending.matches('/').count())?.0 + 1;
    let spelt = &real[start..];
    (!spelt.nfc().eq(ending.nfc()) && folded(spelt) == folded(ending)).then(|| spelt.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_names_of_devices_are_reserved() {
        assert!(
            ["con", "NUL", "Aux.events.jsonl", "com1.json", "lpt9"].into_iter().all(is_reserved)
        );
        assert!(!["console", "aux-1", "com10", "com", "a.con", ""].into_iter().any(is_reserved));
    }

    #[test]
    fn another_case_is_another_spelling_and_another_unicode_form_is_not() {
        let real = "/Users/dev/shop/Src/cafe\u{301}.py";
        assert_eq!(differing_end(real, "src/caf\u{e9}.py").as_deref(), Some("Src/cafe\u{301}.py"));
        assert_eq!(differing_end(real, "Src/caf\u{e9}.py"), None);
        assert_eq!(differing_end(real, "lib/other.py"), None);
    }

    /// A second link stands in for a file system that finds one file by both forms.
    #[test]
    fn a_name_is_composed_only_if_it_still_names_its_file() {
        let folder = tempfile::tempdir().unwrap();
        let (folder, apart, joined) = (folder.path(), "e\u{301}.py", "\u{e9}.py");
        std::fs::write(folder.join(apart), "").unwrap();
        if !folder.join(joined).exists() {
            assert_eq!(composed(folder, apart), apart);
            std::fs::hard_link(folder.join(apart), folder.join(joined)).unwrap();
        }
        assert_eq!(composed(folder, apart), joined);
    }
}
