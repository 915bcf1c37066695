//! The tokens of code, with formatting taken out.
//!
//! This reads text and not the syntax tree, so it costs little and gives the same tokens for a
//! function whatever is half typed around it.

use std::ops::Range;

/// How a language writes comments and strings.
#[derive(Clone, Copy)]
pub struct Lexis {
    /// The mark that starts a comment to the end of the line.
    pub line_comment: &'static str,
    /// Whether a comment starts only after white space. In a shell's `${#list}`, the mark is code.
    pub comment_starts_word: bool,
    /// Whether `/* … */` is a comment.
    pub block_comments: bool,
    /// Quotes whose strings may span lines.
    pub long_quotes: &'static [&'static str],
    /// Whether `'` holds one character only; otherwise it may be a lifetime or a label.
    pub character_quotes: bool,
    /// Whether indentation delimits blocks.
    pub indentation: bool,
}

impl Lexis {
    /// For a file in no known language.
    pub const PLAIN: Self = Self {
        line_comment: "\0",
        comment_starts_word: false,
        block_comments: false,
        long_quotes: &[],
        character_quotes: true,
        indentation: false,
    };
}

/// What a token is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TokenKind {
    /// An identifier, keyword or number.
    Word,
    /// A string, without its quotes.
    Literal,
    Punctuation,
    /// A comment or a docstring.
    Prose,
}

/// A piece of the text. White space and semicolons make none.
#[derive(Debug, Clone, Copy)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    starts_line: bool,
}

/// The tokens of some parts of a text. Two layouts of the same code give the same tokens.
pub fn tokenize<'a>(text: &'a str, parts: &[Range<usize>], lexis: &Lexis) -> Vec<Token<'a>> {
    let size: usize = parts.iter().map(ExactSizeIterator::len).sum();
    let tokens = Vec::with_capacity(size / 5);
    let mut lexer = Lexer { lexis, tokens, indents: Vec::new(), open: Vec::new() };
    for part in parts {
        lexer.read(&text[..part.end], part.start);
    }
    lexer.tokens
}

struct Lexer<'a, 'l> {
    lexis: &'l Lexis,
    tokens: Vec<Token<'a>>,
    indents: Vec<usize>,
    /// The place in `tokens` of each bracket that is still open.
    open: Vec<usize>,
}

