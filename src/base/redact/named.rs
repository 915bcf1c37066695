//! Secrets that are known by the name beside them, as in `password = "…"` or `<token>…</token>`.
//!
//! Each name is followed by one of the `FORMS`, and then by its value. The more a form is also used
//! for other things, the more its value must look like a secret.

use std::ops::Range;
use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

use super::names::{ends_with, may_name_a_secret, names_a_secret};
use super::value::{MARKER, Value, is_placeholder, looks_random};

/// Values that are a type or a part of a schema, as in `password: string`.
const NOT_VALUES: &[&str] = &[
    "string",
    "number",
    "boolean",
    "required",
    "optional",
    "include",
    "same-origin",
    "omit",
    "inherit",
];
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
    // A string that a formatter has put on the next line, or that stands in a list or in braces.
    Form {
        pattern: r"(?:CLOSE| ?: *\w+) *(?:(?:=|:)? *[(\[{]\s*|(?:=|:) *\r?\n\s*)",
        read: |pair| {
            let is_assigned = pair.form.contains(['=', ':']) || pair.form == "{";
            pair.secret_if(|value| {
                is_random_string(value) && (is_assigned || pair.form.contains('('))
            })
        },
    },
    // A block of YAML.
    Form {
        pattern: r": *[|>]-?\r?\n +",
        read: |pair| pair.secret_if(|value| pair.is_enough(value) && value.ends_line()),
    },
    // A default: `"TOKEN", default=`, `: str = Field(default=`, `"TOKEN").unwrap_or(`.
    Form {
        pattern: r#"["'], *default *= *|(?:: *\w+)? *= *\w+\(default *= *|["']\)(?:\.unwrap_or\(| *\{ *)"#,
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
        pattern: r#"CLOSE,?\s+(?:type="\w+" )?\\?["']?(?:\w+:)?(?i:value|content)\\?["']? *[:=] *"#,
        read: |pair| pair.secret_if(|value| pair.is_enough(value)),
    },
    // An argument, a default or a comparison: `setPassword(`, `"TOKEN", `, ` || `, ` == `.
    Form {
        pattern: r#"\(|\\?["'`] *, *|CLOSE\)? *(?:[=!]==?|\|\||\?\?|\?:| or ) *"#,
        read: |pair| {
            let is_listed = pair.is_flag() || (pair.is_constant() && pair.form.contains(','));
            pair.secret_if(|value| {
                (is_random_string(value) && !pair.may_be_of_a_lexer(value))
                    || (is_listed && pair.is_strong && value.is_quoted() && !is_name(value.head()))
            })
        },
    },
    // A user and a password: `auth=("me", `.
    Form {
        pattern: r#"=?\( *["'][^"'\n]*["'], *(?:Some\()?"#,
        read: |pair| {
            let is_login = pair.ends_with("auth") || pair.ends_with("credential");
            pair.secret_if(|value| is_login && is_random_string(value))
        },
    },
    Form {
        pattern: r#"(?:</key>\s*<string|["']?(?: [^<>\n]*)?)>\s*(?:<value>)?(?:<!\[CDATA\[)?"#,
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
    // A connection string has `;Pwd=`.
    let is_strong =
        names_a_secret(name) || (before.ends_with(';') && name.eq_ignore_ascii_case("pwd"));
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

    /// Whether only indentation, or a word such as `export`, comes before the name on its line.
    fn starts_line(&self) -> bool {
        let start = self.before.floor_char_boundary(self.before.len().saturating_sub(FORM_BYTES));
        let line = self.before[start..].rsplit('\n').next().unwrap_or_default();
        ["", "-", "export", "ENV"].contains(&line.trim())
    }

    /// A token is also what a lexer makes, and those are short.
    fn may_be_of_a_lexer(&self, value: &Value) -> bool {
        self.name.eq_ignore_ascii_case("token") && value.head().len() < 10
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
        if is_code(pair, value) {
            return false;
        }
        match sign {
            // A test has the case `[token=abc]`.
            "=" => head.len() > 3 || pair.name != "token",
            // `Unexpected token: '}'` and `invalid password: too short` are ordinary errors.
            ": " | ":" if pair.name.eq_ignore_ascii_case("token") => {
                looks_random(head) && !pair.may_be_of_a_lexer(value)
            }
            _ => {
                // A line of YAML or INI, and not `TOKEN: not set` or `password: Secret`.
                let is_word = head.len() >= 6 && !head.chars().all(char::is_alphabetic)
                    || (head.len() >= 6 && head.starts_with(char::is_lowercase));
                let is_setting = value.ends_line()
                    && !head.starts_with(':')
                    && match sign.contains(':') && !sign.contains('=') {
                        true => pair.is_constant() || (pair.starts_line() && is_word),
                        false => pair.is_constant() && pair.starts_line() && is_word,
                    };
                value.is_quoted() || looks_random(head) || is_setting
            }
        }
    })
}

/// Whether a value is an expression, a type or a place in a file, as in `api_key=os.environ[…]`.
fn is_code(pair: &Pair, value: &Value) -> bool {
    let head = value.head();
    if NOT_VALUES.contains(&head) || value.is_quoted() {
        return NOT_VALUES.contains(&head);
    }
    let is_path = |it: &str| it.chars().all(|c| c.is_ascii_alphabetic() || "_.".contains(c));
    let is_call = head.split_once(['(', '[']).is_some_and(|(name, _)| is_path(name));
    let is_place = head.split_once(':').is_some_and(|(file, line)| {
        file.contains('.') && line.trim_end_matches(':').parse::<u32>().is_ok()
    });
    let is_variable = is_path(head) && names_a_secret(head);
    let is_of_shell = pair.is_constant() && pair.form == "=";
    is_place || (!is_of_shell && !pair.is_flag() && (is_call || is_variable))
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
            let prose =
                "flag option argument is was and or to for in must requires needs expected via";
            let is_switch =
                ["--no-", "--ask-", "--disabled-"].iter().any(|start| pair.name.starts_with(start));
            // A usage line has `--token TOKEN`.
            let is_example = ends_with(pair.name, &head.to_ascii_lowercase());
            return !is_switch
                && !is_example
                && !head.starts_with('-')
                && !prose.split(' ').any(|it| it == head);
        }
        if pair.is_constant()
            && pair.is_strong
            && (value.is_quoted() || pair.before.ends_with("ENV "))
        {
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
