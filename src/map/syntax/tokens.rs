//! The tokens of code, with formatting taken out.
//!
//! This reads text and not the syntax tree, so it costs little and gives the same tokens for a
//! function whatever is half typed around it.

use std::ops::Range;

use super::component;

/// How a language writes comments and strings.
#[derive(Clone, Copy)]
pub struct Lexis {
    /// The mark that starts a comment to the end of the line.
    pub line_comment: &'static str,
    /// Whether a comment starts only after white space. In a shell's `${#list}`, the mark is code.
    pub comment_starts_word: bool,
    pub block_comments: BlockComments,
    /// The mark that starts a string to the end of the line.
    pub line_string: Option<&'static str>,
    /// Whether the string after `@doc` or `@moduledoc` is a comment.
    pub doc_attributes: bool,
    /// Whether the code is in the `<script>` elements of a component.
    pub in_markup: bool,
    /// Quotes whose strings may span lines.
    pub long_quotes: &'static [&'static str],
    /// Whether `'` holds one character only; otherwise it may be a lifetime or a label.
    pub character_quotes: bool,
    /// Whether indentation delimits blocks.
    pub indentation: bool,
}

/// How a language writes a comment that spans lines.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BlockComments {
    None,
    /// `/* … */`.
    Flat,
    /// The same, and one may hold another.
    Nested,
    /// Lua's `--[[ … ]]` and `--[=[ … ]=]`. Without the dashes they are strings.
    LongBrackets,
    /// `<!-- … -->`.
    Markup,
}

impl Lexis {
    /// For what is around the scripts of a component.
    const MARKUP: Self = Self { block_comments: BlockComments::Markup, ..Self::PLAIN };

    /// For a file in no known language.
    pub const PLAIN: Self = Self {
        line_comment: "\0",
        comment_starts_word: false,
        block_comments: BlockComments::None,
        line_string: None,
        doc_attributes: false,
        in_markup: false,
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
    let has_markup =
        |part: &Range<usize>| component::has_markup(&text[part.start.min(part.end)..part.end]);
    let scripts =
        (lexis.in_markup && parts.iter().any(has_markup)).then(|| component::scripts(text));
    for part in parts {
        match &scripts {
            Some(scripts) => lexer.read_component(&text[..part.end], part.start, scripts),
            None => lexer.read(&text[..part.end], part.start),
        }
    }
    lexer.tokens
}

/// The token that a text starts with: its kind, its text, and the bytes that it takes up.
pub fn first<'a>(rest: &'a str, before: Option<&u8>, lexis: &Lexis) -> (TokenKind, &'a str, usize) {
    Lexer { lexis, tokens: Vec::new(), indents: Vec::new(), open: Vec::new() }.next(rest, before)
}

struct Lexer<'a, 'l> {
    lexis: &'l Lexis,
    tokens: Vec<Token<'a>>,
    indents: Vec<usize>,
    /// The place in `tokens` of each bracket that is still open.
    open: Vec<usize>,
}

