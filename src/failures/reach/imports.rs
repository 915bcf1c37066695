//! The files of the repository that one file imports, judged by the words of its imports.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::{RepoPath, words};
use crate::map::Role;
use crate::projects;
use crate::workspace::Context;

/// Of more modules than this with one name, only those in a folder that is named too are meant.
const MOST_NAMESAKES: usize = 3;
/// These folders are left out where a package is named.
const SOURCE_FOLDERS: &[&str] = &["src", "lib", "source"];

/// Languages whose files can import each other.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Family {
    Python,
    JavaScript,
    Go,
    Rust,
    /// A file may use its neighbours, and any type, without an import that names the file.
    Other,
}

impl Family {
    fn of(path: &RepoPath) -> Self {
        match path.extension() {
            "py" | "pyi" => Self::Python,
            "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" | "vue" | "svelte" => {
                Self::JavaScript
            }
            "go" => Self::Go,
            "rs" => Self::Rust,
            _ => Self::Other,
        }
    }
}

/// The repository's files of code, by the name that an import uses for each and by folder.
#[derive(Default)]
pub struct Modules {
    by_name: FxHashMap<(Family, String), Vec<RepoPath>>,
    by_folder: FxHashMap<String, Vec<RepoPath>>,
}

impl Modules {
    pub fn new<'a>(paths: impl Iterator<Item = &'a RepoPath>) -> Self {
        let mut modules = Self::default();
        for path in paths {
            let key = (Family::of(path), module_name(path));
            modules.by_name.entry(key).or_default().push(path.clone());
            modules.by_folder.entry(path.folder().into()).or_default().push(path.clone());
        }
        modules
    }

    pub fn imported_by(&self, context: &Context, path: &RepoPath, text: &str) -> Vec<RepoPath> {
        let family = Family::of(path);
        let mut found = Vec::new();
        match family {
            Family::Rust | Family::Other => found.extend(self.named_in(path, text)),
            Family::Python | Family::Go => {
                found.extend(statements(text).iter().flat_map(|it| self.named_in(path, it)));
            }
            Family::JavaScript => {
                let statements = statements(text);
                let specifiers = statements.iter().filter_map(|it| it.split(['\'', '"']).nth(1));
                found.extend(specifiers.flat_map(|it| self.specified(context, path, it)));
            }
        }
        found.extend(self.implied(context, path));
        // A test's helpers are reached from tests alone.
        let is_test = |path: &RepoPath| Role::from_path(path) == Role::Test;
        found.retain(|other| other != path && (is_test(path) || !is_test(other)));
        found.into_iter().unique().collect()
    }

    /// The modules whose names are among the words of a text.
    fn named_in(&self, from: &RepoPath, text: &str) -> Vec<RepoPath> {
        let is_gap = |c: char| !words::is_name_char(c) && c != '-';
        let names: FxHashSet<String> = text.split(is_gap).unique().map(simplified).collect();
        let mut found = Vec::new();
        for name in names.iter().filter(|name| !name.is_empty()).sorted() {
            let Some(all) = self.by_name.get(&(Family::of(from), name.clone())) else { continue };
            let is_near = |other: &&RepoPath| {
                let package = package_of(other);
                package == from.folder() || names.contains(&simplified(last_part(package)))
            };
            let near = all.iter().filter(is_near).cloned().collect_vec();
            let is_rare = all.iter().map(package_of).unique().count() <= MOST_NAMESAKES;
            found.extend(if near.is_empty() && is_rare { all.clone() } else { near });
        }
        found
    }

    /// The modules that a JavaScript specifier means: a path, an alias or a package.
    fn specified(&self, context: &Context, from: &RepoPath, specifier: &str) -> Vec<RepoPath> {
        let entry_points = |folder: &RepoPath| {
            let below = SOURCE_FOLDERS.iter().map(|name| folder.child(name));
            let folders = std::iter::once(folder.clone()).chain(below);
            folders.flat_map(|folder| self.with_stem(&folder, "index")).collect_vec()
        };
        if specifier.starts_with('.') {
            let Some(target) = from.parent().and_then(|it| it.join(specifier)) else {
                return Vec::new();
            };
            let files = self.with_stem(target.folder(), stem(&target));
            return if files.is_empty() { entry_points(&target) } else { files };
        }
        let project = projects::containing(context, from);
        let own_name = format!("\"name\": \"{specifier}\"");
        match projects::manifests(context, &project).contains(&own_name) {
            true => entry_points(&project),
            false => self.named_in(from, specifier),
        }
    }

    /// The files that are loaded with this one, though it does not name them.
    fn implied(&self, context: &Context, path: &RepoPath) -> Vec<RepoPath> {
        let family = Family::of(path);
        let mut found = Vec::new();
        match family {
            Family::Python => {
                for folder in std::iter::successors(path.parent(), RepoPath::parent) {
                    found.extend(self.with_stem(&folder, "__init__"));
                    found.extend(self.with_stem(&folder, "conftest"));
                }
            }
            Family::Rust => {
                let source = projects::containing(context, path).child("src");
                found.extend(["lib", "main"].iter().flat_map(|it| self.with_stem(&source, it)));
            }
            Family::Go | Family::Other => {
                found.extend(self.by_folder.get(path.folder()).into_iter().flatten().cloned());
            }
            Family::JavaScript => {}
        }
        found.retain(|other| Family::of(other) == family);
        found
    }

    fn with_stem(&self, folder: &str, wanted: &str) -> Vec<RepoPath> {
        let files = self.by_folder.get(folder).into_iter().flatten();
        files.filter(|path| stem(path) == wanted).cloned().collect()
    }
}

