//! The one place where secrets are taken out of text.
//!
//! A secret becomes `[redacted:<kind>]`. Redacting twice changes nothing more, and the number of
//! lines stays the same, so a redacted copy of a file still lines up with the file.

use std::borrow::Cow;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::AhoCorasick;
use regex::{Captures, Regex};
use serde_json::Value;

use super::words;

pub const MARKER: &str = "[redacted:";

struct Rule {
    kind: &'static str,
    /// The pattern is compiled only once one of these occurs: most commands never pay for it.
    clues: &'static [&'static str],
    /// The group `secret` is replaced. `VALUE` stands for a quoted or bare value.
    pattern: &'static str,
    applies: fn(&Captures) -> bool,
}

const VALUE: &str =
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

const RULES: &[Rule] = &[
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

/// The text with its secrets replaced.
pub fn text(text: &str) -> Cow<'_, str> {
    static CLUES: LazyLock<(AhoCorasick, Vec<usize>)> = LazyLock::new(|| {
        let owners =
            RULES.iter().enumerate().flat_map(|(n, rule)| rule.clues.iter().map(move |_| n));
        // Building the default automaton would take a third of a hook's time.
        let searcher = AhoCorasick::builder()
            .kind(Some(aho_corasick::AhoCorasickKind::ContiguousNFA))
            .ascii_case_insensitive(true)
            .build(RULES.iter().flat_map(|rule| rule.clues));
        (searcher.expect("the clues are valid"), owners.collect())
    });
    static PATTERNS: [OnceLock<Regex>; RULES.len()] = [const { OnceLock::new() }; RULES.len()];

    let mut suspected = [false; RULES.len()];
    for clue in CLUES.0.find_overlapping_iter(text) {
        suspected[CLUES.1[clue.pattern().as_usize()]] = true;
    }
    let mut text = Cow::Borrowed(text);
    for (index, rule) in RULES.iter().enumerate().filter(|(index, _)| suspected[*index]) {
        let pattern = PATTERNS[index].get_or_init(|| {
            Regex::new(&rule.pattern.replace("VALUE", VALUE)).expect("the pattern is valid")
        });
        if let Some(redacted) = apply(rule, pattern, &text) {
            text = Cow::Owned(redacted);
        }
    }
    text
}

/// Redacts every string in a JSON value, and says whether any changed.
pub fn json(value: &mut Value) -> bool {
    match value {
        Value::String(string) => match text(string) {
            Cow::Borrowed(_) => false,
            Cow::Owned(redacted) => {
                *string = redacted;
                true
            }
        },
        Value::Array(items) => items.iter_mut().fold(false, |any, item| json(item) | any),
        Value::Object(fields) if fields.keys().any(|key| text(key) != *key) => {
            *fields = std::mem::take(fields)
                .into_iter()
                .map(|(key, field)| (text(&key).into_owned(), field))
                .collect();
            json(value) | true
        }
        Value::Object(fields) => fields.iter_mut().fold(false, |any, (key, field)| {
            if field.as_str().is_some_and(|value| !is_placeholder(value)) && names_a_secret(key) {
                *field = format!("{MARKER}secret]").into();
                return true;
            }
            json(field) | any
        }),
        _ => false,
    }
}

/// Redacts an object, and gives the field and the kind of each secret that was in it.
pub fn findings(object: &mut Value) -> Vec<(String, String)> {
    let before = object.clone();
    let changed = json(object).then(|| object.as_object()).flatten().into_iter().flatten();
    let kind = |value: &Value| {
        value
            .to_string()
            .rsplit(MARKER)
            .next()
            .and_then(|rest| Some(rest.split_once(']')?.0.to_owned()))
    };
    changed
        .filter(|(key, value)| before[key] != **value)
        .map(|(key, value)| (key.clone(), kind(value).unwrap_or_default()))
        .collect()
}

fn apply(rule: &Rule, pattern: &Regex, text: &str) -> Option<String> {
    let mut redacted = String::new();
    let (mut copied, mut from) = (0, 0);
    while let Some(found) = pattern.captures_at(text, from) {
        let secret = found.name("secret").or_else(|| found.name("alone"))?;
        let value = bare(secret.as_str());
        if is_placeholder(value) || !(rule.applies)(&found) {
            // What was taken for a value may hold the next pair.
            from = secret.start().max(text.ceil_char_boundary(from + 1));
            continue;
        }
        let start = secret.start() + secret.as_str().find(value).unwrap_or(0);
        redacted.push_str(&text[copied..start]);
        redacted.push_str(&format!("{MARKER}{}]", rule.kind));
        redacted.extend(value.matches('\n'));
        (copied, from) = (start + value.len(), secret.end());
    }
    (copied > 0).then(|| redacted + &text[copied..])
}

