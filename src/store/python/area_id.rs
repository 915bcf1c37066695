//! The Python tool's rule for the area of the repository that a file belongs to.

use crate::base::RepoPath;
use crate::store::record::Occurrence;

/// The first part of the path, or the first two under `src`, `tests` and `docs`.
pub fn area_of(path: &RepoPath) -> &str {
    let depth = if ["src", "tests", "docs"].iter().any(|top| path.is_in(top)) { 2 } else { 1 };
    path.match_indices('/').nth(depth - 1).map_or(path, |(end, _)| &path[..end])
}

impl Occurrence {
    /// The area of its first file.
    pub fn area(&self) -> String {
        self.files.first().map_or("unknown", area_of).to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_area_is_one_level_deeper_under_src() {
        for (path, area) in [("src/shop/a.py", "src/shop"), ("lib/a/b.py", "lib"), ("a.py", "a.py")]
        {
            assert_eq!(area_of(&RepoPath::new(path).unwrap()), area);
        }
    }
}
