//! Finding the token that gives a type or an expression its value.

use super::dialect::Family;
use super::stream::Stream;
use super::table::Operand;

/// Type arguments that take more tokens than this are taken for a comparison.
const LONGEST_ARGUMENTS: usize = 80;
/// Types that are nested deeper are unknown.
const DEEPEST_TYPE: usize = 6;

/// A value in terms of tokens, whose own values are found later.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Expression {
    Known(Operand),
    /// The value of the chain that ends at a token.
    At(usize),
    /// A list of that.
    ListOf(usize),
    /// An item of that.
    ItemOf(usize),
    /// What a name is in the module that is loaded by the chain that ends at a token.
    Export {
        module: usize,
        name: usize,
    },
}

impl Expression {
    pub const UNKNOWN: Self = Self::Known(Operand::Unknown);
    pub const FOREIGN: Self = Self::Known(Operand::Foreign);

    pub fn item(self) -> Self {
        if let Self::At(at) = self { Self::ItemOf(at) } else { Self::UNKNOWN }
    }

    fn list(self) -> Self {
        if let Self::At(at) = self { Self::ListOf(at) } else { Self::FOREIGN }
    }
}

/// Types whose one argument is used in their place, at once or after an `await` or an `unwrap`.
#[rustfmt::skip]
fn is_wrapper(name: &str) -> bool {
    matches!(
        name,
        "Option" | "Result" | "Box" | "Rc" | "Arc" | "Cow" | "Pin" | "Mutex" | "RwLock" | "RefCell"
        | "Ref" | "RefMut" | "MutexGuard" | "Optional" | "Promise" | "Readonly" | "Partial" | "Type"
        | "type" | "Final" | "ClassVar" | "Task" | "Future" | "unique_ptr" | "shared_ptr" | "optional"
    )
}

#[rustfmt::skip]
fn is_list(name: &str) -> bool {
    matches!(
        name,
        "Vec" | "VecDeque" | "Array" | "ReadonlyArray" | "List" | "list" | "Sequence" | "Iterable"
        | "Iterator" | "Set" | "set" | "HashSet" | "Collection" | "ArrayList" | "IEnumerable" | "vector"
    )
}

