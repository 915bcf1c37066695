//! Secrets that are known by the name beside them, as in `password = "…"` or `<token>…</token>`.
//!
//! Each name is followed by one of the `FORMS`, and then by its value. The more a form is also used
//! for other things, the more its value must look like a secret.

use std::ops::Range;
use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

use super::value::{MARKER, Value, is_placeholder, looks_random};

/// Every name of a secret has one of these in it, in either case.
pub const CLUES: &[&str] = &["pass", "pwd", "secret", "token", "key", "credential", "auth", "sig="];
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
];
/// Names that end like this are often not secrets, so their value has to look like one.
const WEAK_ENDINGS: &[&str] = &["pass", "pwd", "auth", "authorization", "key", "sig"];
/// No form is longer than this.
const FORM_BYTES: usize = 200;
/// What a form reads when it is sure that the name has no secret.
const NO_SECRET: Range<usize> = 0..0;

/// The syntax between a name and its value. In a pattern, `CLOSE` stands for the quote and bracket
/// that may follow a name, as in `env["TOKEN"]`.
struct Form {
    pattern: &'static str,
    /// The secret, or `None` to try the next form.
    read: fn(&Pair) -> Option<Range<usize>>,
}

const FORMS: &[Form] = &[
    // A string inside a conversion: `= String::from(`, `: Some(`, `= new SecretStr(`.
    Form {
        pattern: r#"(?:CLOSE| ?: *[\w&][\w&'<>\[\]|?.: ]*?) *(?::=|=>|=|:) *(?:(?:new )?[\w:.\[\]]+\(){1,3}"#,
        read: |pair| pair.secret_if(is_random_string),
    },
    // A declaration with a type: `: str =`, ` string =`, `[] =`, ` { get; set; } =`.
    Form {
        pattern: r"(?:[?!]? ?: *[\w&][\w&'<>\[\]|?.:* ]*?| +(?:string|\[\]byte)|\[\w*\]| *\{ *get;[ a-z;]*\}) *= *",
        read: declared,
    },
    Form { pattern: r"CLOSE[ \t]*(?::=|=>|\|\|=|\?\?=|\?=|=|:)[ \t]*", read: assigned },
    // A name and a value as two fields: `key="ApiKey" value=`, `name: TOKEN⏎ value: `.
    Form {
        pattern: r#"CLOSE,?\s+\\?["']?(?i:value)\\?["']? *[:=] *"#,
        read: |pair| pair.secret_if(|value| pair.is_enough(value)),
    },
    // An argument, a default or a comparison: `setPassword(`, `"TOKEN", `, ` || `, ` == `.
    Form {
        pattern: r#"\(|\\?["'`] *, *|CLOSE\)? *(?:[=!]==?|\|\||\?\?|\?:| or ) *"#,
        read: |pair| {
            let is_listed = pair.is_flag() || (pair.is_constant() && pair.form.contains(','));
            pair.secret_if(|value| {
                is_random_string(value)
                    || (is_listed && pair.is_strong && value.is_quoted() && !is_name(value.head()))
            })
        },
    },
    // A user and a password: `auth=("me", `.
    Form {
        pattern: r#"=?\( *["'][^"'\n]*["'], *"#,
        read: |pair| pair.secret_if(|value| pair.ends_with("auth") && is_random_string(value)),
    },
    Form {
        pattern: r#"(?:</key>\s*<string|["']?(?: [^<>\n]*)?)>\s*(?:<!\[CDATA\[)?"#,
        read: in_element,
    },
    // A flag, `#define`, a Dockerfile's `ENV`, SQL's `PASSWORD` and `.netrc` need only a space.
    Form { pattern: r"[ \t]+", read: after_space },
];

/// A name with the form that follows it.
struct Pair<'a> {
    text: &'a str,
    before: &'a str,
    name: &'a str,
    form: &'a str,
    /// Whether the name alone says that its value is a secret.
    is_strong: bool,
}