/// Each import of a text, with all its lines.
fn statements(text: &str) -> Vec<String> {
    let mut found = Vec::new();
    let mut lines = text.lines().map(str::trim);
    while let Some(line) = lines.next() {
        let starts = ["import ", "import(", "from "].iter().any(|word| line.starts_with(word));
        let clue =
            ["require(", "import(", " from '", " from \""].iter().find_map(|it| line.find(it));
        let Some(start) = starts.then_some(0).or(clue) else { continue };
        let mut statement = line[start..].to_owned();
        let is_open =
            |text: &str| text.matches(['(', '{']).count() > text.matches([')', '}']).count();
        while starts
            && is_open(&statement)
            && let Some(more) = lines.next()
        {
            statement = statement + " " + more;
        }
        found.push(statement);
    }
    found
}

/// The file's name up to its first dot, or for an index file or a Go file that of its package.
fn module_name(path: &RepoPath) -> String {
    if !stands_for_folder(path) {
        return simplified(stem(path));
    }
    // Python and Go name a folder as it is, even if that is `lib`.
    let is_named = |folder: &&str| {
        matches!(Family::of(path), Family::Python | Family::Go) || !SOURCE_FOLDERS.contains(folder)
    };
    simplified(path.folder().rsplit('/').find(is_named).unwrap_or(""))
}

/// The folder that a module is in.
fn package_of(path: &RepoPath) -> &str {
    match stands_for_folder(path) {
        true => path.folder().rsplit_once('/').map_or("", |(above, _)| above),
        false => path.folder(),
    }
}

fn stands_for_folder(path: &RepoPath) -> bool {
    match Family::of(path) {
        Family::Python => stem(path) == "__init__",
        Family::JavaScript => stem(path) == "index",
        Family::Rust => ["mod", "lib", "main"].contains(&stem(path)),
        Family::Go => true,
        Family::Other => path.name() == "init.lua",
    }
}

fn stem(path: &RepoPath) -> &str {
    path.name().split('.').next().unwrap_or_default()
}

fn last_part(folder: &str) -> &str {
    folder.rsplit('/').next().unwrap_or_default()
}

/// `LineItem`, `line_item` and `line-item` are one name.
fn simplified(name: &str) -> String {
    name.chars().filter(|c| !"_-".contains(*c)).flat_map(char::to_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(files: &str, from: &str, statement: &str) -> String {
        let paths = files.split(' ').map(|path| RepoPath::new(path).unwrap()).collect_vec();
        let from = RepoPath::new(from).unwrap();
        Modules::new(paths.iter()).named_in(&from, statement).iter().sorted().join(" ")
    }

    #[test]
    fn a_module_is_told_from_its_namesakes_by_its_folder() {
        let files = "shop/__init__.py shop/utils.py bank/utils.py shop/cart.py shop/utils.js";
        let found = named(files, "tests/test_a.py", "from shop.utils import cents");
        assert_eq!(found, "shop/__init__.py shop/utils.py");
        assert_eq!(named(files, "bank/loan.py", "from .utils import rate"), "bank/utils.py");
    }

    #[test]
    fn a_go_package_is_all_its_files_and_a_class_names_its_file() {
        let files = "money/a.go money/b.go cart/c.go lib/line_item.rb";
        assert_eq!(named(files, "x.go", "import \"shop.dev/money\""), "money/a.go money/b.go");
        assert_eq!(named(files, "spec/a_spec.rb", "LineItem.new"), "lib/line_item.rb");
    }

    #[test]
    fn lua_elixir_dart_and_zig_name_their_files() {
        for (file, from, statement) in [
            ("lua/cart/init.lua", "spec/a_spec.lua", "require('cart')"),
            ("lib/shop/line_item.ex", "test/a_test.exs", "alias Shop.LineItem"),
            ("lib/cart.dart", "test/a_test.dart", "import 'package:shop/cart.dart';"),
            ("src/cart.zig", "src/main.zig", "@import(\"cart.zig\")"),
        ] {
            assert_eq!(named(&format!("{file} lib/other.lua"), from, statement), file);
        }
    }

    #[test]
    fn an_import_may_span_lines_or_lie_inside_one() {
        let text =
            "import {\n  a,\n} from './a'\nconst b = require('./b')\nexport * from \"./c\"\nf()";
        assert_eq!(
            statements(text),
            ["import { a, } from './a'", "require('./b')", " from \"./c\""]
        );
    }
}