impl Stream<'_> {
    /// The index after the `<…>` that starts at a token, if those can be type arguments.
    pub fn after_type_arguments(&self, at: usize) -> Option<usize> {
        let mut depth = 0;
        for at in self.siblings(at).take(LONGEST_ARGUMENTS) {
            match self.text(at) {
                "<" => depth += 1,
                _ if depth == 0 => return None,
                ">" if depth == 1 => return Some(at + 1),
                ">" => depth -= 1,
                ";" | "&&" | "||" | "==" | "===" | "!=" | "!==" | ">=" | "<=" => return None,
                _ => {}
            }
        }
        None
    }

    /// The `<` of the type arguments that end at a token.
    pub fn type_arguments_start(&self, closer: usize) -> Option<usize> {
        let mut depth = 0;
        for at in (closer.saturating_sub(LONGEST_ARGUMENTS)..=closer).rev() {
            match self.text(at) {
                ">" => depth += 1,
                "<" if depth == 1 => return Some(at),
                "<" => depth -= 1,
                "" | ";" | "{" | "}" | "&&" | "||" | "=" => return None,
                _ => {}
            }
        }
        None
    }

    /// The last name of the path `a.b.c` that starts at a token.
    pub fn path_end(&self, mut at: usize) -> usize {
        while self.is_accessor(at + 1) && self.text(at + 1) != "->" && self.is_word(at + 2) {
            at += 2;
        }
        at
    }

    /// The type that is written from a token onwards.
    pub fn type_at(&self, at: usize) -> Expression {
        self.nested_type_at(at, 0)
    }

    fn nested_type_at(&self, start: usize, depth: usize) -> Expression {
        let is_prefix = |at: &usize| {
            let prefixes =
                ["&", "*", "?", "!", "\\", "mut", "const", "dyn", "impl", "readonly", "inout"];
            prefixes.contains(&self.text(*at))
        };
        let at = start + (start..).take_while(is_prefix).count();
        let inner = |at: usize| match depth < DEEPEST_TYPE {
            true => self.nested_type_at(at, depth + 1),
            false => Expression::UNKNOWN,
        };
        let family = self.dialect.family;
        match (self.text(at), family) {
            ("[", Family::Go | Family::Zig) => return inner(self.after(at)).list(),
            ("[", Family::Rust | Family::Swift) => return inner(at + 1).list(),
            ("...", Family::Go) => return inner(at + 1).list(),
            ("map", Family::Go) => return inner(self.after(at + 1)).list(),
            // The value of such a string is that of the name in it.
            ("\"", Family::Python) => return Expression::At(at),
            _ if !self.is_word(at) => return Expression::UNKNOWN,
            _ => {}
        }
        let end = self.path_end(at);
        let name = self.text(end);
        let bracket = if family == Family::Python { "[" } else { "<" };
        let has_arguments = self.text(end + 1) == bracket;
        let is_parameter = name.len() <= 2 && name.bytes().all(|b| !b.is_ascii_lowercase());
        let is_any = matches!(
            name,
            "any"
                | "Any"
                | "object"
                | "Object"
                | "unknown"
                | "mixed"
                | "interface"
                | "auto"
                | "dynamic"
        );
        let is_built_in = at == end
            && name.starts_with(|c: char| c.is_ascii_lowercase())
            && !matches!(family, Family::Go | Family::C)
            && !self.dialect.this.contains(&name);
        let after = self.after_type_arguments(end + 1).unwrap_or(end + 1);
        let is_union = self.text(after) == "|"
            && !matches!(self.text(after + 1), "None" | "null" | "undefined")
            && matches!(family, Family::Python | Family::JavaScript | Family::Php);
        if has_arguments && is_wrapper(name) {
            inner(end + 2)
        } else if has_arguments && is_list(name) {
            inner(end + 2).list()
        } else if is_any || is_union || (is_parameter && at == end) {
            Expression::UNKNOWN
        } else if is_built_in {
            Expression::FOREIGN
        } else if self.text(after) == "[" && self.text(after + 1) == "]" {
            Expression::ListOf(end)
        } else {
            Expression::At(end)
        }
    }

    /// The first token of the type that ends at a token, where types come before names.
    pub fn type_start(&self, mut at: usize) -> Option<usize> {
        while matches!(self.text(at), "*" | "&" | "?" | "...")
            || (self.text(at) == "]" && self.text(at - 1) == "[")
        {
            at = self.partner(at) - 1;
        }
        if self.text(at) == ">" {
            at = self.type_arguments_start(at)? - 1;
        }
        if !self.is_name(at) || self.text(at).starts_with('$') {
            return None;
        }
        while matches!(self.text(at - 1), "." | "::" | "\\") && self.is_word(at - 2) {
            at -= 2;
        }
        Some(at)
    }

    /// The value of the expression that starts at a token, if it is one chain of names and calls;
    /// and the index after that chain.
    pub fn value_at(&self, start: usize) -> (Expression, usize) {
        let is_prefix = |at: &usize| {
            (self.text(*at) == "new" && self.dialect.family != Family::Go)
                || matches!(self.text(*at), "await" | "try" | "&" | "*" | "mut" | "\\" | "@")
        };
        let first = start + (start..).take_while(is_prefix).count();
        if matches!(self.text(first), "[" | "\"") {
            return (Expression::FOREIGN, first);
        }
        let is_path_root = self.dialect.family == Family::Rust && self.text(first + 1) == "::";
        if !self.is_name(first) && !is_path_root && self.text(first) != "import" {
            return (Expression::UNKNOWN, first);
        }
        let end = self.chain_end(first);
        let next = end + 1;
        let value = match self.text(next) {
            "as" if self.dialect.family != Family::Python
                && self.text(next + 1) != "const"
                && self.dialect.family != Family::Php =>
            {
                self.type_at(next + 1)
            }
            "" | ";" | "," | ")" | "}" | "{" | ":" | "as" | "else" | "do" | "end" => {
                Expression::At(end)
            }
            _ if self.get(next).starts_line && self.is_word(next) => Expression::At(end),
            "@" | "#" if self.get(next).starts_line => Expression::At(end),
            _ => Expression::UNKNOWN,
        };
        (value, next)
    }

    fn chain_end(&self, mut end: usize) -> usize {
        loop {
            let next = end + 1;
            let is_same_line = !self.get(next).starts_line;
            end = match self.text(next) {
                _ if self.is_accessor(next) && self.is_word(next + 1) => next + 1,
                "." if self.text(next + 1) == "(" => self.partner(next + 1),
                "(" | "[" if is_same_line => self.partner(next),
                "\"" if is_same_line && self.text(end) == "require" => next,
                "?" if self.dialect.family == Family::Rust => next,
                "!" => next,
                _ => match self.arguments_after(end) {
                    Some(opener) => self.partner(opener),
                    None => return end,
                },
            };
        }
    }

    /// The `(` of the call of the name at a token, which may follow type arguments.
    pub fn arguments_after(&self, name: usize) -> Option<usize> {
        let opener = match self.text(name + 1) {
            "::" => self.after_type_arguments(name + 2)?,
            "<" if self.is_adjacent(name, name + 1) => self.after_type_arguments(name + 1)?,
            _ => name + 1,
        };
        (self.text(opener) == "(" && !self.get(opener).starts_line).then_some(opener)
    }

    /// Whether no space lies between a word or an operator and the next token.
    pub fn is_adjacent(&self, first: usize, second: usize) -> bool {
        self.get(first).start as usize + self.get(first).text.len()
            == self.get(second).start as usize
    }
}
