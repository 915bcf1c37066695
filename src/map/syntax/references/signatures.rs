//! Reading what follows a symbol's name: parameters and a result, base types, or a value.

use std::ops::Range;

use super::bindings::{Bindings, Mark};
use super::dialect::{Family, Types};
use super::expression::Expression;
use super::table::{LinkKind, name_hash};
use crate::map::syntax::outline::Symbol;
use crate::map::{Role, SymbolKind};

/// A header of more tokens than this is not searched further.
const LONGEST_HEADER: usize = 60;

impl<'a> Bindings<'a> {
    pub fn read_signatures(&mut self) {
        let stream = self.stream;
        let has_fixtures =
            stream.dialect.family == Family::Python && Role::from_path(self.path) == Role::Test;
        for (unit, symbol) in (1..).zip(&self.outline.symbols) {
            // A sign before a name, as in `$x`, is a part of its token.
            let name = stream.at_offset(symbol.name_range.start + 1) - 1;
            let last = stream.at_offset(symbol.name_range.end).max(name + 1) - 1;
            if symbol.kind == SymbolKind::Test && !stream.is_word(name) {
                continue;
            }
            (name..=last).for_each(|at| self.mark(at, Mark::Declared));
            if symbol.kind.is_callable() {
                self.read_function(
                    unit,
                    last,
                    has_fixtures
                        && symbol.parent.is_none_or(|it| self.outline.symbols[it].kind.is_type()),
                );
            } else if symbol.kind.is_type() {
                self.read_type(symbol, last);
            } else if symbol.kind != SymbolKind::Module {
                self.values[unit as usize] = self.declared_value(name).0;
                self.alias_if_loaded(0, name);
            }
        }
        for at in stream.indices() {
            match (stream.dialect.family, stream.text(at)) {
                (Family::Rust, "impl")
                    if stream.starts_statement(at)
                        || matches!(stream.text(at - 1), "unsafe" | "]") =>
                {
                    self.read_impl(at)
                }
                (Family::Swift, "extension") if stream.text(at + 2) == ":" => {
                    self.read_bases(
                        at + 2,
                        LinkKind::Implements,
                        stream.get(at).unit,
                        stream.text(at + 1),
                    );
                }
                (Family::Ruby, "include" | "extend" | "prepend") | (Family::Php, "use") => {
                    let is_type = |it: &&Symbol| {
                        it.kind.is_type()
                            || (it.kind == SymbolKind::Module
                                && stream.dialect.family == Family::Ruby)
                    };
                    if let Some(symbol) =
                        self.symbol_at(at).filter(is_type).filter(|_| stream.starts_statement(at))
                    {
                        self.read_bases(at, LinkKind::Base, name_hash(&symbol.qualified), "");
                    }
                }
                _ => {}
            }
        }
    }

    fn read_function(&mut self, unit: u32, name: usize, has_fixtures: bool) {
        let stream = self.stream;
        let end = stream.end_of(unit);
        let is_go_method = stream.dialect.family == Family::Go && stream.text(name - 1) == ")";
        if is_go_method {
            self.read_parameters(stream.partner(name - 1) + 1..name - 1, end);
        }
        let mut header = stream
            .siblings(stream.after_type_arguments(name + 1).unwrap_or(name + 1))
            .take(LONGEST_HEADER);
        let ends_header = |at: &usize| {
            matches!(stream.text(*at), "(" | "{" | "=>" | ";")
                || stream.get(*at).starts_line
                || *at >= end
        };
        let Some(opener) =
            header.find(ends_header).filter(|at| stream.text(*at) == "(" && *at < end)
        else {
            return;
        };
        let closer = stream.partner(opener);
        self.read_parameters(opener + 1..closer, end);
        if has_fixtures {
            let names =
                stream.siblings(opener + 1).filter(|at| matches!(stream.text(at - 1), "(" | ","));
            for at in names.filter(|at| {
                stream.is_name(*at) && !stream.dialect.this.contains(&stream.text(*at))
            }) {
                self.mark(at, Mark::None);
                if !matches!(stream.text(at + 1), ":" | "=") {
                    self.bind(at, closer + 1..end, Expression::At(at));
                }
                self.mark(at, Mark::Fixture);
            }
        }
        let next = closer + 1;
        self.values[unit as usize] = match (stream.dialect.family, stream.text(next)) {
            (Family::Python, ":") => Expression::UNKNOWN,
            (Family::Go, "(") => {
                // Results may have names, which are variables.
                let is_named = stream.is_name(next + 1)
                    && !matches!(stream.text(next + 2), "," | "." | ")" | "[");
                if is_named {
                    self.read_parameters(next + 1..stream.partner(next), end);
                }
                stream.type_at(next + 1 + usize::from(is_named))
            }
            (Family::Go | Family::Zig, _) if next < end => stream.type_at(next),
            (Family::Php, ":") => stream.type_at(next + 1),
            _ if stream.dialect.types == Types::BeforeName => {
                let first = stream.type_start(name).unwrap_or(name);
                stream.type_start(first - 1).map_or(Expression::UNKNOWN, |at| stream.type_at(at))
            }
            (_, "->" | ":") => stream.type_at(next + 1),
            (Family::Swift, "throws" | "async") => stream.type_at(next + 2),
            _ => Expression::UNKNOWN,
        };
    }

