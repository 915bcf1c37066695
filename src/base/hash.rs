//! Hashes and random ids. Stored rows hold these values, so the functions must not change.

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

pub fn of(bytes: impl AsRef<[u8]>) -> u64 {
    xxh3_64(bytes.as_ref())
}

/// Extends a hash by one more item; the order of items matters.
pub fn chain(before: u64, bytes: impl AsRef<[u8]>) -> u64 {
    xxh3_64_with_seed(bytes.as_ref(), before)
}

pub fn short(text: &str) -> u32 {
    of(text) as u32
}

pub fn mix(before: u64, value: u64) -> u64 {
    chain(before, value.to_le_bytes())
}

pub fn hex(hash: u64) -> String {
    format!("{hash:016x}")
}

pub fn hex_of(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// An id that depends on these parts alone.
pub fn id_of(parts: &[&str]) -> String {
    hex(parts.iter().fold(0, chain))
}

pub fn random_id() -> String {
    // The standard library seeds this hasher from the operating system.
    use std::hash::BuildHasher;
    hex(std::collections::hash_map::RandomState::new().hash_one(std::process::id()))
}

/// The id that git gives these bytes in a SHA-1 repository.
pub fn git_blob_id(bytes: &[u8]) -> String {
    use sha1::Digest;
    let mut hasher = sha1::Sha1::new();
    hasher.update(format!("blob {}\0", bytes.len()));
    hasher.update(bytes);
    hex_of(&hasher.finalize())
}

#[cfg(test)]
mod tests {
    #[test]
    fn blob_id_is_gits() {
        assert_eq!(super::git_blob_id(b"hello\n"), "ce013625030ba8dba906f756967f9e9ca394464a");
    }

    #[test]
    fn parts_do_not_run_together() {
        assert_ne!(super::id_of(&["ab", "c"]), super::id_of(&["a", "bc"]));
    }
}
