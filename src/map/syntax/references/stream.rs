//! A file's tokens without its comments, each with its line, its unit and the brackets around it.

use std::ops::Range;

use super::dialect::Dialect;
use super::lexer::{self, NOTHING, PADDING, Token};
use super::table::Position;
use crate::base::lines::Lines;
use crate::map::syntax::outline::Outline;
use crate::map::syntax::tokens::{Lexis, TokenKind};

/// The tokens of one file. An index beyond them gives an empty token.
pub struct Stream<'a> {
    pub dialect: Dialect,
    tokens: Vec<Token<'a>>,
    /// The index after the last token of each unit.
    ends: Vec<usize>,
}

impl<'a> Stream<'a> {
    pub fn new(text: &'a str, outline: &Outline, lexis: &Lexis, dialect: Dialect) -> Self {
        let tokens = lexer::read(text, outline, lexis, dialect.family);
        let mut stream = Self { dialect, tokens, ends: Vec::new() };
        stream.number_lines(&Lines::new(text));
        stream.pair_brackets();
        stream.find_ends(outline);
        stream
    }

    fn number_lines(&mut self, lines: &Lines) {
        let starts = lines.starts();
        let mut line = 0;
        for token in &mut self.tokens[PADDING..] {
            line += starts[line..].iter().take_while(|it| **it <= token.start as usize).count();
            token.line = line as u32;
        }
    }

    fn pair_brackets(&mut self) {
        let mut open: Vec<usize> = Vec::new();
        for at in 0..self.tokens.len() {
            let opener = match self.text(at) {
                ")" => "(",
                "]" => "[",
                "}" => "{",
                _ => "",
            };
            self.tokens[at].partner = at as u32;
            // A closing bracket also ends a few that were left open inside it.
            let mut nearest = open.iter().rev().take(if opener.is_empty() { 0 } else { 4 });
            if let Some(depth) = nearest.position(|it| self.tokens[*it].text == opener) {
                let partner = open[open.len() - 1 - depth];
                open.truncate(open.len() - 1 - depth);
                self.tokens[partner].partner = at as u32;
                self.tokens[at].partner = partner as u32;
            }
            self.tokens[at].opener = open.last().map_or(0, |it| *it as u32);
            if matches!(self.text(at), "(" | "[" | "{") {
                open.push(at);
            }
        }
    }

    fn find_ends(&mut self, outline: &Outline) {
        let ends = outline.symbols.iter().map(|symbol| self.at_offset(symbol.range.end));
        self.ends = std::iter::once(self.tokens.len()).chain(ends).collect();
    }

    /// The first token that starts at or after a byte.
    pub fn at_offset(&self, offset: usize) -> usize {
        PADDING + self.tokens[PADDING..].partition_point(|token| (token.start as usize) < offset)
    }

    pub fn indices(&self) -> Range<usize> {
        PADDING..self.tokens.len()
    }

    pub fn get(&self, at: usize) -> &Token<'a> {
        self.tokens.get(at).unwrap_or(&NOTHING)
    }

    /// The text of a word or an operator. That of a string is one quote.
    pub fn text(&self, at: usize) -> &'a str {
        let token = self.get(at);
        if token.kind == TokenKind::Literal { "\"" } else { token.text }
    }

    pub fn string(&self, at: usize) -> Option<&'a str> {
        Some(self.get(at)).filter(|token| token.kind == TokenKind::Literal).map(|token| token.text)
    }

    /// Whether a token is an identifier or a keyword.
    pub fn is_word(&self, at: usize) -> bool {
        let token = self.get(at);
        token.kind == TokenKind::Word && !token.text.as_bytes()[0].is_ascii_digit()
    }

    pub fn is_name(&self, at: usize) -> bool {
        self.is_word(at) && !self.dialect.is_keyword(self.text(at))
    }

    pub fn is_accessor(&self, at: usize) -> bool {
        self.get(at).kind == TokenKind::Punctuation
            && self.dialect.accessors.contains(&self.text(at))
    }

    pub fn partner(&self, at: usize) -> usize {
        self.tokens.get(at).map_or(at, |token| token.partner as usize)
    }

    /// The bracket that a token lies in, or an empty token.
    pub fn opener(&self, at: usize) -> usize {
        self.get(at).opener as usize
    }

    /// The next token, or the one after the brackets that start here.
    pub fn after(&self, at: usize) -> usize {
        self.partner(at).max(at) + 1
    }

    /// The tokens from one onwards that are at its depth, to the end of the brackets around it.
    pub fn siblings(&self, at: usize) -> impl Iterator<Item = usize> {
        let all = std::iter::successors(Some(at), |at| Some(self.after(*at)));
        all.take_while(|at| !matches!(self.text(*at), "" | ")" | "]" | "}"))
    }

    /// The first token of each item in the braces that open at a token.
    pub fn items(&self, opener: usize) -> impl Iterator<Item = usize> {
        self.siblings(opener + 1).filter(|at| matches!(self.text(at - 1), "{" | ","))
    }

    /// The index after the last token of a unit and its members.
    pub fn end_of(&self, unit: u32) -> usize {
        self.ends[unit as usize]
    }

    pub fn position(&self, at: usize) -> Position {
        Position { unit: self.get(at).unit, line: self.get(at).line }
    }

    pub fn starts_statement(&self, at: usize) -> bool {
        let is_in_list = matches!(self.text(self.opener(at)), "(" | "[");
        matches!(self.text(at - 1), "" | ";" | "{" | "}")
            || (self.get(at).starts_line && !is_in_list && !self.is_accessor(at - 1))
    }
}
