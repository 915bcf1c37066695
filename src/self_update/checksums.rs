//! Lists of checksums as `sha256sum` writes them, with or without `--tag`.

use sha2::{Digest, Sha256};

use super::fetch::fetch;
use crate::base::{Error, Result, hash, text};

/// The name of the list in a folder of releases.
pub const LIST: &str = "SHA256SUMS";
const HEX_DIGITS: usize = 64;

/// One line of a list.
pub struct Checksum {
    hex: String,
    /// Empty if the line has only the checksum, which then applies to any file.
    pub file: String,
}

/// Reads or downloads a list. It fails if no line holds a checksum.
pub fn fetch_list(location: &str) -> Result<Vec<Checksum>> {
    let content = fetch(location)?;
    let list =
        Vec::from_iter(text::decode(&content).unwrap_or_default().lines().filter_map(parse_line));
    if list.is_empty() {
        return Err(Error::invalid(
            format!("{location} holds no checksum"),
            "fill it with the output of `sha256sum`",
        ));
    }
    Ok(list)
}

fn parse_line(line: &str) -> Option<Checksum> {
    let line = line.trim();
    let tagged = line.strip_prefix("SHA256 (").and_then(|rest| rest.rsplit_once(") = "));
    let (hex, file) = match tagged {
        Some((file, hex)) => (hex, file),
        None => line.split_at_checked(HEX_DIGITS)?,
    };
    if !hex.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return None;
    }
    let file = file.trim().trim_start_matches('*').trim_start_matches("./");
    Some(Checksum { hex: hex.to_owned(), file: file.to_owned() })
}

/// Fails unless the list has a checksum for `name`, and `content` matches it.
pub fn verify(name: &str, content: &[u8], list: &[Checksum]) -> Result<()> {
    let applies =
        |sum: &&Checksum| sum.file.is_empty() || sum.file.rsplit(['/', '\\']).next() == Some(name);
    let Some(Checksum { hex: expected, .. }) = list.iter().find(applies) else {
        return Err(Error::not_found(
            format!("there is no checksum for {name}"),
            format!(
                "put the output of `sha256sum` beside it, as {name}.sha256, or in {LIST}; nothing was changed"
            ),
        ));
    };
    let actual = hash::hex_of(&Sha256::digest(content));
    if !expected.eq_ignore_ascii_case(&actual) {
        return Err(Error::invalid(
            format!("the checksum of {name} is {actual}, and not {expected}"),
            "get the release again; nothing was changed",
        ));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const OF_ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

    #[test]
    fn each_form_of_a_line_verifies_its_file() {
        for line in [
            format!("{OF_ABC}  aictx\r"),
            format!("{OF_ABC} *./dist/aictx"),
            format!("SHA256 (aictx) = {OF_ABC}"),
            OF_ABC.to_uppercase(),
        ] {
            let list = [parse_line(&line).unwrap()];
            assert!(verify("aictx", b"abc", &list).is_ok(), "{line}");
            assert!(verify("aictx", b"abd", &list).is_err(), "{line}");
        }
        assert!(parse_line(&"<html>".repeat(20)).is_none());
    }
}
