//! Reading import statements, and the statements that export a name under another.

use super::bindings::{Bindings, Mark};
use super::dialect::Family;
use super::expression::Expression;
use super::module_key;
use super::table::{Kind, LinkKind, Operand, name_hash};
use crate::map::SymbolKind;

/// The name under which a module's main export is bound.
pub const DEFAULT: &str = "default";
/// Lists that are nested deeper in a `use` are not read.
const DEEPEST_LIST: usize = 8;

impl<'a> Bindings<'a> {
    pub fn read_imports(&mut self) {
        use Family::*;
        let stream = self.stream;
        let mut at = stream.indices().start;
        while at < stream.indices().end {
            let is_statement = stream.is_word(at) && stream.starts_statement(at);
            let end = match (stream.dialect.family, stream.text(at)) {
                (Rust, "use") => Some(self.use_tree(at + 1, Operand::Scope, 0)),
                (C, "include") if stream.text(at - 1) == "#" => self.include(at + 1),
                _ if !is_statement => None,
                (Python, "import") => Some(self.python_import(at + 1)),
                (Python, "from") => self.python_from(at + 1),
                (JavaScript, "import") => self.javascript_clause(at + 1, true),
                (JavaScript, "export") => self.javascript_export(at + 1),
                (JavaScript, "module" | "exports") => self.commonjs_export(at),
                (Lua, "return") if stream.get(at).unit == 0 => self.export_default(at + 1),
                (Go, "import") => Some(self.go_imports(at + 1)),
                (Jvm, "package") | (CSharp | Php, "namespace") => self.package(at + 1),
                (Jvm, "import") | (CSharp, "using") => self.qualified_import(at + 1),
                (Php, "use")
                    if self.symbol_at(at).is_none_or(|it| it.kind == SymbolKind::Module) =>
                {
                    self.qualified_import(at + 1)
                }
                (Dart, "import" | "export" | "part") | (Ruby, "require" | "require_relative") => {
                    self.file_import(at)
                }
                (Elixir, "alias" | "import" | "use") => self.elixir_directive(at),
                _ => None,
            };
            (at..end.unwrap_or(at)).for_each(|at| self.mark(at, Mark::Declared));
            at = end.unwrap_or(at).max(at + 1);
        }
    }

    fn alias(&mut self, at: usize, name: &'a str, value: Operand) {
        self.link(LinkKind::Alias, self.stream.get(at).unit, name, Expression::Known(value));
    }

    fn glob(&mut self, at: usize, value: Operand) {
        self.link(LinkKind::Glob, self.stream.get(at).unit, "", Expression::Known(value));
    }

    /// Imports the name at a token from a module, under the name after an `as` if there is one.
    fn import_name(&mut self, at: usize, module: Operand) {
        let stream = self.stream;
        let value = self.table.refer(stream.position(at), Kind::Import, module, stream.text(at));
        let is_renamed = matches!(stream.text(at + 1), "as" | "=>");
        self.alias(at, stream.text(if is_renamed { at + 2 } else { at }), value);
    }

    fn module_with_key(&mut self, at: usize, key: u32) -> Operand {
        self.table.step(self.stream.position(at), Kind::Module, Operand::Scope, key)
    }