impl<'a> Lexer<'a, '_> {
    fn read(&mut self, text: &'a str, mut at: usize) {
        let bytes = text.as_bytes();
        let mut starts_line = true;
        self.open.clear();
        while let Some(&byte) = bytes.get(at) {
            if byte.is_ascii_whitespace() || byte == b';' {
                starts_line |= matches!(byte, b'\n' | b'\r');
                at += 1;
                continue;
            }
            let rest = &text[at..];
            if let Some(continued) = rest.strip_prefix("\\\n").or(rest.strip_prefix("\\\r\n")) {
                at = text.len() - continued.len();
                continue;
            }
            let (mut kind, inner, length) = self.next(rest, bytes[..at].last());
            let starts_statement = self.lexis.indentation && starts_line && self.open.is_empty();
            if starts_statement && kind == TokenKind::Literal && length == inner.len() + 6 {
                kind = TokenKind::Prose;
            } else if starts_statement && kind != TokenKind::Prose {
                let line_start = memchr::memrchr2(b'\n', b'\r', &bytes[..at]).map_or(0, |n| n + 1);
                self.indent(at - line_start);
            }
            at += length;
            self.push(Token { kind, text: inner, starts_line }, &text[at..]);
            starts_line = false;
        }
    }

    /// The token that `rest` starts with: its kind, its text, and the bytes that it takes up.
    fn next(&self, rest: &'a str, before: Option<&u8>) -> (TokenKind, &'a str, usize) {
        let bytes = rest.as_bytes();
        let is_word = |b: &u8| b.is_ascii_alphanumeric() || *b == b'_' || !b.is_ascii();
        let whole = |kind, length: usize| (kind, &rest[..length], length);
        if is_word(&bytes[0]) {
            return whole(TokenKind::Word, bytes.iter().take_while(|b| is_word(b)).count());
        }
        if rest.starts_with(self.lexis.line_comment)
            && (!self.lexis.comment_starts_word || before.is_none_or(u8::is_ascii_whitespace))
        {
            let end = memchr::memchr2(b'\n', b'\r', bytes);
            return whole(TokenKind::Prose, end.unwrap_or(rest.len()));
        }
        if self.lexis.block_comments && rest.starts_with("/*") {
            return whole(TokenKind::Prose, rest[2..].find("*/").map_or(rest.len(), |n| n + 4));
        }
        if matches!(bytes[0], b'"' | b'\'' | b'`')
            && let Some((inner, length)) = self.string(rest)
        {
            return (TokenKind::Literal, inner, length);
        }
        whole(TokenKind::Punctuation, 1)
    }

    fn string(&self, rest: &'a str) -> Option<(&'a str, usize)> {
        let long = self.lexis.long_quotes.iter().copied().find(|quote| rest.starts_with(quote));
        let quote = long.unwrap_or(&rest[..1]);
        let bytes = rest.as_bytes();
        let mut at = quote.len();
        while !bytes.get(at..)?.starts_with(quote.as_bytes()) {
            match bytes.get(at)? {
                b'\\' => at += 2,
                b'\n' | b'\r' if long.is_none() => return None,
                _ => at += 1,
            }
        }
        let inner = &rest[quote.len()..at];
        let too_long = quote == "'"
            && self.lexis.character_quotes
            && !inner.starts_with('\\')
            && inner.chars().nth(1).is_some();
        // A template is not the string with the same letters.
        let inner = if quote == "`" && inner.contains("${") { &rest[..at] } else { inner };
        (!too_long).then_some((inner, at + quote.len()))
    }

    /// Adds a token for each change of depth, so that the width of an indent does not count.
    fn indent(&mut self, column: usize) {
        let mark = |text| Token { kind: TokenKind::Punctuation, text, starts_line: false };
        while self.indents.len() > 1 && self.indents.last() > Some(&column) {
            self.indents.pop();
            self.tokens.push(mark("⇤"));
        }
        if self.indents.last() < Some(&column) {
            self.tokens.extend(self.indents.first().map(|_| mark("⇥")));
            self.indents.push(column);
        }
    }

    /// Adds a token, and drops the trailing commas and parentheses that formatters add.
    fn push(&mut self, token: Token<'a>, after: &str) {
        match (token.kind, token.text) {
            (TokenKind::Punctuation, "(" | "[" | "{") => self.open.push(self.tokens.len()),
            (TokenKind::Punctuation, ")" | "]" | "}") => {
                if token.text != ")" || token.starts_line || !self.is_single() {
                    self.tokens
                        .pop_if(|last| last.kind == TokenKind::Punctuation && last.text == ",");
                }
                if let Some(opener) = self.open.pop()
                    && token.text == ")"
                    && self.is_layout(opener, token, after)
                {
                    self.tokens.remove(opener);
                    return;
                }
            }
            _ => {}
        }
        self.tokens.push(token);
    }

    /// Whether the open bracket holds one item and a comma, as the tuple `(a,)` does.
    fn is_single(&self) -> bool {
        let inside =
            self.open.last().and_then(|opener| self.tokens.get(opener + 1..)).unwrap_or_default();
        let mut commas = inside
            .iter()
            .rev()
            .take(200)
            .filter(|token| token.kind == TokenKind::Punctuation && token.text == ",");
        inside.last().is_some_and(|last| last.text == ",") && commas.nth(1).is_none()
    }

    /// Whether parentheses only wrap a long value over lines, or an arrow function's one name.
    fn is_layout(&self, opener: usize, closer: Token, after: &str) -> bool {
        let after = after.trim_start_matches(' ');
        if after.starts_with("=>") {
            return self.tokens.len() == opener + 2;
        }
        let keywords = ["=", ">", "return", "if", "elif", "while", "assert", "import", "yield"];
        let before = opener.checked_sub(1).map_or("", |index| self.tokens[index].text);
        // Where `if` always takes parentheses, a brace or a statement follows them.
        closer.starts_line
            && keywords.contains(&before)
            && (after.is_empty() || after.starts_with(['\n', '\r', ':', ';', ',']))
    }
}
