//! The patterns of secrets, and the checks that tell a secret from ordinary text.

use regex::Captures;

use crate::base::words;

/// The start of what replaces a secret.
pub const MARKER: &str = "[redacted:";

/// How to find one kind of secret.
pub struct Rule {
    pub kind: &'static str,
    /// Literal substrings. The pattern is compiled only once one of them occurs, so most commands
    /// never pay for that.
    pub clues: &'static [&'static str],
    /// The group `secret` is replaced. `VALUE` stands for a quoted or bare value.
    pub pattern: &'static str,
    /// Whether a match really is a secret.
    pub applies: fn(&Captures) -> bool,
}

pub const VALUE: &str =
    r#"(?P<secret>\\"[^"\n]+\\"|"[^"\n]+"|'[^'\n]+'|[^ \t\r\n"'`;&=][^ \t\r\n"'`;&]*)"#;
const NAME_CLUES: &[&str] = &[
    "pass",
    "pwd",
    "secret",
    "token",
    "_key",
    "-key",
    "apikey",
    "accesskey",
    "accountkey",
    "privatekey",
    "credential",
    "_auth",
];

pub const RULES: &[Rule] = &[
    Rule {
        kind: "private_key",
        clues: &["private key"],
        // A key that was cut short has no end line; then its lines of base64 go.
        pattern: r"(?P<secret>-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(?:(?s:.)*?-----END [A-Z0-9 ]+-----|(?:(?:[ \t\r\n]|\\n)*[A-Za-z0-9+/=]{16,})*))",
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
        pattern: r#"(?i-u:(?P<header>authorization["']?[:=] *["']?(?:basic|token|bearer))|\bbearer)[ \t]+(?P<secret>[A-Za-z0-9._~+/=-]{4,})"#,
        applies: |found| found.name("header").is_some() || looks_random(&found["secret"]),
    },
    Rule {
        kind: "url_credentials",
        clues: &["://"],
        pattern: r#"://(?:[^/ \t\r\n:@"']*:(?P<secret>[^ \t\r\n"']+)|(?P<alone>[A-Za-z0-9_-]{20,}))@"#,
        // Not the port and path of `localhost:8000/@me`.
        applies: |found| {
            let port = found.name("secret").and_then(|secret| secret.as_str().split_once('/'));
            port.is_none_or(|(port, _)| port.parse::<u16>().is_err())
        },
    },
    Rule {
        kind: "cookie",
        clues: &["cookie:"],
        pattern: r#"(?i-u:cookie): *(?P<secret>[A-Za-z0-9_.-]+=[^\r\n"']+)"#,
        applies: |_| true,
    },
    Rule {
        kind: "password",
        clues: &["curl ", "http ", "https ", "xh ", "mysql", "mariadb", "sshpass", " login "],
        pattern: r"(?:(?:curl [^\n|;]*?(?:-u|--user)|(?:https?|xh) (?:[^\n|;]*? )?(?:-a|--auth))[ =]?[^ \n:]+:|(?:mysql|mariadb)[a-z]* (?:[^\n|;]*? )?-p|(?:sshpass|(?:docker|podman) login) (?:[^\n|;]*? )?-p ?)VALUE",
        applies: |_| true,
    },
    Rule {
        kind: "secret",
        clues: NAME_CLUES,
        pattern: r"(?:^|[^A-Za-z0-9_-])--(?P<name>[A-Za-z-]+)[ \t]+VALUE",
        applies: |found| {
            let value = &found["secret"];
            let prose = ["flag", "option", "is", "and", "or", "to", "for", "in"].contains(&value);
            names_a_secret(&found["name"]) && !value.starts_with('-') && !prose
        },
    },
    Rule {
        kind: "secret",
        clues: NAME_CLUES,
        pattern: r#"(?P<name>[A-Za-z0-9_.-]*(?i-u:pass|password|passwd|passphrase|pwd|secret|token|key|key_base|credentials?|_auth))(?P<sign>(?:\\?["'])?[ \t]*(?::=|=>|=|:)[ \t]*)VALUE"#,
        applies: is_secret_pair,
    },
];

/// A value without its quotes, or without the punctuation of the sentence or call around it.
pub fn bare(value: &str) -> &str {
    let quoted = |quote| value.strip_prefix(quote)?.strip_suffix(quote);
    let unquoted = ["\\\"", "\"", "'"].into_iter().find_map(quoted);
    unquoted.unwrap_or_else(|| value.trim_end_matches([',', ')', '}']))
}

/// Whether a value only stands for a secret, as `$TOKEN`, `<key>` and `***` do.
pub fn is_placeholder(value: &str) -> bool {
    let variable = value.strip_prefix('$').is_some_and(|name| {
        name.starts_with(['{', '(']) || name.bytes().all(|b| b.is_ascii_uppercase() || b == b'_')
    });
    variable
        || value.starts_with(MARKER)
        || value.starts_with(['<', '{'])
        || value.bytes().all(|byte| matches!(byte, b'*' | b'.' | b'\\'))
        || ["none", "null", "nil", "true", "false", "undefined"]
            .iter()
            .any(|word| value.eq_ignore_ascii_case(word))
}

/// Whether a name such as `DB_PASSWORD` or `apiKey` ends in a word for a secret. `max_tokens`,
/// `primary_key` and the shell's `PWD` do not.
pub fn names_a_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace(['-', '.'], "_");
    let ends = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    let key_of = |owner: &str| {
        let owners = ["api", "access", "secret", "private", "account", "signing", "encryption"];
        let more = ["master", "license", "auth", "app", "service", "stripe", "openai", "deploy"];
        owners.iter().chain(&more).any(|word| owner.trim_end_matches('_').ends_with(word))
    };
    ends(&["password", "passwd", "passphrase", "secret", "token", "credential", "credentials"])
        || ends(&["_pass", "_pwd", "_auth", "secret_key_base"])
        || name.strip_suffix("key").is_some_and(key_of)
}

fn is_secret_pair(found: &Captures) -> bool {
    let name = &found["name"];
    let sign = &found["sign"];
    let value = &found["secret"];
    let is_variable = !name.contains(|c: char| c.is_ascii_lowercase());
    if !names_a_secret(name) {
        return is_variable && name.ends_with("_KEY") && looks_random(bare(value));
    }
    let quoted = value.starts_with(['"', '\'', '\\']);
    match sign {
        "=" => true,
        // `Unexpected token: '}'` and `invalid password: too short` are ordinary errors.
        ": " | ":" if name.eq_ignore_ascii_case("token") => looks_random(bare(value)),
        _ => quoted || looks_random(bare(value)) || (is_variable && sign.contains(':')),
    }
}

/// Whether a value is unlike a word or a piece of code.
fn looks_random(value: &str) -> bool {
    let has = |test: fn(&u8) -> bool| value.as_bytes().iter().any(test);
    let mixed = has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic) && value.len() >= 6;
    let long = words::names(value).any(|name| name.len() >= 20 && !name.contains('_'));
    (mixed || long) && !value.contains(['(', '[', '<']) && !value.starts_with(':')
}