/// The places of the secrets, in order.
pub fn find(text: &str) -> Vec<Range<usize>> {
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.-".contains(byte);
    let mut found = Vec::new();
    let mut at = 0;
    while let Some(skipped) = text.as_bytes()[at..].iter().position(is_in_name) {
        let start = at + skipped;
        at = start + text.as_bytes()[start..].iter().take_while(|byte| is_in_name(byte)).count();
        if let Some(secret) = secret_after(text, start..at).filter(|it| !it.is_empty()) {
            at = secret.end;
            found.push(secret);
        }
    }
    found
}

fn secret_after(text: &str, place: Range<usize>) -> Option<Range<usize>> {
    static PATTERNS: [OnceLock<Regex>; FORMS.len()] = [const { OnceLock::new() }; FORMS.len()];

    let (before, name) = (&text[..place.start], &text[place.clone()]);
    let is_strong = names_a_secret(name);
    if !(is_strong || may_name_a_secret(before, name))
        || before.ends_with(MARKER)
        || place.end == text.len()
    {
        return None;
    }
    let after = &text.as_bytes()[place.end..text.len().min(place.end + FORM_BYTES)];
    FORMS.iter().zip(&PATTERNS).find_map(|(form, pattern)| {
        let length = pattern.get_or_init(|| compile(form)).find(after)?.end();
        let between = text.get(place.end..place.end + length)?;
        let pair = Pair { text, before, name, form: between, is_strong };
        let value = Value::at(text, pair.value_start());
        if value.is_some_and(|value| value.head().starts_with(MARKER)) {
            return Some(NO_SECRET);
        }
        (form.read)(&pair)
    })
}

