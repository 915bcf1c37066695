//! Replacing the secrets in a text.

use std::borrow::Cow;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::AhoCorasick;
use regex::Regex;

use super::rules::{MARKER, RULES, Rule, VALUE, bare, is_placeholder};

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

    let (searcher, rule_of_clue) = &*CLUES;
    let mut suspected = [false; RULES.len()];
    for clue in searcher.find_overlapping_iter(text) {
        suspected[rule_of_clue[clue.pattern().as_usize()]] = true;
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

fn apply(rule: &Rule, pattern: &Regex, text: &str) -> Option<String> {
    let mut redacted = String::new();
    let mut copied = 0;
    let mut from = 0;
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
        copied = start + value.len();
        from = secret.end();
    }
    (copied > 0).then(|| redacted + &text[copied..])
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
