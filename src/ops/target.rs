//! Parses a place in the code: `PATH`, `PATH:LINE`, `PATH#SYMBOL` or a symbol's name.

use std::sync::Arc;

use itertools::Itertools;

use crate::base::lines::Lines;
use crate::base::text::{self, counted};
use crate::base::{Error, RepoPath, Result};
use crate::map::syntax::language::Language;
use crate::map::{Outline, Role, Source, Symbol, SymbolKind};
use crate::workspace::Context;

/// So many of the symbols that a name may mean are listed.
const MOST_LISTED: usize = 12;
/// The bytes of that list, which must fit in an error's message.
const LIST_BYTES: usize = 850;

/// A file or a folder, and perhaps a line of the file.
pub struct Target {
    pub path: RepoPath,
    /// One-based. For a symbol it is that of its name.
    pub line: Option<u32>,
    /// The qualified name of the symbol that was named, since a line may hold several.
    pub symbol: Option<String>,
}

impl Target {
    /// A file that exists comes before any other reading. A column after the line, as compilers
    /// print it, is ignored.
    pub fn parse(context: &Context, given: &str) -> Result<Self> {
        let existing = |path: &str| context.locate(path).ok().filter(|it| context.exists(it));
        let mut path = given;
        let mut line = None;
        // The first round may take off a column, and then the second takes off the line.
        for _ in 0..2 {
            let Some((before, digits)) = path.rsplit_once(':') else { break };
            let is_number = !digits.is_empty() && digits.bytes().all(|b| b.is_ascii_digit());
            if !is_number || existing(path).is_some() {
                break;
            }
            path = before;
            line = Some(digits.parse().unwrap_or(u32::MAX));
        }
        let is_path = context
            .locate(path)
            .is_ok_and(|it| context.exists(&it) || context.on_disk(&it).is_some());
        // Test runners write `::` for the `#`.
        let mut splits = given.match_indices('#').chain(given.match_indices("::")).take(8);
        let in_file = splits
            .find_map(|(at, mark)| Some((existing(&given[..at])?, &given[at + mark.len()..])));
        match in_file {
            _ if is_path => {}
            Some((path, name)) => return Self::in_file(context, path, name),
            None if line.is_some() || !may_be_name(given) => {}
            None => {
                if let Some(target) = Self::named(context, given)? {
                    return Ok(target);
                }
            }
        }
        let path = context.locate(path)?;
        let is_named = line.is_none() && may_be_name(given) && !is_path;
        Ok(Self { path, line, symbol: is_named.then(|| given.into()) })
    }

