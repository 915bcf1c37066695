//! Turning each name that is not a declaration or a local variable into a reference.
//!
//! One pass gives every token the value of the chain that ends there, so the receiver of a member
//! is the value of the token before its dot.

use super::bindings::{Bindings, Mark};
use super::dialect::Family;
use super::expression::Expression;
use super::table::{Kind, LinkKind, Operand, TableBuilder};
use crate::base::words;

struct Reader<'a> {
    bindings: Bindings<'a>,
    /// One for each token.
    values: Vec<Operand>,
}

pub fn read(mut bindings: Bindings, text: &str) -> TableBuilder {
    bindings.sort_locals();
    let stream = bindings.stream;
    let mut reader = Reader { bindings, values: vec![Operand::Unknown; stream.indices().end] };
    for at in stream.indices() {
        reader.values[at] = reader.value_of(at);
    }
    for link in std::mem::take(&mut reader.bindings.links) {
        let value = reader.evaluate(link.value);
        if value != Operand::Unknown || matches!(link.kind, LinkKind::Field | LinkKind::Assignment)
        {
            reader.bindings.table.link(link.kind, link.owner, link.name, value);
        }
    }
    let values = std::mem::take(&mut reader.bindings.values);
    let values: Vec<Operand> = values.into_iter().map(|value| reader.evaluate(value)).collect();
    let Bindings { path, outline, mut table, .. } = reader.bindings;
    table.definitions =
        super::definitions::all(path, text, outline, stream.dialect.family, &values[1..]);
    table
}