/// A value without its quotes, or without the punctuation of the sentence or call around it.
fn bare(value: &str) -> &str {
    let quoted = |quote| value.strip_prefix(quote)?.strip_suffix(quote);
    let unquoted = ["\\\"", "\"", "'"].into_iter().find_map(quoted);
    unquoted.unwrap_or_else(|| value.trim_end_matches([',', ')', '}']))
}

fn is_placeholder(value: &str) -> bool {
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
fn names_a_secret(name: &str) -> bool {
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
    let (name, sign, value) = (&found["name"], &found["sign"], &found["secret"]);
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_go_and_their_context_stays() {
        // Assembled here so that secret scanners do not stop on this file.
        let github = format!("ghp_{}", "a1B2".repeat(9));
        let jwt = format!("eyJ{0}.eyJ{0}.{0}", "hbGciOi1");
        for (template, secret, kind) in [
            ("push with @ failed", github.as_str(), "token"),
            ("key @.", &format!("AKIA{}", "AB12".repeat(4)), "token"),
            ("got @ back", &jwt, "jwt"),
            ("use @ here", &format!("sk-proj-{}", "x9".repeat(12)), "api_key"),
            ("curl -H 'Authorization: Bearer @' x", "abcdefgh", "bearer"),
            ("cd app && MY_API_KEY=@ make test", "swordfish", "secret"),
            ("PGPASSWORD='@' psql", "two words", "secret"),
            ("deploy --password @ --force", "swordfish", "secret"),
            ("deploy --db-password=@", "swordfish", "secret"),
            ("connect(primary_key=1,password=@)", "swordfish", "secret"),
            (r#"{"client_secret": "@"}"#, "swordfish", "secret"),
            ("token: @", "abc123def456", "secret"),
            ("mysql -u root -p@ shop", "swordfish", "password"),
            ("curl -u me:@ x", "swordfish", "password"),
            ("http -a me:@ x", "swordfish", "password"),
            ("curl -H 'Cookie: @' x", "id=abc; theme=dark", "cookie"),
        ] {
            let expected = template.replace('@', &format!("[redacted:{kind}]"));
            assert_eq!(text(&template.replace('@', secret)), expected);
            assert_eq!(text(&expected), expected);
        }
        assert_eq!(
            text("psql postgres://me:p/a@ss@db.example/x"),
            "psql postgres://me:[redacted:url_credentials]@db.example/x"
        );
    }

    #[test]
    fn a_private_key_keeps_its_lines() {
        let key =
            format!("a\n-----BEGIN RSA {0}-----\nMIIE\n-----END RSA {0}-----\nb", "PRIVATE KEY");
        assert_eq!(text(&key), "a\n[redacted:private_key]\n\n\nb");
    }

    #[test]
    fn a_key_may_be_the_secret() {
        let mut value = serde_json::json!({"files": {format!("ghp_{}", "a1".repeat(18)): 1}});
        assert!(json(&mut value));
        assert_eq!(value, serde_json::json!({"files": {"[redacted:token]": 1}}));
    }

    #[test]
    fn ordinary_text_is_left_alone() {
        for plain in [
            "Refresh the token before the password expires",
            "SyntaxError: Unexpected token: '}'",
            "invalid password: too short",
            "commit 13c73a78084520d238503554bcdb2a0ac5033939",
            "request 123e4567-e89b-12d3-a456-426614174000 failed",
            "max_tokens=100 primary_key=id PWD=/srv token=None API_KEY=$API_KEY",
            "the bearer authentication of task-scheduler-with-a-long-name",
            "def login(password: str, token: Token) -> None",
            "let token = lexer.next_token(); if token == end {",
            "see http://localhost:8000/a@b and ssh://git@example.com/repo",
            "add a --password flag",
            "tests/test_token.py::test_token: 12 passed",
            "token::tests::case1 failed",
        ] {
            assert_eq!(text(plain), plain);
        }
    }
}
