//! One file's definitions, references and links, in a form that is read in place.
//!
//! Names are hashes. A unit is 0 for the code outside every symbol, and `n + 1` for symbol `n`.

use rustc_hash::FxHashMap;
use zerocopy::little_endian::U32;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::dialect::Family;
use crate::base::hash;

/// The hash of a name, and 0 for no name.
pub fn name_hash(name: &str) -> u32 {
    if name.is_empty() { 0 } else { hash::short(name) }
}

/// What an expression stands for, as far as its own file shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operand {
    /// The value of one of the file's references.
    Reference(u32),
    /// No receiver: the name is looked up in the scopes around it.
    Scope,
    This,
    Super,
    /// The root of a Rust crate.
    Crate,
    /// A literal or a built-in type, whose members are not the repository's.
    Foreign,
    Unknown,
}

impl Operand {
    const CONSTANTS: [Self; 6] =
        [Self::Scope, Self::This, Self::Super, Self::Crate, Self::Foreign, Self::Unknown];

    fn encode(self) -> U32 {
        U32::new(match self {
            Self::Reference(index) => index + Self::CONSTANTS.len() as u32,
            _ => Self::CONSTANTS.iter().take_while(|other| **other != self).count() as u32,
        })
    }

    fn decode(code: U32) -> Self {
        let constant = Self::CONSTANTS.get(code.get() as usize).copied();
        constant.unwrap_or_else(|| Self::Reference(code.get() - Self::CONSTANTS.len() as u32))
    }
}

/// How a name is used. The kinds after `Dynamic` are steps towards a value, and name no symbol.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, strum::FromRepr)]
#[repr(u8)]
pub enum Kind {
    Call,
    /// A call of a Rust macro.
    Macro,
    /// The name of a type that is inherited or implemented.
    Base,
    /// Any other use of a value or a type.
    Read,
    /// The same where the syntax rules out a function.
    Data,
    Import,
    /// A parameter of a Python test, which pytest fills by its name.
    Fixture,
    /// A name that a string such as `"visit_"` may be completed to.
    Dynamic,
    /// The module whose key is the name.
    Module,
    /// One part of an absolute import, after the part that is its receiver.
    Specifier,
    /// A list whose items are of the receiver's type.
    List,
    /// An item of the receiver.
    Item,
}

/// A name that a unit uses. Only its first use with each receiver is kept.
#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub struct Reference {
    pub name: U32,
    pub unit: U32,
    pub line: U32,
    receiver: U32,
    kind: u8,
    is_capitalised: u8,
}

impl Reference {
    pub fn receiver(&self) -> Operand {
        Operand::decode(self.receiver)
    }

    pub fn kind(&self) -> Kind {
        Kind::from_repr(self.kind).unwrap_or(Kind::Read)
    }

    pub fn names_a_symbol(&self) -> bool {
        self.kind() <= Kind::Dynamic
    }

    pub fn is_capitalised(&self) -> bool {
        self.is_capitalised != 0
    }
}

/// What a symbol is, as far as resolving a name depends on it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::FromRepr)]
#[repr(u8)]
pub enum Category {
    Function,
    /// A method that is read like a field.
    Property,
    Constructor,
    /// A macro of Rust, whose names are apart from all others.
    Macro,
    Type,
    Interface,
    Module,
    Variable,
    /// A test that a runner reports by name.
    Test,
    /// A block of tests, which no code can name.
    Suite,
}

impl Category {
    pub fn is_callable(self) -> bool {
        matches!(
            self,
            Self::Function | Self::Property | Self::Constructor | Self::Macro | Self::Test
        )
    }

    pub fn is_type(self) -> bool {
        matches!(self, Self::Type | Self::Interface)
    }
}

/// One symbol of the outline, at the same index.
#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub struct Definition {
    pub name: U32,
    pub qualified: U32,
    /// The last name of its owner.
    pub owner: U32,
    pub qualified_owner: U32,
    /// The unit around it.
    pub parent: U32,
    pub(super) value: U32,
    pub(super) category: u8,
    pub(super) flags: u8,
}

impl Definition {
    pub(super) const DETACHED: u8 = 1;
    pub(super) const TEST_CODE: u8 = 2;
    pub(super) const IMPLICIT: u8 = 4;
    pub(super) const METHOD: u8 = 8;
    pub(super) const PRIVATE: u8 = 16;
    pub(super) const COMMON_NAME: u8 = 32;
    pub(super) const ONE_WORD: u8 = 64;

    pub fn category(&self) -> Category {
        Category::from_repr(self.category).unwrap_or(Category::Variable)
    }

    /// A function's result, or a variable's value.
    pub fn value(&self) -> Operand {
        Operand::decode(self.value)
    }

    pub(super) fn encode_value(value: Operand) -> U32 {
        value.encode()
    }

    /// Whether it is written outside its owner, as a method of Go or Rust is.
    pub fn is_detached(&self) -> bool {
        self.flags & Self::DETACHED != 0
    }

    /// Whether it is marked as a test or lies in one.
    pub fn is_test_code(&self) -> bool {
        self.flags & Self::TEST_CODE != 0
    }

    /// Whether the language or a test runner calls it once its type is in use.
    pub fn is_implicit(&self) -> bool {
        self.flags & Self::IMPLICIT != 0
    }

    /// Whether it is reached through an object or a type, and not by its name alone.
    pub fn is_member(&self) -> bool {
        self.flags & (Self::METHOD | Self::DETACHED) != 0
    }

    /// Whether no other file can name it, in a language whose names are otherwise global.
    pub fn is_private(&self) -> bool {
        self.flags & Self::PRIVATE != 0
    }

    /// Whether the types of standard libraries have methods of its name.
    pub fn has_common_name(&self) -> bool {
        self.flags & Self::COMMON_NAME != 0
    }

