//! What a file is for, judged by its path.

use serde::{Deserialize, Serialize};

use super::syntax::language::Language;
use crate::base::RepoPath;

/// What a file is for. The order is that of importance, and files are indexed in it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Role {
    /// The product's own code.
    Code,
    Test,
    Example,
    Doc,
    /// Settings, templates, translations and data.
    Other,
    /// Somebody else's code, or a program's output.
    Vendored,
}

/// Code in languages that have no grammar here; it is searched by its words.
const OTHER_CODE: &str = "zsh pl pm r jl erl hs ml clj nim m mm pyx pxd el vim sql cu";

/// The ends of the stems of files that a program writes.
const GENERATED: &str = ".min .pb _pb2 _pb2_grpc .generated _generated .gen .designer -lock";

impl Role {
    pub fn is_code(self) -> bool {
        matches!(self, Self::Code | Self::Test)
    }

    pub fn from_path(path: &RepoPath) -> Self {
        let lower = path.to_ascii_lowercase();
        let (folder, name) = lower.rsplit_once('/').unwrap_or(("", &lower));
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
        let under = |names: &str| folder.split('/').any(|f| names.split(' ').any(|n| n == f));
        let is_code = Language::from_code_path(path).is_some()
            || OTHER_CODE.split(' ').any(|e| e == extension);
        if under("vendor _vendor vendored third_party thirdparty node_modules site-packages dist")
            || under("third-party 3rdparty _vendored __generated__")
            || GENERATED.split(' ').any(|end| stem.ends_with(end))
            || stem.starts_with("zz_generated")
            || extension == "lock"
            || [".g.dart", ".freezed.dart", ".mocks.dart"].iter().any(|end| name.ends_with(end))
            || (["js", "css"].contains(&extension) && ends_in_version(stem))
        {
            Self::Vendored
        } else if under("tests __tests__ __mocks__ spec testdata e2e benches benchmarks")
            || is_test_folder(folder)
            || folder.split('/').any(|project| project.ends_with(".tests"))
            // These languages keep what a package ships under `lib`.
            || (["dart", "ex", "exs"].contains(&extension) && under("test integration_test test_driver") && !under("lib"))
            || (is_code && is_test_name(path.name()))
        {
            Self::Test
        } else if under("docs doc") || ["md", "mdx", "rst", "adoc"].contains(&extension) {
            Self::Doc
        } else if under("examples _examples samples demos") || path.is_in("example") {
            Self::Example
        } else if is_code {
            Self::Code
        } else {
            Self::Other
        }
    }
}

/// A `test` folder holds tests at the top or under `src`. Directly inside a top-level package it
/// is as often a testing library that the product ships, and its files are judged by their names.
fn is_test_folder(folder: &str) -> bool {
    let depth = folder.split('/').position(|part| part == "test" || part == "testing");
    depth.is_some_and(|depth| depth != 1 || folder.starts_with("src/"))
}

/// Only a copy of a released library has its version in its name.
fn ends_in_version(stem: &str) -> bool {
    stem.rsplit_once('-').is_some_and(|(_, end)| {
        end.contains('.') && end.split('.').all(|part| part.parse::<u32>().is_ok())
    })
}

fn is_test_name(name: &str) -> bool {
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    stem.starts_with("test_")
        || ["tests", "conftest"].contains(&stem)
        || name == "test.zig"
        || ["Spec.scala", "Suite.scala"].iter().any(|end| name.ends_with(end))
        || ["_test", "_tests", "_spec", ".test", ".spec", "Test", "Tests"]
            .iter()
            .any(|e| stem.ends_with(e))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_have_roles() {
        for (path, role) in [
            ("src/ledger/money.py", Role::Code),
            ("shop/test/client.py", Role::Code),
            ("core/src/test/java/Helper.java", Role::Test),
            ("web/cart.spec.ts", Role::Test),
            ("api/cart_test.go", Role::Test),
            ("core/test/src/CartSuite.scala", Role::Test),
            ("api/OpenApiSpec.java", Role::Code),
            ("app/test/fakes.dart", Role::Test),
            ("app/lib/cart.g.dart", Role::Vendored),
            ("shop/test/support/case.ex", Role::Test),
            ("web/Cart.vue", Role::Code),
            ("README.md", Role::Doc),
            ("static/vendor/jquery.js", Role::Vendored),
            ("static/jquery-3.5.1.js", Role::Vendored),
            ("api/zz_generated.deepcopy.go", Role::Vendored),
            ("Shop.Tests/Fakes.cs", Role::Test),
            ("example/main.go", Role::Example),
            ("src/com/example/Cart.java", Role::Code),
            ("pyproject.toml", Role::Other),
        ] {
            assert_eq!(Role::from_path(&RepoPath::new(path).unwrap()), role, "{path}");
        }
    }
}