fn compile(form: &Form) -> Regex {
    let pattern = format!("^(?:{})", form.pattern.replace("CLOSE", r#"(?:\\?["'`])?\]?"#));
    RegexBuilder::new(&pattern)
        .unicode(false)
        .dfa_size_limit(1 << 16)
        .build()
        .expect("the pattern is valid")
}

/// Whether a name such as `DB_PASSWORD` or `apiKey` ends in a word for a secret. `max_tokens`,
/// `primary_key` and the shell's `PWD` do not.
pub fn names_a_secret(name: &str) -> bool {
    let is_key = || {
        let owner = name[..name.len() - "key".len()].trim_end_matches(['_', '-', '.']);
        KEY_OWNERS.iter().any(|word| ends_with(owner, word))
    };
    ENDINGS.iter().any(|ending| ends_with(name, ending)) || (ends_with(name, "key") && is_key())
}

fn may_name_a_secret(before: &str, name: &str) -> bool {
    let Some(ending) = WEAK_ENDINGS.iter().find(|ending| ends_with(name, ending)) else {
        return false;
    };
    let (stem, last) = name.split_at(name.len() - ending.len());
    match *ending {
        "key" | "sig" => {
            name.ends_with("_KEY") || (stem.is_empty() && before.ends_with(['?', '&']))
        }
        // `dbPass`, and not `bypass`.
        _ => !stem.ends_with(char::is_alphabetic) || last.starts_with(char::is_uppercase),
    }
}

/// In either case, and with `-` or `.` for `_`.
fn ends_with(name: &str, ending: &str) -> bool {
    let is_same = |(ours, theirs): (u8, u8)| {
        ours.to_ascii_lowercase() == theirs || (theirs == b'_' && b"-.".contains(&ours))
    };
    name.len() >= ending.len() && name.bytes().rev().zip(ending.bytes().rev()).all(is_same)
}

impl Pair<'_> {
    fn value_start(&self) -> usize {
        self.before.len() + self.name.len() + self.form.len()
    }

    fn secret_if(&self, is_secret: impl Fn(&Value) -> bool) -> Option<Range<usize>> {
        let value = Value::at(self.text, self.value_start())?;
        (!is_placeholder(value.head()) && is_secret(&value)).then(|| value.range())
    }

    /// Whether a value that plainly belongs to this name is a secret.
    fn is_enough(&self, value: &Value) -> bool {
        self.is_strong || is_random_word(value.head())
    }

    fn ends_with(&self, ending: &str) -> bool {
        ends_with(self.name, ending)
    }

    fn is_flag(&self) -> bool {
        self.name.starts_with('-')
            && self.name.trim_start_matches('-').starts_with(char::is_alphabetic)
    }

    fn is_constant(&self) -> bool {
        !self.name.contains(|c: char| c.is_ascii_lowercase())
    }
}

/// The type in `TOKEN: str = …` is no secret, though `TOKEN: abc123== ` has the same form.
fn declared(pair: &Pair) -> Option<Range<usize>> {
    let secret = pair.secret_if(|value| value.is_quoted() && pair.is_enough(value));
    let is_type = pair.form.ends_with(" = ") && !pair.form.split(' ').any(is_random_word);
    secret.or(is_type.then_some(NO_SECRET))
}

fn assigned(pair: &Pair) -> Option<Range<usize>> {
    let sign = pair.form;
    pair.secret_if(|value| {
        let head = value.head();
        if !pair.is_strong {
            // Test runners print `--- PASS: TestCase12`.
            let is_result = pair.ends_with("pass") && !value.is_quoted() && sign != "=";
            return is_random_word(head) && !is_result;
        }
        match sign {
            "=" => true,
            // `Unexpected token: '}'` and `invalid password: too short` are ordinary errors.
            ": " | ":" if pair.name.eq_ignore_ascii_case("token") => looks_random(head),
            _ => {
                let is_setting = pair.is_constant() && sign.contains(':') && !head.starts_with(':');
                value.is_quoted() || looks_random(head) || is_setting
            }
        }
    })
}

/// The text of an XML element that has the name as its tag, or in an attribute.
fn in_element(pair: &Pair) -> Option<Range<usize>> {
    let start = pair.value_start();
    let rest = &pair.text[start..];
    let length = rest.find(['<', '>', '\n'])?;
    let content = rest[..length].trim_end().trim_end_matches("]]");
    let is_closed = rest[length..].trim_start_matches('>').trim_start().starts_with("</");
    let is_tag = pair.before.ends_with(['<', ':']) && pair.is_strong;
    let is_secret = is_closed && !is_placeholder(content) && (is_tag || is_random_word(content));
    is_secret.then_some(start..start + content.len())
}

fn after_space(pair: &Pair) -> Option<Range<usize>> {
    pair.secret_if(|value| {
        let head = value.head();
        if pair.is_flag() && pair.is_strong && pair.name.starts_with("--") {
            let prose = ["flag", "option", "is", "and", "or", "to", "for", "in"];
            return !head.starts_with('-') && !prose.contains(&head);
        }
        if pair.is_constant() && pair.is_strong && value.is_quoted() {
            return true;
        }
        // Not the frame `refreshToken src/auth2.ts:12`, nor the declaration `Token token1234`.
        let is_type = pair.name.starts_with(char::is_uppercase) && !pair.is_constant();
        let is_code = !value.is_quoted() && (is_type || head.contains(['.', ':', '=', '_']));
        (pair.is_strong || pair.is_flag()) && is_random_word(head) && !is_code
    })
}

fn is_random_string(value: &Value) -> bool {
    value.is_quoted() && is_random_word(value.head()) && !is_name(value.head())
}

/// Stricter than `looks_random`: one word of some length, with a digit, that is not a path.
fn is_random_word(value: &str) -> bool {
    value.len() >= 8
        && looks_random(value)
        && value.contains(|c: char| c.is_ascii_digit())
        && !value.contains([' ', '\t'])
        && !value.starts_with(['/', '.', '~', '-'])
}

/// Whether a string is itself the name of a variable or a flag, as in `getenv("S3_SECRET")`.
fn is_name(value: &str) -> bool {
    let is_constant = !value.contains(|c: char| c.is_ascii_lowercase())
        && (value.contains('_') || !value.contains(|c: char| c.is_ascii_digit()));
    is_constant || value.starts_with('-') || names_a_secret(value)
}
