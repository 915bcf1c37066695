//! A definition as a query finds it, and the kinds of symbol.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// What a query found, before it is nested in the others.
#[derive(Debug, Clone, PartialEq)]
pub struct Definition {
    /// `None` for a scope that only qualifies names, such as a Rust `impl`.
    pub kind: Option<SymbolKind>,
    pub name: String,
    pub owner: String,
    pub signature: String,
    pub doc: String,
    pub is_test: bool,
    pub range: Range<usize>,
    pub name_range: Range<usize>,
}

/// What a symbol is. Its name in lower case is the capture in a query, and is stored in anchors.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::EnumString,
    strum::IntoStaticStr,
)]
#[strum(serialize_all = "lowercase")]
pub enum SymbolKind {
    Function,
    Method,
    Class,
    Struct,
    Enum,
    Interface,
    Type,
    Module,
    Macro,
    Constant,
    Variable,
    Test,
    /// A section of a document.
    Heading,
}

impl SymbolKind {
    pub fn named(name: &str) -> Option<Self> {
        name.parse().ok()
    }

    /// Whether it is code in its own right, as opposed to something that holds other symbols.
    pub fn is_function_or_value(self) -> bool {
        self.is_callable() || matches!(self, Self::Constant | Self::Variable)
    }

    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn is_callable(self) -> bool {
        matches!(self, Self::Function | Self::Method | Self::Test | Self::Macro)
    }

    pub fn is_type(self) -> bool {
        matches!(self, Self::Class | Self::Struct | Self::Enum | Self::Interface | Self::Type)
    }
}
