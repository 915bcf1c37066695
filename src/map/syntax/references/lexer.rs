//! Splitting code into the tokens that references are read from. Unlike `syntax::tokens`, it keeps
//! the layout, and reads the code inside strings.

use std::ops::Range;

use super::dialect::Family;
use crate::map::syntax::outline::Outline;
use crate::map::syntax::tokens::{self, Lexis, TokenKind};

/// So many empty tokens come first, so that looking back needs no check.
pub const PADDING: usize = 4;
/// Strings within interpolations that are nested deeper are not read.
const DEEPEST_INTERPOLATION: usize = 3;

/// One token. Operators of several characters are whole.
#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub kind: TokenKind,
    /// A string's is without its quotes.
    pub text: &'a str,
    pub start: u32,
    pub line: u32,
    pub unit: u32,
    pub starts_line: bool,
    /// For a bracket, the other one of its pair; for any other token, its own index.
    pub partner: u32,
    /// The bracket that it lies in, or 0.
    pub opener: u32,
}

/// What stands before the first token and after the last.
pub const NOTHING: Token = Token {
    kind: TokenKind::Punctuation,
    text: "",
    start: 0,
    line: 0,
    unit: 0,
    starts_line: true,
    partner: 0,
    opener: 0,
};

/// The tokens of a file, without their lines and brackets. Each symbol's own text is read apart, so a
/// string that is misread spoils only that symbol.
pub fn read<'a>(text: &'a str, outline: &Outline, lexis: &Lexis, family: Family) -> Vec<Token<'a>> {
    let units = (0..).zip(outline.own_parts(text.len()));
    let parts = units.flat_map(|(unit, parts)| parts.into_iter().map(move |it| (it, unit)));
    let mut parts: Vec<_> = parts.filter(|(part, _)| !part.is_empty()).collect();
    parts.sort_unstable_by_key(|(part, _)| part.start);
    let mut tokens = Vec::with_capacity(text.len() / 5);
    tokens.extend([NOTHING; PADDING]);
    let mut lexer = Lexer { text, lexis, family, tokens, unit: 0 };
    for (part, unit) in parts.into_iter().filter(|(part, _)| text.get(part.clone()).is_some()) {
        lexer.unit = unit;
        lexer.read(part, 0);
    }
    lexer.tokens
}

struct Lexer<'a, 'l> {
    text: &'a str,
    lexis: &'l Lexis,
    family: Family,
    tokens: Vec<Token<'a>>,
    unit: u32,
}