    /// The symbol that is named, or the one on the line.
    pub fn symbol_in<'a>(&self, outline: &'a Outline) -> Option<&'a Symbol> {
        let line = self.line?;
        let is_named =
            |it: &&Symbol| it.line == line && Some(&it.qualified) == self.symbol.as_ref();
        outline.symbols.iter().find(is_named).or_else(|| outline.at_line(line))
    }

    fn in_file(context: &Context, path: RepoPath, name: &str) -> Result<Self> {
        let outline = context.code.outline(&path).unwrap_or_default();
        let exact = outline.named(name).next().map(|it| (path.clone(), it.clone()));
        let found = exact.map_or_else(|| matching(&path, &outline, &dotted(name)), |it| vec![it]);
        Self::only(name, found)?.ok_or_else(|| {
            let names = outline.symbols.iter().flat_map(|it| [&*it.qualified, it.name()]);
            let hint = match text::nearest(name, names).filter(|_| !name.is_empty()) {
                Some(near) => format!("did you mean {near}?"),
                None => format!("`aictx map outline {path}` lists its symbols"),
            };
            Error::not_found(format!("{path} has no symbol {name}"), hint)
        })
    }

    fn named(context: &Context, given: &str) -> Result<Option<Self>> {
        let name = dotted(given);
        let files = context.code.files_defining(name.rsplit('.').next().unwrap_or(&name))?;
        let of_file = |path: &RepoPath| Some(matching(path, &*context.code.outline(path)?, &name));
        let mut found = files.iter().filter_map(of_file).flatten().collect_vec();
        // A heading, a test's title, a copy of a library or a prototype is meant only if nothing else has the name.
        let is_minor = |(path, symbol): &(RepoPath, Symbol)| {
            let is_stub = path.ends_with(".d.ts")
                || path.extension() == "pyi"
                || (path.extension().starts_with('h')
                    && symbol.kind.is_callable()
                    && symbol.signature.len() + 2 >= symbol.range.end - symbol.name_range.start);
            is_stub
                || matches!(symbol.kind, SymbolKind::Heading | SymbolKind::Test)
                || Role::from_path(path) == Role::Vendored
        };
        if !found.iter().all(is_minor) {
            found.retain(|it| !is_minor(it));
        }
        Self::only(given, found)
    }

    /// Several symbols give an error that lists them.
    fn only(name: &str, mut found: Vec<(RepoPath, Symbol)>) -> Result<Option<Self>> {
        if found.len() <= 1 {
            return Ok(found.pop().map(|(path, symbol)| Self {
                path,
                line: Some(symbol.line),
                symbol: Some(symbol.qualified),
            }));
        }
        found.sort_by_key(|(path, symbol)| (Role::from_path(path), symbol.is_test));
        let mut room = LIST_BYTES;
        let addresses = found.iter().map(|(path, symbol)| format!("{path}#{}", symbol.qualified));
        let fits = |address: &String| {
            room.checked_sub(address.len() + 2).inspect(|left| room = *left).is_some()
        };
        let listed = addresses.take(MOST_LISTED).take_while(fits).collect_vec();
        let more = Some(found.len() - listed.len())
            .filter(|more| *more > 0)
            .map(|more| format!(" and {more} more"));
        Err(Error::invalid(
            format!(
                "{} symbols are called {name}: {}{}",
                found.len(),
                listed.join(", "),
                more.unwrap_or_default()
            ),
            "name one as PATH#SYMBOL, or with its class as Class.method",
        ))
    }

    fn missing(&self) -> Error {
        let message = match &self.symbol {
            Some(name) => format!("{name} is not a file or a symbol in this repository"),
            None => format!("{} is not a file in this repository", self.path.shown()),
        };
        Error::not_found(
            message,
            "give PATH, PATH:LINE, PATH#SYMBOL or a name; `aictx map query TEXT` finds them",
        )
    }

    /// The symbols of the file, which must exist and have the line.
    pub fn outline(&self, context: &Context) -> Result<Arc<Outline>> {
        let outline = context.code.outline(&self.path).ok_or_else(|| self.missing())?;
        if self.line.is_some() && self.symbol_in(&outline).is_none() {
            self.source(context)?;
        }
        Ok(outline)
    }

    /// The file, which must exist and have the line.
    pub fn source(&self, context: &Context) -> Result<Arc<Source>> {
        let source = context.code.source(&self.path).ok_or_else(|| self.missing())?;
        let Some(line) = self.line else { return Ok(source) };
        let lines = Lines::new(&source.text).count();
        // A file that is too large to read has no text, so its lines cannot be counted.
        if line == 0 || (line as usize > lines && !source.text.is_empty()) {
            let lines = counted(lines, "line");
            return Err(Error::invalid(
                format!("{} has {lines}, so there is no line {line}", self.path),
                "give a line of the file; the first is 1",
            ));
        }
        Ok(source)
    }
}

fn may_be_name(given: &str) -> bool {
    let extension = given.rsplit_once('.').map_or("", |(_, extension)| extension);
    !given.is_empty() && !given.contains('/') && Language::from_extension(extension).is_none()
}

/// A name as the map writes it: `Cart::total()` and `Cart#total` are `Cart.total`.
fn dotted(name: &str) -> String {
    let name = name.trim().trim_end_matches("()").replace("::", ".");
    name.char_indices()
        .map(|(at, c)| if c == '#' && at > 0 && !name[..at].ends_with('.') { '.' } else { c })
        .collect()
}

/// The symbols of a file that a name ends the full name of, module included. Overloads count once,
/// and a constructor gives way to the class of its name.
fn matching(path: &RepoPath, outline: &Outline, name: &str) -> Vec<(RepoPath, Symbol)> {
    let module = path.strip_suffix(path.extension()).unwrap_or(path).replace('/', ".");
    let is_meant = |it: &&Symbol| {
        let is_constructor = it.name() == name && it.owner_name() == name;
        !is_constructor
            && format!(".{}.{}", module.trim_end_matches('.'), it.qualified)
                .ends_with(&format!(".{name}"))
    };
    let symbols = outline.symbols.iter().filter(|it| name.ends_with(it.name())).filter(is_meant);
    symbols.unique_by(|it| &it.qualified).map(|it| (path.clone(), it.clone())).collect()
}
