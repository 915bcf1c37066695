//! Judging whether a name is that of a secret.

/// Every name of a secret has one of these in it, in either case.
pub const CLUES: &[&str] =
    &["pass", "pwd", "_pw", "secret", "token", "key", "credential", "auth", "sig="];
const ENDINGS: &[&str] = &[
    "password",
    "passwd",
    "passphrase",
    "secret",
    "token",
    "credential",
    "credentials",
    "_pass",
    "_pwd",
    "_pw",
    "_auth",
    "storepass",
    "keypass",
    "requirepass",
    "secret_key_base",
];
/// The words before `key` that make it a secret.
const KEY_OWNERS: &[&str] = &[
    "api",
    "access",
    "secret",
    "private",
    "account",
    "signing",
    "encryption",
    "master",
    "license",
    "auth",
    "app",
    "service",
    "stripe",
    "openai",
    "deploy",
    "subscription",
    "jwt",
    "hmac",
    "consumer",
    "client",
];
/// What may follow the name of a secret, as in `API_KEYS` or `DB_PASSWORD_PROD`. A number may too.
const SUFFIXES: &[&str] = &[
    "prod",
    "production",
    "staging",
    "dev",
    "test",
    "live",
    "string",
    "value",
    "data",
    "base64",
    "s",
];
/// Names that end like this are often not secrets, so their value has to look like one.
const WEAK_ENDINGS: &[&str] = &["pass", "pwd", "auth", "authorization", "key", "sig"];

/// Whether a name such as `DB_PASSWORD` or `apiKey` ends in a word for a secret. `max_tokens`,
/// `primary_key` and the shell's `PWD` do not.
pub fn names_a_secret(name: &str) -> bool {
    let is_key = || {
        let owner = name[..name.len() - "key".len()].trim_end_matches(['_', '-', '.']);
        KEY_OWNERS.iter().any(|word| ends_with(owner, word))
    };
    ENDINGS.iter().any(|ending| ends_with(name, ending)) || (ends_with(name, "key") && is_key())
}

/// Whether a name is that of a secret only if its value looks like one.
pub fn may_name_a_secret(before: &str, name: &str) -> bool {
    let Some(ending) = WEAK_ENDINGS.iter().find(|ending| ends_with(name, ending)) else {
        let suffix = SUFFIXES.iter().find(|suffix| ends_with(name, suffix));
        let stem = suffix
            .map_or(name.trim_end_matches(char::is_numeric), |it| &name[..name.len() - it.len()]);
        let stem = stem.trim_end_matches(['_', '-', '.']);
        return stem.len() < name.len()
            && !stem.eq_ignore_ascii_case("token")
            && names_a_secret(stem);
    };
    let (stem, last) = name.split_at(name.len() - ending.len());
    match *ending {
        "key" | "sig" => {
            let is_second_word = || {
                before
                    .strip_suffix(' ')
                    .is_some_and(|it| KEY_OWNERS.iter().any(|word| ends_with(it, word)))
            };
            name.ends_with("_KEY")
                || (stem.is_empty() && (before.ends_with(['?', '&']) || is_second_word()))
        }
        // `dbPass`, and not `bypass`.
        _ => !stem.ends_with(char::is_alphabetic) || last.starts_with(char::is_uppercase),
    }
}

/// In either case, and with `-` or `.` for `_`.
pub fn ends_with(name: &str, ending: &str) -> bool {
    let is_same = |(ours, theirs): (u8, u8)| {
        ours.to_ascii_lowercase() == theirs || (theirs == b'_' && b"-.".contains(&ours))
    };
    name.len() >= ending.len() && name.bytes().rev().zip(ending.bytes().rev()).all(is_same)
}
