//! The format of `apply_patch`, in which Codex and others write an edit of several files.

use super::Hunk;

/// The lines that name a file.
const HEADINGS: [&str; 4] =
    ["*** Update File: ", "*** Add File: ", "*** Delete File: ", "*** Move to: "];

pub struct File {
    pub path: String,
    pub hunks: Vec<Hunk>,
}

pub fn parse(patch: &str) -> Vec<File> {
    let mut files: Vec<File> = Vec::new();
    for line in patch.lines() {
        if let Some(path) = HEADINGS.iter().find_map(|heading| line.strip_prefix(heading)) {
            files.push(File { path: path.trim().into(), hunks: Vec::new() });
        } else if let Some(File { hunks, .. }) =
            files.last_mut().filter(|_| !line.starts_with("***"))
        {
            if line.starts_with("@@") || hunks.is_empty() {
                hunks.push(Hunk::default());
            }
            hunks.last_mut().into_iter().for_each(|hunk| hunk.push(line));
        }
    }
    files
}