    pub fn has_one_word_name(&self) -> bool {
        self.flags & Self::ONE_WORD != 0
    }
}

/// What a link declares.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LinkKind {
    /// In the unit `owner`, `name` stands for the value.
    Alias,
    /// In the unit `owner`, all the names of the value are in scope.
    Glob,
    /// The type whose qualified name is `owner` has a field `name`, of the value's type.
    Field,
    /// The same where a method gives the field a value, and declares no type.
    Assignment,
    /// The type whose qualified name is `owner` inherits the value.
    Base,
    /// The type that is called `name` in the unit `owner` implements the value.
    Implements,
}

/// A name or a type that is declared in terms of another.
#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub struct Link {
    pub owner: U32,
    pub name: U32,
    value: U32,
    kind: u8,
}

impl Link {
    pub fn value(&self) -> Operand {
        Operand::decode(self.value)
    }
}

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Header {
    definitions: U32,
    links: U32,
    module: U32,
    family: u8,
    is_manifest: u8,
}

/// The table of one file.
#[derive(Clone, Copy)]
pub struct Table<'a> {
    pub family: Family,
    /// The key of the file's module, or of the package that a manifest names.
    pub module: u32,
    pub is_manifest: bool,
    pub definitions: &'a [Definition],
    pub links: &'a [Link],
    pub references: &'a [Reference],
}

impl<'a> Table<'a> {
    /// The table of a file that is not code.
    pub const EMPTY: Self = Self {
        family: Family::Shell,
        module: 0,
        is_manifest: false,
        definitions: &[],
        links: &[],
        references: &[],
    };

    pub fn read(bytes: &'a [u8]) -> Option<Self> {
        let (header, rest) = Header::ref_from_prefix(bytes).ok()?;
        let (definitions, rest) =
            <[Definition]>::ref_from_prefix_with_elems(rest, header.definitions.get() as usize)
                .ok()?;
        let (links, rest) =
            <[Link]>::ref_from_prefix_with_elems(rest, header.links.get() as usize).ok()?;
        Some(Self {
            family: Family::from_repr(header.family)?,
            module: header.module.get(),
            is_manifest: header.is_manifest != 0,
            definitions,
            links,
            references: <[Reference]>::ref_from_bytes(rest).ok()?,
        })
    }

    /// The symbol of a unit.
    pub fn definition(&self, unit: u32) -> Option<&'a Definition> {
        self.definitions.get(unit.checked_sub(1)? as usize)
    }

    /// Each symbol, with its unit.
    pub fn units(&self) -> impl Iterator<Item = (u32, &'a Definition)> + use<'a> {
        (1..).zip(self.definitions)
    }

    /// A unit and those around it. The last is 0.
    pub fn scopes(self, unit: u32) -> impl Iterator<Item = u32> + use<'a> {
        std::iter::successors(Some(unit), move |unit| Some(self.definition(*unit)?.parent.get()))
    }

    pub fn links_of(&self, kind: LinkKind) -> impl Iterator<Item = &'a Link> + use<'a> {
        self.links.iter().filter(move |link| link.kind == kind as u8)
    }
}

/// Where a name is used.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub unit: u32,
    pub line: u32,
}

/// A table while it is being filled.
pub(super) struct TableBuilder {
    family: Family,
    pub module: u32,
    is_manifest: bool,
    pub definitions: Vec<Definition>,
    links: Vec<Link>,
    references: Vec<Reference>,
    known: FxHashMap<(u32, u32, u32, Kind), u32>,
}

impl TableBuilder {
    pub fn new(family: Family, module: u32) -> Self {
        let (definitions, links, references, known) = Default::default();
        Self { family, module, is_manifest: false, definitions, links, references, known }
    }

    pub fn for_manifest(family: Family, package: u32) -> Self {
        Self { is_manifest: true, ..Self::new(family, package) }
    }

    /// Adds a use of a name, and returns its value.
    pub fn refer(&mut self, at: Position, kind: Kind, receiver: Operand, name: &str) -> Operand {
        let is_capitalised = name.trim_start_matches(['_', '$']).starts_with(char::is_uppercase);
        self.add(at, kind, receiver, name_hash(name), is_capitalised)
    }

    /// Adds a step that has a key in place of a name.
    pub fn step(&mut self, at: Position, kind: Kind, receiver: Operand, key: u32) -> Operand {
        self.add(at, kind, receiver, key, false)
    }

    fn add(&mut self, at: Position, kind: Kind, on: Operand, name: u32, capital: bool) -> Operand {
        let receiver = on.encode();
        let index = self.known.entry((name, at.unit, receiver.get(), kind)).or_insert_with(|| {
            self.references.push(Reference {
                name: name.into(),
                unit: at.unit.into(),
                line: at.line.into(),
                receiver,
                kind: kind as u8,
                is_capitalised: capital.into(),
            });
            self.references.len() as u32 - 1
        });
        Operand::Reference(*index)
    }

    pub fn link(&mut self, kind: LinkKind, owner: u32, name: &str, value: Operand) {
        let (owner, name) = (owner.into(), name_hash(name).into());
        self.links.push(Link { owner, name, value: value.encode(), kind: kind as u8 });
    }

    pub fn encode(self) -> Vec<u8> {
        let header = Header {
            definitions: U32::new(self.definitions.len() as u32),
            links: U32::new(self.links.len() as u32),
            module: self.module.into(),
            family: self.family as u8,
            is_manifest: self.is_manifest.into(),
        };
        let Self { definitions, links, references, .. } = self;
        [header.as_bytes(), definitions.as_bytes(), links.as_bytes(), references.as_bytes()]
            .concat()
    }
}
