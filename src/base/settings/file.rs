//! Reading one file of settings: JSON with comments and trailing commas.

use std::path::Path;

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use serde_json::Value;

use crate::base::lines::Lines;
use crate::base::{Error, IoContext, Result, fs, json, limits, text};

/// One key and its value, as the user wrote them.
pub struct Entry {
    pub key: String,
    pub value: Value,
    /// Where it was written, such as `config.json:3:5`.
    pub origin: String,
}

pub fn read(path: &Path) -> Result<Vec<Entry>> {
    let bytes = fs::read(path, limits::SOURCE_FILE).cannot("read", path)?;
    let not_text = || Error::invalid(format!("{} is not text", path.display()), "save it as UTF-8");
    parse(path, &text::decode(&bytes).ok_or_else(not_text)?)
}

/// `path` is for the messages.
pub fn parse(path: &Path, text: &str) -> Result<Vec<Entry>> {
    // The parser lets a comment run on past a lone CR.
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let lines = Lines::new(&text);
    let place = |offset: usize| {
        let offset = text.floor_char_boundary(offset);
        let line = lines.line_of(offset);
        let column = text[lines.span(line, &text).start..offset].chars().count();
        format!("{}:{}:{}", path.display(), line + 1, column + 1)
    };
    let refuse = |offset, fault: &str| {
        Error::invalid(format!("{}: {fault}", place(offset)), "correct that file")
    };
    let parsed = jsonc_parser::parse_to_ast(&text, &Default::default(), &json::lenient()).map_err(
        |cause| refuse(cause.range().start, &format!("this is not valid JSON: {}", cause.kind())),
    )?;
    let entry = |property: ast::ObjectProp| Entry {
        origin: place(property.range.start),
        key: property.name.into_string(),
        value: property.value.into(),
    };
    match parsed.value {
        None => Ok(Vec::new()),
        Some(ast::Value::Object(object)) => Ok(object.properties.into_iter().map(entry).collect()),
        Some(other) => Err(refuse(other.start(), "this is not a JSON object")),
    }
}