    fn absolute_module<'p>(&mut self, at: usize, parts: impl Iterator<Item = &'p str>) -> Operand {
        let at = self.stream.position(at);
        parts.fold(Operand::Scope, |before, part| {
            self.table.step(at, Kind::Specifier, before, name_hash(part))
        })
    }

    fn relative_module(&mut self, at: usize, path: &str) -> Operand {
        let Some(path) = self.path.parent().and_then(|folder| folder.join(path)) else {
            return Operand::Foreign;
        };
        let path = module_key::module_path(self.stream.dialect.family, &path);
        self.module_with_key(at, module_key::of_path(path))
    }

    /// The module that the string at a token names.
    pub fn module_in_string(&mut self, at: usize) -> Operand {
        let family = self.stream.dialect.family;
        let Some(text) = self.stream.string(at) else { return Operand::Unknown };
        let is_relative = match family {
            Family::Zig => text.ends_with(".zig"),
            Family::Dart => !text.contains(':'),
            Family::Ruby => self.stream.text(at - 1) == "require_relative",
            _ => false,
        };
        if is_relative || text.starts_with('.') {
            return self.relative_module(at, text);
        }
        match family {
            Family::Go => self.absolute_module(at, text.split('/')),
            Family::Lua => self.absolute_module(at, text.split(['.', '/'])),
            _ => {
                let path = module_key::module_path(family, text.trim_start_matches("package:"));
                self.absolute_module(at, path.split('/'))
            }
        }
    }

    fn path_parts(&self, first: usize) -> impl Iterator<Item = &'a str> + use<'a> {
        let stream = self.stream;
        (first..=stream.path_end(first)).step_by(2).map(|at| stream.text(at))
    }

    fn python_import(&mut self, mut at: usize) -> usize {
        let stream = self.stream;
        while stream.is_word(at) {
            let end = stream.path_end(at);
            let whole = self.absolute_module(at, self.path_parts(at));
            let is_renamed = stream.text(end + 1) == "as";
            if is_renamed {
                self.alias(at, stream.text(end + 2), whole);
            } else {
                let first = self.absolute_module(at, self.path_parts(at).take(1));
                self.alias(at, stream.text(at), first);
            }
            at = end + if is_renamed { 3 } else { 1 };
            if stream.text(at) != "," {
                break;
            }
            at += 1;
        }
        at
    }

    fn python_from(&mut self, start: usize) -> Option<usize> {
        let stream = self.stream;
        let dots = (start..).map(|at| stream.text(at)).take_while(|it| it.starts_with('.'));
        let (first, levels) = dots.fold((start, 0), |(at, levels), it| (at + 1, levels + it.len()));
        let has_path = stream.text(first) != "import";
        let keyword = if has_path { stream.path_end(first) + 1 } else { first };
        if stream.text(keyword) != "import" {
            return None;
        }
        let parts = self.path_parts(first).filter(|_| has_path);
        let module = match levels {
            0 => self.absolute_module(start, parts),
            _ => {
                let parts: Vec<&str> = std::iter::repeat_n("..", levels - 1).chain(parts).collect();
                self.relative_module(start, &parts.join("/"))
            }
        };
        let mut at = keyword + 1 + usize::from(stream.text(keyword + 1) == "(");
        if stream.text(at) == "*" {
            self.glob(at, module);
        }
        while stream.is_word(at) {
            self.import_name(at, module);
            at += if stream.text(at + 1) == "as" { 3 } else { 1 };
            if stream.text(at) != "," {
                break;
            }
            at += 1;
        }
        Some(at)
    }

    /// The names of an `import` or an `export`, and the module after them.
    fn javascript_clause(&mut self, start: usize, is_import: bool) -> Option<usize> {
        let stream = self.stream;
        let start =
            start + usize::from(stream.text(start) == "type" && stream.text(start + 1) != "from");
        if is_import && stream.string(start).is_some() {
            self.module_in_string(start);
            return Some(start + 1);
        }
        let is_from = |at: &usize| stream.text(*at) == "from" && stream.string(at + 1).is_some();
        let from = stream
            .siblings(start)
            .take(if is_import {
                6
            } else if stream.text(start) == "{" {
                2
            } else {
                4
            })
            .find(is_from);
        let module = match from {
            Some(from) => self.module_in_string(from + 1),
            None if is_import => return None,
            None => Operand::Scope,
        };
        let end = from.unwrap_or(stream.after(start));
        for at in stream.siblings(start).take_while(|at| *at < end) {
            match stream.text(at) {
                "*" if stream.text(at + 1) == "as" => self.alias(at, stream.text(at + 2), module),
                "*" => self.glob(at, module),
                "{" => {
                    for item in stream.items(at) {
                        let is_typed = stream.text(item) == "type" && stream.is_name(item + 1);
                        let name = item + usize::from(is_typed);
                        if module != Operand::Scope || stream.text(name + 1) == "as" {
                            self.import_name(name, module);
                        }
                    }
                }
                name if at == start => {
                    let value =
                        self.table.refer(stream.position(at), Kind::Import, module, DEFAULT);
                    self.alias(at, name, value);
                }
                _ => {}
            }
        }
        Some(from.map_or(end, |from| from + 2))
    }

    fn javascript_export(&mut self, at: usize) -> Option<usize> {
        let stream = self.stream;
        match (stream.text(at), stream.text(at + 1)) {
            ("{" | "*", _) | ("type", "{" | "*") => self.javascript_clause(at, false),
            ("default" | "=", _) => self.export_default(at + 1),
            _ => None,
        }
    }

    fn commonjs_export(&mut self, at: usize) -> Option<usize> {
        let stream = self.stream;
        let end = stream.path_end(at);
        let parts: Vec<&str> = self.path_parts(at).collect();
        match parts[..] {
            _ if stream.text(end + 1) != "=" => None,
            ["module", "exports"] | ["exports"] => self.export_default(end + 2),
            ["module", "exports", name] | ["exports", name] => {
                let value = stream.value_at(end + 2).0;
                if matches!(value, Expression::At(_)) && stream.text(end + 2) != name {
                    self.link(LinkKind::Alias, 0, name, value);
                }
                None
            }
            _ => None,
        }
    }

    /// The tokens stay as they are, since they are an expression or a definition.
    fn export_default(&mut self, start: usize) -> Option<usize> {
        let stream = self.stream;
        let is_keyword = |at: &usize| {
            matches!(stream.text(*at), "async" | "abstract" | "function" | "class" | "*")
        };
        let name = start + (start..).take_while(is_keyword).count();
        let value = match self.symbol_at(start) {
            _ if name > start
                && stream.is_name(name)
                && self.symbol_at(name).is_some_and(|it| it.name() == stream.text(name)) =>
            {
                Some(stream.text(name))
            }
            Some(symbol) if symbol.name() == "exports" => Some("exports"),
            _ => None,
        };
        let at = super::table::Position { unit: 0, ..stream.position(start) };
        let value = match value {
            Some(name) => {
                Expression::Known(self.table.refer(at, Kind::Import, Operand::Scope, name))
            }
            None => stream.value_at(start).0,
        };
        if value != Expression::UNKNOWN {
            self.link(LinkKind::Alias, 0, DEFAULT, value);
        }
        None
    }

    /// Reads one path of a `use`, with the list at its end, and returns the index after it.
    fn use_tree(&mut self, mut at: usize, mut module: Operand, depth: usize) -> usize {
        let stream = self.stream;
        at += usize::from(stream.text(at) == "::");
        while stream.text(at + 1) == "::" && stream.is_word(at) {
            module = self.rust_path_part(at, module);
            at += 2;
        }
        match stream.text(at) {
            "*" => self.glob(at, module),
            "{" if depth < DEEPEST_LIST => {
                for item in stream.items(at) {
                    self.use_tree(item, module, depth + 1);
                }
            }
            "self" => {
                let name =
                    if stream.text(at + 1) == "as" { at + 2 } else { stream.opener(at).max(2) - 2 };
                self.alias(at, stream.text(name), module);
            }
            _ if stream.is_word(at)
                && (module != Operand::Scope || stream.text(at + 1) == "as") =>
            {
                self.import_name(at, module)
            }
            _ => {}
        }
        stream.after(at) + if stream.text(at + 1) == "as" { 2 } else { 0 }
    }

    /// The value of a name that a `::` follows.
    pub fn rust_path_part(&mut self, at: usize, before: Operand) -> Operand {
        match (self.stream.text(at), before) {
            ("crate", _) => Operand::Crate,
            ("Self", _) => Operand::This,
            (name, _) => self.table.refer(self.stream.position(at), Kind::Data, before, name),
        }
    }

    fn go_imports(&mut self, start: usize) -> usize {
        let stream = self.stream;
        let is_list = stream.text(start) == "(";
        let end = if is_list {
            stream.after(start)
        } else {
            start + 2 - usize::from(stream.string(start).is_some())
        };
        for (at, path) in (start..end).filter_map(|at| Some((at, stream.string(at)?))) {
            let module = self.module_in_string(at);
            let is_version =
                |part: &&str| part.strip_prefix('v').is_some_and(|n| n.parse::<u32>().is_ok());
            let name = path.rsplit('/').find(|part| !is_version(part)).unwrap_or(path);
            match stream.text(at - 1) {
                "." => self.glob(at, module),
                _ if stream.is_name(at - 1) => self.alias(at, stream.text(at - 1), module),
                _ => self.alias(at, name.trim_start_matches("go-"), module),
            }
        }
        end
    }

    /// A file's module is the first package that it declares. In C#, those around it are in scope.
    fn package(&mut self, at: usize) -> Option<usize> {
        if !self.stream.is_name(at) || self.table.module != module_key::ROOT {
            return None;
        }
        let parts: Vec<&str> = self.path_parts(at).collect();
        self.table.module = module_key::of_parts(parts.iter().copied());
        for length in
            (0..parts.len()).rev().filter(|_| self.stream.dialect.family == Family::CSharp)
        {
            let outer =
                self.module_with_key(at, module_key::of_parts(parts[..length].iter().copied()));
            self.link(LinkKind::Glob, 0, "", Expression::Known(outer));
        }
        Some(self.stream.path_end(at) + 1)
    }

    /// `import a.b.C`, `using A.B` or `use A\B\C`, with a list or a `*` at its end.
    fn qualified_import(&mut self, start: usize) -> Option<usize> {
        let stream = self.stream;
        let family = stream.dialect.family;
        let is_modifier =
            |at: &usize| matches!(stream.text(*at), "static" | "function" | "const" | "\\");
        let first = start + (start..).take_while(is_modifier).count();
        let last = stream.path_end(first);
        if !stream.is_name(first) || (family == Family::CSharp && stream.text(last + 1) != ";") {
            return None;
        }
        let has_tail = stream.is_accessor(last + 1);
        let is_glob = family == Family::CSharp
            || stream.text(last) == "_"
            || (has_tail && stream.text(last + 2) == "*");
        let mut names: Vec<usize> =
            (first..=last).step_by(2).filter(|at| stream.text(*at) != "_").collect();
        let imported = names.pop_if(|_| !is_glob && !has_tail);
        let package_length = match family {
            Family::Jvm => names
                .iter()
                .take_while(|at| !stream.text(**at).starts_with(char::is_uppercase))
                .count(),
            Family::CSharp if first > start => names.len().saturating_sub(1),
            _ => names.len(),
        };
        let (package, types) = names.split_at(package_length);
        let mut module = self.module_with_key(
            first,
            module_key::of_parts(package.iter().map(|at| stream.text(*at))),
        );
        for at in types {
            module = self.table.refer(stream.position(*at), Kind::Import, module, stream.text(*at));
        }
        if is_glob {
            self.glob(first, module);
        }
        let listed = stream.items(last + 2);
        let listed =
            listed.take(if has_tail && stream.text(last + 2) == "{" { usize::MAX } else { 0 });
        imported.into_iter().chain(listed).for_each(|at| self.import_name(at, module));
        Some(if has_tail || stream.text(last + 1) == "as" {
            stream.after(last + 2)
        } else {
            last + 1
        })
    }

    fn include(&mut self, at: usize) -> Option<usize> {
        let stream = self.stream;
        let Some(path) = stream.string(at) else {
            let end = (at + 1..).find(|at| stream.get(*at).starts_line)?;
            let path: String = (at + 1..end - 1).map(|at| stream.text(at)).collect();
            let module =
                self.absolute_module(at, module_key::module_path(Family::C, &path).split('/'));
            self.glob(at, module);
            return Some(end);
        };
        for module in [self.relative_module(at, path), self.module_in_string(at)] {
            self.glob(at, module);
        }
        Some(at + 1)
    }

    fn file_import(&mut self, keyword: usize) -> Option<usize> {
        let stream = self.stream;
        stream.string(keyword + 1)?;
        let module = self.module_in_string(keyword + 1);
        if stream.text(keyword + 2) == "as" {
            self.alias(keyword, stream.text(keyword + 3), module);
            return Some(keyword + 4);
        }
        self.glob(keyword, module);
        Some(keyword + 2)
    }

    fn elixir_directive(&mut self, keyword: usize) -> Option<usize> {
        let stream = self.stream;
        let last = stream.path_end(keyword + 1);
        let refer = |module, at: usize| match stream.text(at) {
            "__MODULE__" => Operand::This,
            name => self.table.refer(stream.position(at), Kind::Import, module, name),
        };
        let module = (keyword + 1..=last).step_by(2).fold(Operand::Scope, refer);
        if stream.text(keyword) != "alias" {
            self.glob(keyword, module);
        } else if stream.text(last + 2) == "{" {
            let items = stream.items(last + 2);
            items.for_each(|at| self.import_name(at, module));
            return Some(stream.after(last + 2));
        } else {
            let name = if stream.text(last + 2) == "as" { last + 4 } else { last };
            self.alias(keyword, stream.text(name), module);
        }
        Some(last + 1)
    }
}
