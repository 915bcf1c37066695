//! Secrets that are known by their own shape, or by the few characters around them.
//!
//! So that redaction takes linear time, a pattern must not search far past the start of its next match.

use regex::Captures;

use super::value::{MARKER, looks_random};

/// How to find one kind of secret.
pub struct Rule {
    pub kind: &'static str,
    /// Literal substrings. The pattern is compiled only once one of them occurs, so most commands
    /// never pay for that.
    pub clues: &'static [&'static str],
    /// The group `secret` is replaced, or else the group `alone`.
    pub pattern: &'static str,
    /// Whether a match really is a secret.
    pub applies: fn(&Captures) -> bool,
}

pub const RULES: &[Rule] = &[
    Rule {
        kind: "private_key",
        clues: &["private key"],
        // A key that was cut short has no end line; then its lines of base64 go.
        pattern: r"(?P<secret>-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(?:(?:-{0,4}[^-])*?-{5,6}END [A-Z0-9 ]+-----|(?:(?:[ \t\r\n]|\\n)*[A-Za-z0-9+/=]{16,})*))",
        applies: |_| true,
    },
    Rule {
        kind: "jwt",
        clues: &["eyj"],
        pattern: r"(?P<secret>eyJ[A-Za-z0-9_-]{6,}\.[A-Za-z0-9_-]{6,}\.[A-Za-z0-9_-]*)",
        applies: |_| true,
    },
    Rule {
        kind: "token",
        clues: &[
            "ghp_",
            "gho_",
            "ghu_",
            "ghs_",
            "ghr_",
            "github_pat_",
            "glpat-",
            "akia",
            "asia",
            "aiza",
            "xox",
            "_live_",
            "k_test_",
            "npm_",
            "pypi-",
            "hf_",
            "ya29.",
            "dop_v1_",
            "hooks.slack",
        ],
        pattern: r"(?-u:\b)(?P<secret>gh[pousr]_[A-Za-z0-9]{20,}|github_pat_[A-Za-z0-9_]{20,}|glpat-[A-Za-z0-9_-]{16,}|A[KS]IA[A-Z0-9]{16}|AIza[A-Za-z0-9_-]{30,}|xox[a-z]-[A-Za-z0-9-]{10,}|[sr]k_(?:live|test)_[A-Za-z0-9]{12,}|(?:npm|hf|dop_v1)_[A-Za-z0-9]{30,}|pypi-AgE[A-Za-z0-9_-]{20,}|ya29\.[A-Za-z0-9_.-]{20,}|hooks\.slack\.com/services/[A-Za-z0-9/]{20,})",
        applies: |_| true,
    },
    // The same in a slug, which the Python tool makes its ids from.
    Rule {
        kind: "token",
        clues: &["ghp_", "ghp-", "gho_", "gho-", "ghs_", "ghs-", "akia", "sk_"],
        pattern: r"(?:^|[_:/-])(?P<secret>gh[pos][_-][a-z0-9]{30,}|akia[a-z0-9]{16}|sk_[a-z0-9]{24,})",
        applies: |_| true,
    },
    Rule {
        kind: "api_key",
        clues: &["sk-"],
        pattern: r"(?:^|[^A-Za-z0-9_-])(?P<secret>sk-[A-Za-z0-9_-]{16,})",
        // Not `sk-learn-compatible-estimator`.
        applies: |found| {
            found["secret"].split('-').any(|part| part.len() >= 16 || looks_random(part))
        },
    },
    Rule {
        kind: "bearer",
        clues: &["bearer", "authorization"],
        pattern: r#"(?i-u:(?P<header>authorization\\?["']?\]? *(?:=>|[:=,]) *\[?b?\\?["']?(?:basic|token|bearer|api-?key|key|oauth|ssws|splunk|bot|negotiate|ntlm))|\bbearer)[ \t]+(?P<secret>(?:[0-9]+\|)?[A-Za-z0-9._~+/-]{4,}=*)"#,
        // A hint says `Authorization: Bearer TOKEN`.
        applies: |found| {
            let secret = &found["secret"];
            let is_example = (secret.ends_with("TOKEN") && !secret.contains(char::is_lowercase))
                || secret.trim_end_matches('=') == "token";
            (found.name("header").is_some() && !is_example) || looks_random(secret)
        },
    },
    Rule {
        kind: "url_credentials",
        clues: &["://"],
        pattern: r#"://(?:[^/ \t\r\n:"']*:(?P<secret>(?:[^ \t\r\n"':]|:[^ \t\r\n"'/])+)|(?P<alone>[A-Za-z0-9_-]{20,}))@"#,
        // Not the port and path of `localhost:8000/@me`.
        applies: |found| {
            let port =
                found.name("secret").and_then(|secret| secret.as_str().split_once(['/', '?']));
            // Nor the `//me:[redacted…]` of a second URL inside the first.
            let is_done = |(port, rest): (&str, &str)| port.is_empty() && rest.contains(MARKER);
            port.is_none_or(|parts| parts.0.parse::<u16>().is_err() && !is_done(parts))
        },
    },
    Rule {
        kind: "cookie",
        clues: &["cookie:", "cookie'", "cookie\""],
        pattern: r#"(?i-u:cookie)["']?\]? *[:=,] *\[?["']?(?P<secret>[A-Za-z0-9_.-]+=[^\r\n"']+)"#,
        applies: |_| true,
    },
    // The connection strings of Go's MySQL driver and of Oracle, and SQL that sets a password.
    Rule {
        kind: "url_credentials",
        clues: &["@tcp(", "@unix(", "thin:", "sqlplus "],
        pattern: r#"[A-Za-z0-9_]:(?P<secret>[^ \t\r\n"':]+)@(?:tcp|unix)\(|(?:thin:|sqlplus )[A-Za-z0-9_]+/(?P<alone>[^ \t\r\n"'@:]+)@"#,
        applies: |_| true,
    },
    Rule {
        kind: "password",
        clues: &["identified "],
        pattern: r#"(?i-u:identified (?:with \w+ )?by) ['"](?P<secret>[^\n'"]+)['"]"#,
        applies: |found| found[0].starts_with("IDENTIFIED") || looks_random(&found["secret"]),
    },
];
