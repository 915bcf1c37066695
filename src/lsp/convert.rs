//! Converts between the protocol's URIs, positions and errors and ours. Our positions are byte offsets.

use std::ops::Range;
use std::path::PathBuf;

use serde_json::Value;
use tower_lsp::jsonrpc::ErrorCode;
use tower_lsp::lsp_types::{Position, Url};
use tower_lsp::{jsonrpc, lsp_types};

use crate::base::lines::Lines;
use crate::base::{Error, ErrorKind, json, path};

/// The protocol's code for a valid request that could not be carried out.
const REQUEST_FAILED: i64 = -32803;

/// The unit in which the editor counts columns.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Encoding {
    Utf8,
    #[default]
    Utf16,
}

/// The real path of a file's URI, so that all its spellings compare equal.
pub fn file_path(uri: &Url) -> Option<PathBuf> {
    if uri.scheme() != "file" {
        return None;
    }
    uri.to_file_path().ok().map(|file| path::resolve(&file))
}

/// The same URI for all the ways in which editors escape a path.
pub fn document_key(uri: &Url) -> Url {
    uri.to_file_path().and_then(Url::from_file_path).unwrap_or_else(|()| uri.clone())
}

/// Whether a client has sent `null` or `[]` for "no parameters". Lua cannot tell an empty object
/// from an empty list.
pub fn is_empty_parameters(parameters: &Value) -> bool {
    parameters.is_null() || parameters.as_array().is_some_and(Vec::is_empty)
}

/// A parameter that may be a path or a URI, as a path. A `#SYMBOL` after it stays.
pub fn path_text(given: &str) -> String {
    let uri = Url::parse(given).ok().filter(|_| given.starts_with("file:"));
    let Some(file) = uri.and_then(|uri| uri.to_file_path().ok()) else { return given.to_owned() };
    let symbol = given.find('#').map_or("", |at| &given[at..]);
    format!("{}{symbol}", file.to_string_lossy())
}

/// Converts between byte offsets and the editor's positions in one text.
pub struct Positions<'a> {
    text: &'a str,
    lines: Lines,
    encoding: Encoding,
}

impl<'a> Positions<'a> {
    pub fn new(text: &'a str, encoding: Encoding) -> Self {
        Self { text, lines: Lines::new(text), encoding }
    }

    /// A column past the end of its line means the end, and one inside a character its start.
    pub fn offset(&self, position: Position) -> usize {
        let span = self.lines.span(position.line as usize, self.text);
        let mut column = 0;
        for (at, c) in self.text[span.clone()].char_indices() {
            column += self.width(c);
            if column > position.character as usize {
                return span.start + at;
            }
        }
        span.end
    }

    /// `None` for a range that ends before it starts.
    pub fn span(&self, range: lsp_types::Range) -> Option<Range<usize>> {
        let (start, end) = (self.offset(range.start), self.offset(range.end));
        (start <= end).then_some(start..end)
    }

    pub fn range(&self, span: &Range<usize>) -> lsp_types::Range {
        lsp_types::Range::new(self.position(span.start), self.position(span.end))
    }

    fn position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.lines.line_of(offset);
        let before = &self.text[self.lines.span(line, self.text).start..offset];
        Position::new(line as u32, before.chars().map(|c| self.width(c)).sum::<usize>() as u32)
    }

    fn width(&self, c: char) -> usize {
        if self.encoding == Encoding::Utf8 { c.len_utf8() } else { c.len_utf16() }
    }
}

pub fn error(error: Error) -> jsonrpc::Error {
    let code = match error.kind {
        ErrorKind::Usage | ErrorKind::Invalid | ErrorKind::Limit => ErrorCode::InvalidParams,
        ErrorKind::Cancelled => ErrorCode::RequestCancelled,
        ErrorKind::Internal => ErrorCode::InternalError,
        _ => ErrorCode::ServerError(REQUEST_FAILED),
    };
    let error = error.cleaned();
    jsonrpc::Error { code, message: error.to_string().into(), data: Some(json::value(&error)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_follow_the_encoding() {
        let text = "a\r\n😀é = x\n";
        let x = text.find('x').unwrap();
        for (encoding, column) in [(Encoding::Utf16, 6), (Encoding::Utf8, 9)] {
            let positions = Positions::new(text, encoding);
            assert_eq!(positions.position(x), Position::new(1, column));
            assert_eq!(positions.offset(Position::new(1, column)), x);
            assert_eq!(positions.offset(Position::new(1, 1)), 3, "inside the emoji");
            assert_eq!(positions.offset(Position::new(0, 99)), 1);
            assert_eq!(positions.offset(Position::new(99, 0)), text.len());
        }
    }
}
