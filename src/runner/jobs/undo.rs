//! Git checks a patch before it writes, but then deletes the old files before it writes the new.
//! A write that fails, where a folder is in a file's way for instance, would lose them.

use std::fs;

use crate::base::git::Git;
use crate::base::{Error, IoContext, RepoPath, Result};

/// Puts the paths back as they were if `change` fails. Git never writes into a file that exists, so a
/// second link to each keeps it.
pub fn all_or_nothing(
    git: &Git,
    paths: &[RepoPath],
    change: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let aside = tempfile::Builder::new()
        .prefix("aictx-apply")
        .tempdir_in(&git.folder)
        .cannot("write in", &git.folder)?;
    let (mut kept, mut absent) = (Vec::new(), Vec::new());
    for (index, path) in paths.iter().enumerate() {
        let (file, copy) = (git.top.join(&**path), aside.path().join(index.to_string()));
        match file.symlink_metadata() {
            Ok(found) if found.is_dir() => {}
            Ok(_) => {
                fs::hard_link(&file, &copy)
                    .or_else(|_| fs::copy(&file, &copy).map(drop))
                    .cannot("copy", &file)?;
                kept.push((file, copy));
            }
            Err(_) => absent.push(Vec::from_iter(
                file.ancestors()
                    .take_while(|part| part.symlink_metadata().is_err())
                    .map(ToOwned::to_owned),
            )),
        }
    }
    let Err(fault) = change() else { return Ok(()) };
    for made in absent.iter().flatten() {
        let _ = fs::remove_file(made).or_else(|_| fs::remove_dir(made));
    }
    let restore = |(file, copy): &(std::path::PathBuf, std::path::PathBuf)| {
        fs::create_dir_all(crate::base::fs::folder_of(file))?;
        fs::rename(copy, file).or_else(|_| fs::copy(copy, file).map(drop))
    };
    match kept.iter().filter(|pair| restore(pair).is_err()).count() {
        0 => Err(fault),
        lost => Err(Error::new(
            fault.kind,
            format!(
                "{}, except for {lost} files, which are kept in {}",
                fault.message,
                aside.keep().display()
            ),
            fault.hint,
        )),
    }
}
