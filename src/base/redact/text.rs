//! Replacing the secrets in a text.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::AhoCorasick;
use regex::Regex;

use super::rules::RULES;
use super::value::{MARKER, is_placeholder};
use super::{flags, named, names};

/// A text goes through each of the `RULES`, and then through these two passes.
const FLAGS: usize = RULES.len();
const NAMED: usize = RULES.len() + 1;

/// A replacement can bring a name next to another value. More rounds than this are not tried.
const MOST_ROUNDS: usize = 8;

/// The text with its secrets replaced.
pub fn text(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    for _ in 0..MOST_ROUNDS {
        let Cow::Owned(redacted) = one_round(&text) else { break };
        text = Cow::Owned(redacted);
    }
    text
}

fn one_round(text: &str) -> Cow<'_, str> {
    static CLUES: LazyLock<(AhoCorasick, Vec<usize>)> = LazyLock::new(|| {
        let clues = || RULES.iter().map(|rule| rule.clues).chain([flags::CLUES, names::CLUES]);
        let passes = clues().enumerate().flat_map(|(pass, clues)| clues.iter().map(move |_| pass));
        // Building the default automaton would take a third of a hook's time.
        let searcher = AhoCorasick::builder()
            .kind(Some(aho_corasick::AhoCorasickKind::ContiguousNFA))
            .ascii_case_insensitive(true)
            .build(clues().flatten());
        (searcher.expect("the clues are valid"), passes.collect())
    });

    let (searcher, pass_of_clue) = &*CLUES;
    let mut is_needed = [false; NAMED + 1];
    for clue in searcher.find_overlapping_iter(text) {
        is_needed[pass_of_clue[clue.pattern().as_usize()]] = true;
    }
    let mut text = Cow::Borrowed(text);
    for pass in (0..=NAMED).filter(|pass| is_needed[*pass]) {
        let (kind, secrets) = match pass {
            FLAGS => ("password", flags::find(&text)),
            NAMED => ("secret", named::find(&text)),
            rule => (RULES[rule].kind, find_by_rule(rule, &text)),
        };
        if !secrets.is_empty() {
            text = Cow::Owned(replace(&text, &secrets, kind));
        }
    }
    text
}

fn find_by_rule(index: usize, text: &str) -> Vec<Range<usize>> {
    static PATTERNS: [OnceLock<Regex>; RULES.len()] = [const { OnceLock::new() }; RULES.len()];

    let rule = &RULES[index];
    let pattern =
        PATTERNS[index].get_or_init(|| Regex::new(rule.pattern).expect("the pattern is valid"));
    let secrets = pattern.captures_iter(text).filter_map(|found| {
        let secret = found.name("secret").or_else(|| found.name("alone"))?;
        let is_replaced = text[..secret.start()].ends_with(MARKER);
        (!is_replaced && !is_placeholder(secret.as_str()) && (rule.applies)(&found))
            .then(|| secret.range())
    });
    secrets.collect()
}

fn replace(text: &str, secrets: &[Range<usize>], kind: &str) -> String {
    let mut redacted = String::with_capacity(text.len());
    let mut copied = 0;
    for secret in secrets {
        redacted.extend([&text[copied..secret.start], MARKER, kind, "]"]);
        redacted.extend(text[secret.clone()].matches('\n'));
        copied = secret.end;
    }
    redacted + &text[copied..]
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
    fn a_secret_goes_in_every_syntax() {
        for shape in include_str!("../../../tests/fixtures/secret-shapes.txt").lines() {
            let shape = shape.replace('⏎', "\n");
            let redacted = text(&shape.replace('§', "Zq8f3a91c7be")).into_owned();
            let (before, after) = shape.split_once('§').unwrap();
            let kind = redacted.strip_prefix(before).and_then(|rest| rest.strip_suffix(after));
            let kind = kind.and_then(|rest| rest.strip_prefix(MARKER)?.strip_suffix(']'));
            assert!(kind.is_some_and(|kind| !kind.contains(']')), "{redacted}");
            assert_eq!(text(&redacted), redacted);
        }
    }

    #[test]
    fn a_plain_word_goes_where_it_can_only_be_a_setting() {
        for shape in
            ["db:\n  password: @\n", "DB_PASSWORD = @", "ENV DB_PASSWORD @", "Uid=sa;Pwd=@;"]
        {
            assert_eq!(
                text(&shape.replace('@', "swordfish")),
                shape.replace('@', "[redacted:secret]")
            );
        }
    }

    #[test]
    fn a_long_secret_goes_whole() {
        let secret = "Zq8f".repeat(500);
        assert_eq!(text(&format!("token: {secret} ok")), "token: [redacted:secret] ok");
        assert_eq!(text(&format!("token: '{secret}' ok")), "token: '[redacted:secret]' ok");
        assert_eq!(text(r#"password = "a\"b" ok"#), r#"password = "[redacted:secret]" ok"#);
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
            "--- PASS: TestCase1234 (0.00s)",
            "❯ refreshToken src/auth2.ts:12:3",
            "Token token1234; Vec<Token> tokens; token = Token::new(\"plus\")",
            "password = os.getenv(\"S3_PASSWORD\")",
            "fields = ('password', 'email'); env = [\"API_TOKEN\", \"DB_HOST\"]",
            "assert token == 'identifier'",
            "<label for=\"password\">Password</label> <password>${env.PASSWORD}</password>",
            "{id:1,sort_key:123456abc}",
            "PWD=/home/build123/app",
            "docker run --name mongo -p 27017:27017 mongo",
            "mysql -p shop",
            "Authorization: failed",
            "go test ./internal/login -p 1; go test ./pkg/mysql -parallel 4",
            "cargo test -p login -p core; pytest -k login -p no:cacheprovider",
            r#"{"next-auth": "^4.24.5", "jsonwebtoken": "^9.0.2"}"#,
            "assert token == \"IDENT123\"; unexpected token: `u32x4_t`",
            "./run.sh: line 3: GITHUB_TOKEN: unbound variable",
            "OPENAI_API_KEY: not set",
            "error: --token requires a value",
            "Authorization: Bearer token is missing",
            "TestRefreshToken: auth_test.go:42: got 1",
            "Client(api_key=os.environ[\"OPENAI_API_KEY\"], password=password)",
            "fetch(url, { credentials: 'include' })",
            "  API_KEY: string\n  password: SecretStr\n  token: str",
            "TOKEN=$token TOKEN=$1 PASSWORD=$S3_PASSWORD",
            "pg_dump --no-password mydb",
            "http://localhost:3000?email=a@b.com",
            "test_x[token=abc]",
            "send it as `Authorization: Bearer TOKEN`",
        ] {
            assert_eq!(text(plain), plain);
        }
    }
}