    /// Binds each parameter in some tokens, up to `scope_end`.
    pub fn read_parameters(&mut self, list: Range<usize>, scope_end: usize) {
        let stream = self.stream;
        let mut parameters = Vec::new();
        let mut start = list.start;
        let mut at = list.start;
        while at < list.end {
            if stream.text(at) == "," {
                parameters.push(start..at);
                start = at + 1;
            }
            at = stream.after_type_arguments(at).unwrap_or(stream.after(at));
        }
        parameters.extend(Some(start..list.end).filter(|last| !last.is_empty()));
        // In Go, `a, b T` gives both the type.
        let mut later = Expression::UNKNOWN;
        let scope = list.end..scope_end;
        for parameter in parameters.into_iter().rev() {
            let tokens = || stream.siblings(parameter.start).take_while(|at| *at < parameter.end);
            let head_end =
                tokens().find(|at| matches!(stream.text(*at), ":" | "=")).unwrap_or(parameter.end);
            let name = head_end - 1 - usize::from(stream.text(head_end - 1) == "?");
            match stream.dialect.types {
                Types::AfterName => {
                    if parameter.len() > 1 {
                        later = stream.type_at(parameter.start + 1);
                    }
                    if stream.is_name(parameter.start)
                        && stream.text(parameter.start + 1) != "."
                        && (parameter.len() > 1 || later != Expression::UNKNOWN)
                    {
                        self.bind(parameter.start, scope.clone(), later);
                    }
                }
                _ if !stream.is_word(name) || stream.dialect.family == Family::Elixir => {
                    self.bind_pattern(parameter.start..head_end, scope.clone())
                }
                _ if stream.dialect.this.contains(&stream.text(name)) => {}
                Types::BeforeName => match stream
                    .type_start(name - 1)
                    .filter(|at| *at >= parameter.start)
                {
                    Some(first) => {
                        self.bind_parameter(name, &parameter, scope.clone(), stream.type_at(first))
                    }
                    // The parameter of a prototype may be a type alone.
                    None if stream.dialect.family == Family::C => {}
                    None => self.bind(name, scope.clone(), Expression::UNKNOWN),
                },
                _ => {
                    let is_typed = stream.text(head_end) == ":"
                        && head_end < parameter.end
                        && stream.dialect.types == Types::AfterColon;
                    let value =
                        if is_typed { stream.type_at(head_end + 1) } else { Expression::UNKNOWN };
                    self.bind_parameter(name, &parameter, scope.clone(), value);
                }
            }
        }
    }

    /// A parameter of a constructor is also a field where it has a modifier.
    fn bind_parameter(
        &mut self,
        name: usize,
        parameter: &Range<usize>,
        scope: Range<usize>,
        value: Expression,
    ) {
        let stream = self.stream;
        let modifiers = ["private", "protected", "public", "readonly", "val", "var"];
        let is_field = (parameter.start..name).any(|at| modifiers.contains(&stream.text(at)));
        if let Some(symbol) = self.symbol_at(name).filter(|it| is_field || it.kind.is_type()) {
            self.add_field(
                if symbol.kind.is_type() { &symbol.qualified } else { symbol.owner() },
                name,
                value,
            );
        }
        self.bind(name, scope, value);
    }

