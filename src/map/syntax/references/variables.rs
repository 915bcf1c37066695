//! Reading local variables and fields, with the type or the value that each is given.

use super::bindings::{Bindings, Mark};
use super::dialect::{Family, Types};
use super::expression::Expression;
use super::table::{LinkKind, name_hash};
use crate::base::words;
use crate::map::{Symbol, SymbolKind};

/// A pattern or a type of more tokens than this is not read.
const LONGEST_PATTERN: usize = 40;

impl Bindings<'_> {
    pub fn read_variables(&mut self) {
        use Family::*;
        let stream = self.stream;
        let family = stream.dialect.family;
        for at in stream.indices() {
            if self.mark_of(at) != Mark::None || stream.is_accessor(at - 1) {
                continue;
            }
            match (stream.text(at), family) {
                ("for" | "foreach", _) => self.read_loop(at),
                ("return", _) | ("yield", Python) => self.read_result(at),
                ("as", Python) if stream.is_name(at + 1) => {
                    let is_call = stream.text(at - 1) == ")"
                        && stream.is_name(stream.partner(at - 1) - 1)
                        && stream.text(stream.partner(at - 1) - 1).starts_with(char::is_uppercase);
                    let value = if is_call { Expression::At(at - 1) } else { Expression::UNKNOWN };
                    self.bind(at + 1, at + 2..self.scope_end(at), value);
                }
                ("lambda", Python) => self.read_lambda_up_to(at, ":"),
                ("|", Rust | Ruby | Zig) if self.opens_closure(at) => {
                    self.read_lambda_up_to(at, "|")
                }
                ("fn", Elixir) => self.read_lambda_up_to(at, "->"),
                ("{", Jvm)
                    if stream.dialect.types == Types::AfterColon
                        && matches!(stream.text(at + 2), "," | ":" | "->") =>
                {
                    self.read_lambda_up_to(at, "->")
                }
                ("function", JavaScript | Php | Lua)
                | ("func", Go)
                | ("fn", Php)
                | ("catch", _) => self.read_unnamed_function(at),
                ("=>", Rust) => self.read_match_arm(at),
                ("=>", JavaScript | CSharp | Jvm) | ("->", Jvm) => self.read_arrow(at),
                (":=", Python) if stream.is_name(at - 1) => {
                    self.bind(at - 1, at..self.scope_end(at), Expression::UNKNOWN)
                }
                ("case", Python)
                    if stream.starts_statement(at) && !matches!(stream.text(at + 1), "=" | ".") =>
                {
                    let mut header = stream
                        .siblings(at + 1)
                        .take(LONGEST_PATTERN)
                        .take_while(|it| !stream.get(*it).starts_line);
                    if let Some(end) = header.find(|it| matches!(stream.text(*it), ":" | "if")) {
                        self.bind_pattern(at + 1..end, end..self.scope_end(at));
                    }
                }
                (":=", Go) => self.read_short_declaration(at),
                (word, _) if stream.dialect.declarators.contains(&word) => {
                    self.read_declaration(at)
                }
                _ if stream.is_name(at) => self.read_name(at),
                _ => {}
            }
        }
    }

    /// The type or the value that the name at a token is declared with, and the index from which
    /// the name has it.
    pub fn declared_value(&self, name: usize) -> (Expression, usize) {
        let stream = self.stream;
        let next = name + 1 + usize::from(matches!(stream.text(name + 1), "?" | "!"));
        let declared = match (stream.dialect.types, stream.text(next)) {
            (Types::AfterColon, ":") => stream.type_at(next + 1),
            (Types::AfterName, word) if word != "=" && word != "," => stream.type_at(next),
            (Types::BeforeName, _) => {
                stream.type_start(name - 1).map_or(Expression::UNKNOWN, |at| stream.type_at(at))
            }
            _ => Expression::UNKNOWN,
        };
        match self.equals_sign(name).map(|at| stream.value_at(at + 1)) {
            Some((value, end)) if declared == Expression::UNKNOWN => (value, end),
            Some((_, end)) => (declared, end),
            None => (declared, next),
        }
    }

    /// The `=` of the declaration that starts at a token.
    fn equals_sign(&self, start: usize) -> Option<usize> {
        let stream = self.stream;
        let rest = stream.siblings(stream.after(start)).take(LONGEST_PATTERN);
        let mut rest = rest.take_while(|at| {
            !stream.get(*at).starts_line && !matches!(stream.text(*at), ";" | "in" | "of")
        });
        rest.find(|at| stream.text(*at) == "=")
    }

    /// The chain after the `=` of a declaration, if it starts by loading a module.
    fn loaded_module(&self, start: usize) -> Option<usize> {
        let stream = self.stream;
        let value = self.equals_sign(start)? + 1;
        let loader = value + usize::from(matches!(stream.text(value), "await" | "@"));
        match stream.value_at(value).0 {
            Expression::At(end) if matches!(stream.text(loader), "require" | "import") => Some(end),
            _ => None,
        }
    }

    /// A variable that is given a module, or a part of one, is an import.
    pub fn alias_if_loaded(&mut self, unit: u32, name: usize) -> bool {
        let Some(end) = self.loaded_module(name) else { return false };
        self.mark(name, Mark::Declared);
        self.link(LinkKind::Alias, unit, self.stream.text(name), Expression::At(end));
        true
    }

    /// Reads what follows a word such as `let`.
    fn read_declaration(&mut self, keyword: usize) {
        let stream = self.stream;
        let first =
            keyword + 1 + usize::from(matches!(stream.text(keyword + 1), "mut" | "&" | "*"));
        let is_pattern =
            !stream.is_name(first) || matches!(stream.text(first + 1), "(" | "{" | "::" | ",");
        if !is_pattern {
            // In `final Cart cart`, the name comes later.
            if stream.dialect.types != Types::BeforeName
                || matches!(stream.text(first + 1), "=" | ";")
            {
                self.declare(first);
            }
            return;
        }
        let equals = self.equals_sign(first);
        let (value, from) =
            equals.map_or((Expression::UNKNOWN, first), |at| stream.value_at(at + 1));
        let scope = from..self.scope_end(keyword);
        if let Some(module) = self.loaded_module(first).filter(|_| stream.text(first) == "{") {
            for name in stream.items(first) {
                let alias = if stream.text(name + 1) == ":" { name + 2 } else { name };
                self.mark(alias, Mark::Declared);
                self.link(
                    LinkKind::Alias,
                    stream.get(keyword).unit,
                    stream.text(alias),
                    Expression::Export { module, name },
                );
            }
            return;
        }
        if matches!(stream.text(first), "Some" | "Ok") && stream.text(first + 3) == ")" {
            self.bind(first + 2, scope.clone(), value);
        }
        if stream.dialect.family == Family::Go && stream.text(first) == "(" {
            let names = stream.siblings(first + 1).filter(|at| stream.get(*at).starts_line);
            return names.for_each(|name| self.declare(name));
        }
        self.bind_pattern(first..equals.unwrap_or(stream.after(first)), scope);
    }

    /// Declares the name at a token, as a field if it is directly inside a type.
    fn declare(&mut self, name: usize) {
        let stream = self.stream;
        if self.mark_of(name) != Mark::None || self.alias_if_loaded(stream.get(name).unit, name) {
            return;
        }
        let (value, from) = self.declared_value(name);
        match self.symbol_at(name).filter(|symbol| symbol.kind.is_type()) {
            Some(symbol) => {
                self.mark(name, Mark::Declared);
                self.add_field(&symbol.qualified, name, value);
            }
            // A conditional definition at the top of a module must not hide the other one.
            None if stream.dialect.family == Family::Python && stream.get(name).unit == 0 => {
                self.mark(name, Mark::Declared)
            }
            None => self.bind(name, from..self.scope_end(name), value),
        }
    }

    /// Reads a name that no keyword comes before: a field, an assignment or `Type name`.
    fn read_name(&mut self, at: usize) {
        let stream = self.stream;
        let dialect = &stream.dialect;
        let word = stream.text(at);
        let next = stream.text(at + 1);
        let symbol = self.symbol_at(at);
        let is_own_field = dialect.this.contains(&word)
            && stream.is_accessor(at + 1)
            && (stream.text(at + 3) == "="
                || (dialect.family == Family::Python
                    && stream.text(at + 3) == ":"
                    && stream.starts_statement(at)));
        if is_own_field || (word.starts_with('@') && next == "=") {
            let name = if is_own_field { at + 2 } else { at };
            let value = self.declared_value(name).0;
            let kind =
                if stream.text(name + 1) == ":" { LinkKind::Field } else { LinkKind::Assignment };
            return self.link_field(kind, symbol.map_or("", |it| it.owner()), name, value);
        }
        if dialect.types == Types::BeforeName
            && matches!(next, "=" | ";" | "," | ")" | ":" | "in" | "[")
            && self.follows_type(at)
        {
            return self.declare(at);
        }
        if let Some(symbol) =
            symbol.filter(|it| it.kind.is_type() && dialect.types != Types::BeforeName)
        {
            if dialect.family == Family::Go
                && stream.starts_statement(at)
                && stream.text(stream.opener(at)) == "{"
            {
                return self.read_go_field(&symbol.qualified, at);
            }
            let is_typed = next == ":" || (matches!(next, "?" | "!") && stream.text(at + 2) == ":");
            let is_in_body = matches!(stream.text(stream.opener(at)), "" | "{");
            if is_in_body
                && (is_typed || next == "=")
                && stream.text(at - 1) != ":"
                && dialect.family != Family::Go
            {
                return self.declare(at);
            }
        }
        if dialect.declarators.is_empty()
            && stream.starts_statement(at)
            && !word.starts_with(char::is_uppercase)
        {
            match next {
                "=" => self.declare(at),
                ":" if dialect.family == Family::Python
                    && stream.opener(at) == 0
                    && !stream.get(at + 2).starts_line =>
                {
                    self.declare(at)
                }
                "," if !matches!(stream.text(stream.opener(at)), "(" | "[") => {
                    if let Some(equals) = self.equals_sign(at) {
                        self.bind_pattern(at..equals, equals..self.scope_end(at));
                    }
                }
                _ => {}
            }
        }
    }

    /// Whether a type comes before a name, and not the left side of `a * b` or `a ? b`.
    fn follows_type(&self, name: usize) -> bool {
        let stream = self.stream;
        stream.type_start(name - 1).is_some_and(|first| {
            stream.is_word(name - 1)
                || matches!(stream.text(name - 1), ">" | "]")
                || stream.starts_statement(first)
                || matches!(
                    stream.text(first - 1),
                    "const"
                        | "struct"
                        | "static"
                        | "final"
                        | "private"
                        | "protected"
                        | "public"
                        | "readonly"
                )
        })
    }

    /// A line of a struct is `name Type`, or a type alone, which is embedded.
    fn read_go_field(&mut self, owner: &str, at: usize) {
        let stream = self.stream;
        let last = stream.path_end(at);
        if stream.get(last + 1).starts_line || stream.string(last + 1).is_some() {
            self.mark(last, Mark::Base);
            self.link(LinkKind::Base, name_hash(owner), "", Expression::At(last));
            return self.add_field(owner, last, Expression::At(last));
        }
        let others = (at..).step_by(2).take_while(|at| stream.text(at + 1) == ",").count();
        for name in (at..=at + 2 * others).step_by(2) {
            self.mark(name, Mark::Declared);
            self.add_field(owner, name, stream.type_at(at + 2 * others + 1));
        }
    }

    fn read_short_declaration(&mut self, sign: usize) {
        let stream = self.stream;
        let commas = (1..).take_while(|n| stream.text(sign - 2 * n) == ",").count();
        let first = sign - 1 - 2 * commas;
        let is_range = stream.text(sign + 1) == "range";
        let (value, from) = stream.value_at(sign + 1 + usize::from(is_range));
        let scope = from..self.scope_end(sign);
        match is_range {
            true if commas > 0 => self.bind(sign - 1, scope.clone(), value.item()),
            true => {}
            false => self.bind(first, scope.clone(), value),
        }
        (first..sign).step_by(2).for_each(|at| self.bind(at, scope.clone(), Expression::UNKNOWN));
    }

    fn read_loop(&mut self, keyword: usize) {
        let stream = self.stream;
        let has_parentheses = stream.text(keyword + 1) == "("
            && !matches!(stream.text(stream.after(keyword + 1)), "in" | ",");
        let start = keyword + 1 + usize::from(has_parentheses);
        let header = stream.siblings(start).take(LONGEST_PATTERN);
        let mut header = header.take_while(|at| {
            !matches!(stream.text(*at), ";" | ":=")
                && (*at == start || !stream.get(*at).starts_line)
                && (has_parentheses || stream.text(*at) != "{")
        });
        let Some(word) = header.find(|at| matches!(stream.text(*at), "in" | "of" | "as")) else {
            return;
        };
        if stream.text(word) == "as"
            || stream.dialect.types == Types::BeforeName && stream.type_start(word - 2).is_some()
        {
            return;
        }
        let (list, from) = stream.value_at(word + 1);
        // A comprehension uses its variable before it declares it.
        let is_comprehension =
            stream.dialect.family == Family::Python && stream.opener(keyword) != 0;
        let opener = stream.opener(keyword);
        let scope = if is_comprehension {
            opener..stream.partner(opener)
        } else {
            from..self.scope_end(keyword)
        };
        if (start..word).filter(|at| stream.is_name(*at)).count() == 1 && stream.is_name(word - 1) {
            self.bind(word - 1, scope.clone(), list.item());
        }
        self.bind_pattern(start..word, scope);
    }

    /// A function with no declared result has that of its `return`s, if they all name one thing.
    fn read_result(&mut self, keyword: usize) {
        use Family::{C, CSharp, Go, Jvm, Rust};
        let stream = self.stream;
        let unit = stream.get(keyword).unit;
        let is_function = |it: &Symbol| it.kind.is_callable() && it.kind != SymbolKind::Test;
        let start = keyword + 1 + usize::from(matches!(stream.text(keyword + 1), "new" | "await"));
        let is_nothing = stream.get(start).starts_line
            || words::is_in("None null nil undefined ; }", stream.text(start));
        if is_nothing
            || matches!(stream.dialect.family, Rust | Go | C | Jvm | CSharp)
            || !self.symbol_at(keyword).is_some_and(is_function)
        {
            return;
        }
        let path = |start: usize| (start..=stream.path_end(start)).map(|at| stream.text(at));
        match self.returns.get(&unit) {
            Some(first) if !path(*first).eq(path(start)) => {
                self.values[unit as usize] = Expression::UNKNOWN
            }
            None if self.values[unit as usize] == Expression::UNKNOWN => {
                self.returns.insert(unit, start);
                self.values[unit as usize] = stream.value_at(start).0;
            }
            _ => {}
        }
    }

    /// Reads what follows `function` or its like, unless that defines a symbol.
    fn read_unnamed_function(&mut self, keyword: usize) {
        let stream = self.stream;
        let is_javascript =
            stream.dialect.family == Family::JavaScript && stream.text(keyword) == "function";
        let opener = keyword + 1 + usize::from(is_javascript && stream.is_name(keyword + 1));
        if stream.text(opener) != "(" || self.mark_of(keyword + 1) != Mark::None {
            return;
        }
        let closer = stream.partner(opener);
        self.read_parameters(opener + 1..closer, self.lambda_end(keyword));
        // A callback has the `this` that its caller gives it.
        if is_javascript
            && matches!(stream.text(keyword - 1), "(" | ",")
            && stream.text(closer + 1) == "{"
        {
            self.rebind_this(closer..stream.partner(closer + 1));
        }
    }

    fn opens_closure(&self, bar: usize) -> bool {
        let before = self.stream.text(bar - 1);
        matches!(before, "(" | "," | "=" | "{" | "do" | "move" | "return" | "=>" | ":" | ";")
            || (before == ")" && self.stream.dialect.family == Family::Zig)
    }

    /// A function that is no symbol ends with the brackets around it, at the latest.
    fn lambda_end(&self, at: usize) -> usize {
        let stream = self.stream;
        let end = stream.end_of(stream.get(at).unit);
        Some(stream.partner(stream.opener(at))).filter(|it| *it > at).map_or(end, |it| it.min(end))
    }

    fn read_lambda_up_to(&mut self, start: usize, mark: &str) {
        let stream = self.stream;
        let mut rest = stream
            .siblings(start + 1)
            .take(LONGEST_PATTERN)
            .take_while(|at| !stream.get(*at).starts_line);
        if let Some(end) = rest.find(|at| stream.text(*at) == mark) {
            self.read_parameters(start + 1..end, self.lambda_end(start + 1));
        }
    }

    fn read_arrow(&mut self, arrow: usize) {
        let stream = self.stream;
        let has_result = stream.text(arrow - 2) == ":" && stream.text(arrow - 3) == ")";
        let last = if has_result { arrow - 3 } else { arrow - 1 };
        let end = if stream.text(arrow + 1) == "{" {
            stream.partner(arrow + 1)
        } else {
            self.lambda_end(arrow)
        };
        if stream.text(last) == ")" {
            self.read_parameters(stream.partner(last) + 1..last, end);
        } else if stream.is_name(last)
            && !stream.is_accessor(last - 1)
            && !stream.text(last).starts_with(char::is_uppercase)
        {
            self.bind(last, arrow..end, Expression::UNKNOWN);
        }
    }

    fn read_match_arm(&mut self, arrow: usize) {
        let stream = self.stream;
        let before = std::iter::successors(Some(arrow - 1), |at| {
            stream.partner(*at).min(*at).checked_sub(1)
        });
        let is_first = |at: &usize| {
            matches!(stream.text(stream.partner(*at).min(*at) - 1), "{" | ",")
                || stream.get(stream.partner(*at).min(*at)).starts_line
        };
        let Some(first) = before.take(LONGEST_PATTERN).take_while(|at| *at > 0).find(is_first)
        else {
            return;
        };
        let first = stream.partner(first).min(first);
        let guard = (first..arrow).find(|at| stream.text(*at) == "if").unwrap_or(arrow);
        let rest = stream.siblings(arrow + 1).find(|at| matches!(stream.text(*at), "," | "{"));
        self.bind_pattern(
            first..guard,
            guard..rest.map_or(self.lambda_end(arrow), |at| stream.after(at)),
        );
    }
}