impl<'a> Lexer<'a, '_> {
    /// Reads markup and scripts apart, so that a `/*` or a backtick in one does not hide the other.
    fn read_component(&mut self, text: &'a str, mut at: usize, scripts: &[Range<usize>]) {
        let code = self.lexis;
        let ahead = &scripts[scripts.partition_point(|script| script.end <= at)..];
        let bounds = ahead.iter().take_while(|script| script.start < text.len());
        let bounds = bounds.flat_map(|it| [(it.start, &Lexis::MARKUP), (it.end, code)]);
        for (end, lexis) in bounds.chain([(text.len(), &Lexis::MARKUP)]) {
            let end = end.min(text.len());
            if at < end {
                self.lexis = lexis;
                self.read(&text[..end], at);
                at = end;
            }
        }
        self.lexis = code;
    }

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
            if kind == TokenKind::Literal && self.lexis.doc_attributes && self.drop_doc_attribute()
            {
                kind = TokenKind::Prose;
            }
            at += length;
            self.push(Token { kind, text: inner, starts_line }, &text[at..]);
            starts_line = false;
        }
    }

    fn next(&self, rest: &'a str, before: Option<&u8>) -> (TokenKind, &'a str, usize) {
        let bytes = rest.as_bytes();
        let is_word = |b: &u8| b.is_ascii_alphanumeric() || *b == b'_' || !b.is_ascii();
        let whole = |kind, length: usize| (kind, &rest[..length], length);
        if is_word(&bytes[0]) {
            return whole(TokenKind::Word, bytes.iter().take_while(|b| is_word(b)).count());
        }
        if let Some(length) = self.block_comment(rest) {
            return whole(TokenKind::Prose, length);
        }
        let line = || memchr::memchr2(b'\n', b'\r', bytes).unwrap_or(rest.len());
        if rest.starts_with(self.lexis.line_comment)
            && (!self.lexis.comment_starts_word || before.is_none_or(u8::is_ascii_whitespace))
        {
            return whole(TokenKind::Prose, line());
        }
        if self.lexis.line_string.is_some_and(|mark| rest.starts_with(mark)) {
            return whole(TokenKind::Literal, line());
        }
        if self.lexis.block_comments == BlockComments::LongBrackets
            && let Some((inner, length)) = long_brackets(rest)
        {
            return (TokenKind::Literal, inner, length);
        }
        if matches!(bytes[0], b'"' | b'\'' | b'`')
            && let Some((inner, length)) = self.string(rest)
        {
            return (TokenKind::Literal, inner, length);
        }
        whole(TokenKind::Punctuation, 1)
    }

    /// The length of the block comment that `rest` starts with.
    fn block_comment(&self, rest: &str) -> Option<usize> {
        let between = |opener: &str, closer: &str| {
            let end = rest.strip_prefix(opener)?.find(closer);
            Some(end.map_or(rest.len(), |end| opener.len() + end + closer.len()))
        };
        match self.lexis.block_comments {
            BlockComments::None => None,
            BlockComments::Flat => between("/*", "*/"),
            BlockComments::Nested => rest.starts_with("/*").then(|| nested_comment(rest)),
            BlockComments::LongBrackets => Some(long_brackets(rest.strip_prefix("--")?)?.1 + 2),
            BlockComments::Markup => between("<!--", "-->"),
        }
    }

    /// Takes back the last tokens if they are `@doc` or its like, and says whether they were.
    fn drop_doc_attribute(&mut self) -> bool {
        let has_sigil = matches!(&self.tokens[..], [.., tilde, _] if tilde.text == "~");
        let end = self.tokens.len() - if has_sigil { 2 } else { 0 };
        let [.., mark, name] = &self.tokens[..end] else { return false };
        let is_doc = mark.text == "@" && matches!(name.text, "doc" | "moduledoc" | "typedoc");
        if is_doc {
            self.tokens.truncate(end - 2);
        }
        is_doc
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

/// The length of the comment that `rest` starts with, and of those inside it.
fn nested_comment(rest: &str) -> usize {
    let mut depth = 1;
    let mut at = 2;
    while depth > 0 {
        match rest.as_bytes().get(at..at + 2) {
            Some(b"/*") => (depth, at) = (depth + 1, at + 2),
            Some(b"*/") => (depth, at) = (depth - 1, at + 2),
            Some(_) => at += 1,
            None => return rest.len(),
        }
    }
    at
}

/// The text in the `[[ … ]]` or `[=[ … ]=]` that `rest` starts with, and the bytes that it takes up.
fn long_brackets(rest: &str) -> Option<(&str, usize)> {
    let inside = rest.strip_prefix('[')?.trim_start_matches('=').strip_prefix('[')?;
    let opener = &rest[..rest.len() - inside.len()];
    Some(match inside.find(&opener.replace('[', "]")) {
        Some(end) => (&inside[..end], end + 2 * opener.len()),
        None => (inside, rest.len()),
    })
}