    /// Binds the variables of a pattern, whose values are unknown.
    pub fn bind_pattern(&mut self, pattern: Range<usize>, scope: Range<usize>) {
        let stream = self.stream;
        for at in pattern.clone().filter(|at| stream.is_name(*at)) {
            let is_key = stream.text(at + 1) == ":" && at + 1 < pattern.end;
            let is_variable = !stream.text(at).starts_with(char::is_uppercase)
                && !matches!(stream.text(at + 1), "(" | "!" | "[")
                && stream.text(at - 1) != "="
                && !stream.is_accessor(at - 1)
                && !stream.is_accessor(at + 1)
                && !stream.dialect.this.contains(&stream.text(at));
            if is_variable && !is_key {
                self.bind(at, scope.clone(), Expression::UNKNOWN);
            }
        }
    }

    fn read_type(&mut self, symbol: &Symbol, name: usize) {
        let stream = self.stream;
        let family = stream.dialect.family;
        let owner = name_hash(&symbol.qualified);
        let mut at = name + 1;
        if family != Family::Ruby {
            at = stream.after_type_arguments(at).unwrap_or(at);
        }
        if stream.text(at) == "[" && family != Family::Go {
            at = stream.after(at);
        }
        match (family, stream.text(at)) {
            (Family::Python, "(") => self.read_bases(at, LinkKind::Base, owner, ""),
            (Family::Python | Family::Zig, _) => {}
            (_, "=") => {
                let aliased = stream.type_at(at + 1);
                if matches!(aliased, Expression::At(_)) {
                    self.link(LinkKind::Base, owner, "", aliased);
                }
            }
            (Family::Go, _) => {}
            (Family::Ruby, "<") => self.read_bases(at, LinkKind::Base, owner, ""),
            (Family::Ruby, _) => {}
            _ => {
                let end = stream.end_of(stream.get(name).unit);
                for at in stream.siblings(at).take(LONGEST_HEADER).take_while(|at| *at < end) {
                    match stream.text(at) {
                        "{" | ";" | "where" => break,
                        "(" if family != Family::Rust => {
                            self.read_parameters(at + 1..stream.partner(at), end)
                        }
                        ":" | "extends" | "implements" | "with" => {
                            return self.read_bases(at, LinkKind::Base, owner, "");
                        }
                        _ => {}
                    }
                }
            }
        }
    }

    /// Links each type of the list that follows a token.
    fn read_bases(&mut self, mut before: usize, kind: LinkKind, owner: u32, name: &'a str) {
        let stream = self.stream;
        loop {
            let is_modifier = |at: &usize| {
                matches!(
                    stream.text(*at),
                    "public" | "protected" | "private" | "virtual" | "\\" | "::"
                )
            };
            let first = before + 1 + (before + 1..).take_while(is_modifier).count();
            if !stream.is_name(first) || stream.text(first + 1) == "=" {
                return;
            }
            let last = stream.path_end(first);
            self.mark(last, Mark::Base);
            // These add no methods, so a member that is not found may still be a subclass's.
            if !matches!(stream.text(last), "object" | "ABC" | "Generic" | "Protocol") {
                self.link(kind, owner, name, Expression::At(last));
            }
            before = stream.after_type_arguments(last + 1).unwrap_or(last + 1);
            while matches!(stream.text(before), "(" | "[") && !stream.get(before).starts_line {
                before = stream.after(before);
            }
            if !matches!(stream.text(before), "," | "+" | "implements" | "with") {
                return;
            }
        }
    }

    fn read_impl(&mut self, keyword: usize) {
        let stream = self.stream;
        let first = stream.after_type_arguments(keyword + 1).unwrap_or(keyword + 1);
        let last = stream.path_end(first);
        let after = stream.after_type_arguments(last + 1).unwrap_or(last + 1);
        let implementer = (after + 1..).find(|at| !matches!(stream.text(*at), "&" | "mut" | "dyn"));
        if let Some(implementer) = implementer.filter(|_| stream.text(after) == "for") {
            let name = stream.text(stream.path_end(implementer));
            self.mark(last, Mark::Base);
            self.link(LinkKind::Implements, stream.get(keyword).unit, name, Expression::At(last));
        }
    }
}