impl<'a> Lexer<'a, '_> {
    fn read(&mut self, part: Range<usize>, depth: usize) {
        let text = &self.text[..part.end];
        let before = text[..part.start].trim_end_matches([' ', '\t']);
        let mut starts_line = depth == 0 && (before.is_empty() || before.ends_with(['\n', '\r']));
        let mut heredoc = None;
        let mut at = part.start;
        while let Some(&byte) = text.as_bytes().get(at) {
            if byte.is_ascii_whitespace() {
                let ends_line = matches!(byte, b'\n' | b'\r');
                starts_line |= ends_line && !text[..at].trim_end_matches('\r').ends_with('\\');
                let skipped = heredoc.take_if(|_| ends_line).and_then(|it| body(&text[at..], it));
                at += skipped.unwrap_or(1);
                continue;
            }
            let rest = &text[at..];
            heredoc = heredoc.or_else(|| self.heredoc_mark(rest));
            let (kind, inner, length) = self.next(rest, text.as_bytes()[..at].last());
            let continues_line = inner == "\\" && rest[1..].starts_with(['\n', '\r']);
            if kind != TokenKind::Prose && !continues_line {
                self.push(kind, inner, at, starts_line);
                starts_line = false;
            }
            if kind == TokenKind::Literal && depth < DEEPEST_INTERPOLATION {
                self.read_interpolations(at..at + length, depth);
            }
            at += length;
        }
    }

    fn push(&mut self, kind: TokenKind, text: &'a str, at: usize, starts_line: bool) {
        self.tokens.push(Token {
            kind,
            text,
            start: at as u32,
            unit: self.unit,
            starts_line,
            ..NOTHING
        });
    }

    /// Like `tokens::first`, with what references need besides: whole operators, the signs that
    /// belong to a name, and regular expressions.
    fn next(&self, rest: &'a str, before: Option<&u8>) -> (TokenKind, &'a str, usize) {
        use Family::{Dart, Elixir, JavaScript, Jvm, Php, Ruby, Rust, Shell};
        let bytes = rest.as_bytes();
        let is_word = |b: &u8| b.is_ascii_alphanumeric() || *b == b'_' || !b.is_ascii();
        let whole = |kind, length: usize| (kind, &rest[..length], length);
        let leads_name = match (self.family, bytes[0]) {
            (JavaScript | Jvm | Dart, b'$') => true,
            (JavaScript, b'#') | (Php, b'$') | (Ruby, b'@') => bytes.get(1).is_some_and(is_word),
            _ => false,
        };
        if self.family == Rust
            && let Some(length) = raw_string(rest)
        {
            return whole(TokenKind::Literal, length);
        }
        if leads_name || is_word(&bytes[0]) {
            let inner = if self.family == Shell {
                b'-'
            } else if leads_name || self.family == JavaScript {
                b'$'
            } else {
                b'_'
            };
            let length = 1 + bytes[1..].iter().take_while(|b| is_word(b) || **b == inner).count();
            let has_mark = matches!(self.family, Ruby | Elixir)
                && matches!(bytes[length..], [b'?' | b'!', ..])
                && bytes.get(length + 1) != Some(&b'=');
            return whole(TokenKind::Word, length + usize::from(has_mark));
        }
        if self.family == Php && bytes[0] == b'#' && !rest.starts_with("#[") {
            return whole(TokenKind::Prose, rest.find(['\n', '\r']).unwrap_or(rest.len()));
        }
        let token = tokens::first(rest, before, self.lexis);
        if token.0 != TokenKind::Punctuation {
            return token;
        }
        match bytes {
            [b'/', ..] if matches!(self.family, JavaScript | Ruby) && self.expects_value() => {
                regex_length(rest).map_or(token, |length| (TokenKind::Literal, "", length))
            }
            // A lifetime or a label.
            [b'\'', name @ ..] if self.family == Rust => {
                whole(TokenKind::Prose, 1 + name.iter().take_while(|b| is_word(b)).count())
            }
            [b'=' | b'!', b'=', b'=', ..] | [b'.', b'.', b'.', ..] => whole(token.0, 3),
            [b':', b':', ..] | [b'-' | b'=', b'>', ..] | [b'.', b'.', ..] => whole(token.0, 2),
            [b'&', b'&', ..] | [b'|', b'|' | b'>', ..] | [b'?' | b'&', b'.', ..]
                if self.family != Rust || bytes[0] != b'?' =>
            {
                whole(token.0, 2)
            }
            [
                b'=' | b'!' | b'<' | b'>' | b':' | b'+' | b'-' | b'*' | b'/' | b'|' | b'&',
                b'=',
                ..,
            ] => whole(token.0, 2),
            _ => token,
        }
    }

    fn expects_value(&self) -> bool {
        self.tokens.last().is_some_and(|last| match last.kind {
            TokenKind::Punctuation => !matches!(last.text, ")" | "]" | "}" | "<" | ">"),
            TokenKind::Word => matches!(last.text, "return" | "when"),
            _ => false,
        })
    }

    /// The word that will end the heredoc which starts here.
    fn heredoc_mark(&self, rest: &'a str) -> Option<&'a str> {
        let mark = rest.strip_prefix("<<")?.trim_start_matches(['<', '~', '-', '\'', '"']);
        let length = mark.bytes().take_while(|b| b.is_ascii_uppercase() || *b == b'_').count();
        let has_heredocs = matches!(self.family, Family::Ruby | Family::Php | Family::Shell);
        (has_heredocs && length > 0).then(|| &mark[..length])
    }

    /// Adds the code inside a string, as if it were the string's arguments.
    fn read_interpolations(&mut self, string: Range<usize>, depth: usize) {
        let written = &self.text[string.clone()];
        let prefix = self.tokens[self.tokens.len() - 2];
        let prefix =
            Some(prefix.text).filter(|it| prefix.start as usize + it.len() == string.start);
        let opener = match self.family {
            Family::Python if matches!(prefix, Some("f" | "rf" | "fr" | "F")) => "{",
            Family::CSharp if prefix == Some("$") => "{",
            Family::JavaScript if written.starts_with('`') => "${",
            Family::Jvm | Family::Dart => "${",
            Family::Ruby | Family::Elixir if written.starts_with('"') => "#{",
            Family::Swift => "\\(",
            Family::Shell if written.starts_with('"') => "$(",
            _ => return,
        };
        let (open, close) = if opener.ends_with('{') { (b'{', b'}') } else { (b'(', b')') };
        let mut at = string.start;
        while let Some(found) = self.text[at..string.end].find(opener) {
            let start = at + found + opener.len();
            let mut level = 1;
            let closes = |byte: &u8| {
                level += i32::from(*byte == open) - i32::from(*byte == close);
                level == 0
            };
            let Some(length) = self.text.as_bytes()[start..string.end].iter().position(closes)
            else {
                return;
            };
            at = start + length;
            // Two braces stand for one.
            if opener != "{" || !self.text[start..].starts_with('{') {
                self.push(TokenKind::Punctuation, "(", start - 1, false);
                self.read(start..at, depth + 1);
                self.push(TokenKind::Punctuation, ")", at, false);
            }
        }
    }
}

/// The length of a heredoc's lines, up to the end of its mark.
fn body(rest: &str, mark: &str) -> Option<usize> {
    let starts_line =
        |(at, _): &(usize, &str)| rest[..*at].trim_end_matches([' ', '\t']).ends_with('\n');
    rest.match_indices(mark).find(starts_line).map(|(at, _)| at + mark.len())
}

/// The length of the `r#"…"#` that a text starts with.
fn raw_string(rest: &str) -> Option<usize> {
    let marks = rest.strip_prefix('r').or_else(|| rest.strip_prefix("br"))?;
    let inside = marks.trim_start_matches('#').strip_prefix('"')?;
    let closer = format!("\"{}", &marks[..marks.len() - inside.len() - 1]);
    Some(rest.len() - inside.len() + inside.find(&closer)? + closer.len())
}

fn regex_length(rest: &str) -> Option<usize> {
    let mut is_in_class = false;
    let mut bytes = rest.bytes().enumerate().skip(1);
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'\n' | b'\r' => return None,
            b'\\' => drop(bytes.next()),
            b'[' | b']' => is_in_class = byte == b'[',
            b'/' if !is_in_class => return Some(at + 1),
            _ => {}
        }
    }
    None
}
