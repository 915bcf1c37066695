//! Hashes and random ids. Stored rows hold these values, so the functions must not change.

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// A fast 64-bit hash, which is not cryptographic.
pub fn digest(bytes: impl AsRef<[u8]>) -> u64 {
    xxh3_64(bytes.as_ref())
}

/// Extends a hash by one more item; the order of items matters.
pub fn chain(before: u64, bytes: impl AsRef<[u8]>) -> u64 {
    xxh3_64_with_seed(bytes.as_ref(), before)
}

/// The low half of `digest`.
pub fn short(text: &str) -> u32 {
    digest(text) as u32
}

/// Extends a hash by a number.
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

/// Sixteen random hexadecimal digits.
pub fn random_id() -> String {
    hex(getrandom::u64().expect("the system has a source of randomness"))
}

/// The id that git gives these bytes in a SHA-1 repository.
pub fn git_blob_id(bytes: &[u8]) -> String {
    use sha1::Digest;
    let mut hasher = sha1::Sha1::new();
    hasher.update(format!("blob {}\0", bytes.len()));
    hasher.update(bytes);
    hex_of(&hasher.finalize())
}

/// FNV-1a, for a hash that the compiler computes. No row stores one.
pub struct ConstHasher(u64);

impl ConstHasher {
    pub const fn new() -> Self {
        Self(0xcbf2_9ce4_8422_2325)
    }

    pub const fn add_bytes(&mut self, mut bytes: &[u8]) {
        while let [byte, rest @ ..] = bytes {
            self.0 = (self.0 ^ *byte as u64).wrapping_mul(0x0100_0000_01b3);
            bytes = rest;
        }
    }

    /// Each text and the list end in a byte that UTF-8 never holds, so they cannot run together.
    pub const fn add_texts(&mut self, mut texts: &[&str]) {
        while let [text, rest @ ..] = texts {
            self.add_bytes(text.as_bytes());
            self.add_bytes(&[0xff]);
            texts = rest;
        }
        self.add_bytes(&[0xfe]);
    }

    pub const fn finish(self) -> u64 {
        self.0
    }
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