impl Reader<'_> {
    fn value(&self, at: usize) -> Operand {
        self.values.get(at).copied().unwrap_or(Operand::Unknown)
    }

    fn evaluate(&mut self, expression: Expression) -> Operand {
        match expression {
            Expression::Known(value) => value,
            Expression::At(at) => self.value(at),
            Expression::ListOf(at) => self.derive(at, Kind::List),
            Expression::ItemOf(at) => self.derive(at, Kind::Item),
            Expression::Export { module, name } => {
                self.refer(name, Kind::Import, self.value(module))
            }
        }
    }

    fn derive(&mut self, at: usize, kind: Kind) -> Operand {
        match self.value(at) {
            of @ (Operand::Reference(_) | Operand::This) => {
                self.bindings.table.step(self.bindings.stream.position(at), kind, of, 0)
            }
            _ if kind == Kind::List => Operand::Foreign,
            _ => Operand::Unknown,
        }
    }

    fn refer(&mut self, at: usize, kind: Kind, receiver: Operand) -> Operand {
        let stream = self.bindings.stream;
        let name = match stream.dialect.family {
            Family::Php | Family::Ruby => stream.text(at).trim_start_matches(['$', '@']),
            _ => stream.text(at),
        };
        self.bindings.table.refer(stream.position(at), kind, receiver, name)
    }

    fn value_of(&mut self, at: usize) -> Operand {
        let stream = self.bindings.stream;
        let opener = stream.partner(at);
        match stream.text(at) {
            _ if stream.is_word(at) => self.word(at),
            "\"" => self.string(at),
            ")" if opener < at => self.parentheses(opener, at),
            "]" if opener < at
                && self.ends_value(opener - 1)
                && !stream.get(opener).starts_line =>
            {
                self.derive(opener - 1, Kind::Item)
            }
            "]" => Operand::Foreign,
            "?" | "!" => self.value(at - 1),
            // `Cart { … }` and `Vec::<T>`.
            "}" if opener < at && stream.text(opener - 1).starts_with(char::is_uppercase) => {
                self.value(opener - 1)
            }
            ">" if matches!(stream.text(at + 1), "(" | "::") => match stream
                .type_arguments_start(at)
            {
                Some(start) => self.value(start - 1 - usize::from(stream.text(start - 1) == "::")),
                None => Operand::Unknown,
            },
            _ => Operand::Unknown,
        }
    }

    fn ends_value(&self, at: usize) -> bool {
        let stream = self.bindings.stream;
        self.value(at) != Operand::Unknown
            || stream.is_name(at)
            || matches!(stream.text(at), ")" | "]")
    }

    fn parentheses(&mut self, opener: usize, closer: usize) -> Operand {
        let stream = self.bindings.stream;
        let callee = opener - 1;
        let loads_module = matches!(stream.text(callee), "require" | "import")
            && matches!(stream.dialect.family, Family::JavaScript | Family::Lua | Family::Zig);
        if loads_module && !stream.is_accessor(callee - 1) {
            return self.bindings.module_in_string(opener + 1);
        }
        // Go's `value.(Type)` and `new(Type)`.
        if stream.dialect.family == Family::Go && matches!(stream.text(callee), "." | "new") {
            return self.evaluate(stream.type_at(opener + 1));
        }
        if !self.ends_value(callee) {
            let (inner, end) = stream.value_at(opener + 1);
            let is_whole = end == closer || stream.text(end) == "as";
            return if is_whole { self.evaluate(inner) } else { Operand::Unknown };
        }
        // The reference of a name that is called stands for the result. That of a variable does not.
        let is_variable = stream.is_word(callee)
            && !stream.is_accessor(callee - 1)
            && self.bindings.local(callee).is_some();
        if is_variable
            || matches!(stream.text(callee), ")" | "]")
                && stream.string(stream.partner(callee) - 1).is_none()
        {
            Operand::Unknown
        } else {
            self.value(callee)
        }
    }

    fn string(&mut self, at: usize) -> Operand {
        let stream = self.bindings.stream;
        let text = stream.get(at).text;
        let family = stream.dialect.family;
        if family == Family::Lua && stream.text(at - 1) == "require" {
            return self.bindings.module_in_string(at);
        }
        let is_annotation = family == Family::Python
            && matches!(stream.text(at - 1), ":" | "->" | "[")
            && stream.text(stream.opener(at)) != "{"
            && text.starts_with(char::is_uppercase)
            && text.contains(char::is_lowercase)
            && text.chars().all(words::is_name_char);
        if is_annotation {
            return self.bindings.table.refer(
                stream.position(at),
                Kind::Data,
                Operand::Scope,
                text,
            );
        }
        // A string such as `"visit_"` or `"visit_{kind}"` may pick a symbol at run time.
        let prefix = text.split(['{', '%', '$', '#']).next().unwrap_or_default();
        if prefix.len() > 2
            && prefix.ends_with('_')
            && !prefix.starts_with("test")
            && !prefix.starts_with("__")
            && prefix.chars().all(words::is_name_char)
        {
            let symbols = self.bindings.outline.symbols.iter();
            for symbol in
                symbols.filter(|it| it.kind.is_callable() && it.name().starts_with(prefix))
            {
                let receiver =
                    if symbol.owner().is_empty() { Operand::Scope } else { Operand::This };
                self.bindings.table.refer(
                    stream.position(at),
                    Kind::Dynamic,
                    receiver,
                    symbol.name(),
                );
            }
        }
        Operand::Foreign
    }

    fn word(&mut self, at: usize) -> Operand {
        let stream = self.bindings.stream;
        let family = stream.dialect.family;
        let word = stream.text(at);
        match self.bindings.mark_of(at) {
            Mark::Declared => return Operand::Unknown,
            Mark::Fixture => return self.refer(at, Kind::Fixture, Operand::Scope),
            Mark::None | Mark::Base => {}
        }
        // `::name` and `\Name` start at the top, and Swift's `.name` at a type that is not written.
        let is_rooted = matches!(stream.text(at - 1), "::" | "\\")
            && !self.ends_value(at - 2)
            && stream.text(at - 2) != ">";
        let is_result_type =
            stream.text(at - 1) == "->" && family == Family::C && stream.text(at + 1) == "{";
        if stream.is_accessor(at - 1) && !is_rooted && !is_result_type {
            return self.member(at);
        }
        if family == Family::Rust && stream.text(at + 1) == "::" && stream.text(at + 2) != "<" {
            return self.bindings.rust_path_part(at, Operand::Scope);
        }
        if stream.dialect.this.contains(&word) {
            let is_rebound = family == Family::JavaScript && self.bindings.local(at).is_some();
            return if is_rebound { Operand::Unknown } else { Operand::This };
        }
        if stream.dialect.is_super(word) {
            return Operand::Super;
        }
        if stream.dialect.is_keyword(word) || self.is_label(at) || self.is_markup_text(at) {
            return Operand::Unknown;
        }
        let kind = self.kind(at);
        let has_own_namespace = kind == Kind::Macro
            || (kind == Kind::Call && family == Family::Jvm && stream.dialect.has_separate_fields);
        if let Some(local) = self.bindings.local(at).filter(|_| !has_own_namespace) {
            return self.evaluate(local);
        }
        match family {
            Family::Php if word.starts_with('$') => Operand::Unknown,
            Family::Ruby if word.starts_with('@') => self.refer(at, Kind::Data, Operand::This),
            Family::Shell
                if stream.text(at - 1) == "$"
                    || stream.text(at - 2) == "$" && stream.text(at - 1) == "{" =>
            {
                self.refer(at, Kind::Data, Operand::Scope)
            }
            Family::Shell if self.is_command(at) => self.refer(at, Kind::Call, Operand::Scope),
            Family::Shell => Operand::Unknown,
            _ => self.refer(at, kind, Operand::Scope),
        }
    }

    fn member(&mut self, at: usize) -> Operand {
        let stream = self.bindings.stream;
        let receiver = self.value(at - 2);
        let is_same_value = match stream.dialect.family {
            Family::Rust => stream.text(at) == "await",
            Family::Ruby => {
                stream.text(at) == "new"
                    || (stream.text(at) == "class" && receiver == Operand::This)
            }
            _ => matches!(stream.text(at), "prototype" | "__class__"),
        };
        match receiver {
            _ if is_same_value => receiver,
            Operand::Foreign if self.kind(at) == Kind::Call => Operand::Unknown,
            Operand::Foreign => Operand::Foreign,
            _ => self.refer(at, self.kind(at), receiver),
        }
    }

    /// Whether a name is that of a key, an argument or an attribute, or is assigned to.
    fn is_label(&self, at: usize) -> bool {
        let stream = self.bindings.stream;
        let family = stream.dialect.family;
        let before = stream.text(at - 1);
        if self.bindings.mark_of(at) == Mark::Base {
            return false;
        }
        match stream.text(at + 1) {
            "=" => {
                !matches!(before, ":" | "->" | "|" | "&")
                    || !stream.text(at).starts_with(char::is_uppercase)
            }
            ":" if family == Family::Python || family == Family::Lua => false,
            ":" => {
                matches!(before, "{" | "," | "(" | ";")
                    || (stream.get(at).starts_line && before != "?")
                    || (matches!(family, Family::Ruby | Family::Elixir)
                        && stream.is_adjacent(at, at + 1))
            }
            "?" => stream.text(at + 2) == ":" && family == Family::JavaScript,
            // A symbol or an atom, and the closing tag of JSX.
            _ => {
                (before == ":" && family == Family::Elixir && stream.is_adjacent(at - 1, at))
                    || (before == "/" && stream.text(at - 2) == "<")
            }
        }
    }

    /// Whether a word lies between the tags of JSX, as far as its neighbours show.
    fn is_markup_text(&self, at: usize) -> bool {
        let stream = self.bindings.stream;
        let is_plain_word = |other: usize| {
            let operators = "satisfies keyof is asserts infer type from declare get set abstract override using";
            stream.is_name(other)
                && stream.get(other).line == stream.get(at).line
                && !words::is_in(operators, stream.text(other))
        };
        let is_before_tag = stream.text(at + 1) == "<"
            && (stream.text(at + 2) == "/"
                || (stream.text(at - 1) == ">" && !stream.is_adjacent(at, at + 1)));
        stream.dialect.family == Family::JavaScript
            && stream.text(at - 1) != "<"
            && (is_before_tag || is_plain_word(at - 1) || is_plain_word(at + 1))
    }

    fn is_command(&self, at: usize) -> bool {
        let stream = self.bindings.stream;
        let before = stream.text(at - 1);
        stream.get(at).starts_line
            || words::is_in("; | || & && ( { ! if then else do while run", before)
    }

    fn kind(&self, at: usize) -> Kind {
        let stream = self.bindings.stream;
        let family = stream.dialect.family;
        let (before, next) = (stream.text(at - 1), stream.text(at + 1));
        let is_capitalised = stream.text(at).starts_with(char::is_uppercase);
        let is_called = stream.arguments_after(at).is_some()
            || (before == "new" && !stream.is_accessor(at + 1))
            || match family {
                Family::Ruby => {
                    is_capitalised == (next == "." && stream.text(at + 2) == "new") && before != ":"
                }
                Family::Python => before == "@" && stream.get(at - 1).starts_line && next != ".",
                Family::JavaScript => {
                    before == "<" && is_capitalised && !stream.is_name(at - 2) && next != "."
                }
                Family::Lua => matches!(next, "\"" | "{"),
                _ => false,
            };
        let is_field = stream.dialect.has_separate_fields
            && before != "::"
            && (family != Family::Rust || before == ".");
        if self.bindings.mark_of(at) == Mark::Base {
            Kind::Base
        } else if family == Family::Rust
            && next == "!"
            && matches!(stream.text(at + 2), "(" | "[" | "{")
        {
            Kind::Macro
        } else if is_called {
            Kind::Call
        } else if is_field || (next == "::" && stream.text(at + 2) != "<") {
            Kind::Data
        } else {
            Kind::Read
        }
    }
}
