//! Real watchers on a terminal, started through a shell that has the line of `shell-init`.

use crate::support::shop::{self, FAULT, LIB};
use crate::support::tty::Tty;
use crate::support::{Client, Repo};
use crate::tools::with_runners;

const SOURCE: &str = "src/money.ts";
const PARSE: &str = "export function parse(text: string): number {\n  const sign = text.startsWith('-') ? -1 : 1;\n  return sign * Math.abs(Number(text));\n}\n";
const TEST: &str = "it('keeps the sign', () => {\n  expect(parse('-150')).toBe(-150);\n});\n";

/// An editor beside a terminal in which a watcher runs.
struct Watching {
    repo: Repo,
    editor: Client,
    terminal: Tty,
}

impl Watching {
    fn start(repo: Repo, command: &str, ready: &str) -> Self {
        repo.text("init --agent none");
        repo.inside("../home")
            .write(".bashrc", "eval \"$(aictx shell-init bash)\"\nPS1='ready>'\n");
        let mut terminal = Tty::start(repo.program("bash"));
        terminal.expect("ready>");
        terminal.press(&format!("{command}\r"));
        terminal.expect(ready);
        Self { editor: Client::start(&repo), repo, terminal }
    }

    /// Makes an edit, and waits until the one failure has a status.
    fn edit(&mut self, file: &str, (old, new): (&str, &str), status: &str) {
        self.repo.replace(file, old, new);
        while self.repo.statuses() != [status] {
            self.editor.notification("aictx/changed", |_| true);
        }
    }

    fn quit(&mut self, key: &str) {
        self.terminal.press(key);
        self.terminal.expect("ready>");
    }
}

fn project(files: &[(&str, &str)]) -> Repo {
    with_runners(Repo::with(&[files, &[(".gitignore", "node_modules\n")]].concat()))
}

#[test]
fn vitest() {
    let manifest = r#"{"type": "module", "scripts": {"test": "vitest --globals"}}"#;
    let test = format!("import {{ parse }} from './money';\n\n{TEST}");
    let repo =
        project(&[("package.json", manifest), (SOURCE, PARSE), ("src/money.test.ts", &test)]);
    let mut watching = Watching::start(repo, "npm test", "Waiting for file changes");
    watching.edit(SOURCE, ("? -1 :", "? 1 :"), "open");
    assert_eq!(watching.editor.lenses(SOURCE), ["1 ✗ 1 test fails: expected -150, got 150"]);
    watching.edit(SOURCE, ("? 1 :", "? -1 :"), "resolved");
    // Vitest exits with status 1, as one of its rounds has failed.
    watching.quit("q");
    assert_eq!(watching.repo.statuses(), ["resolved"]);
    assert_eq!(watching.repo.records("")[0]["occurrences"], 1);
}

#[test]
fn jest() {
    let source = "exports.parse = function (text) {\n  return Number(text);\n};\n";
    let test = format!("const {{ parse }} = require('./money');\n\n{TEST}");
    let manifest = r#"{"scripts": {"test": "jest --watchAll"}}"#;
    let repo =
        project(&[("package.json", manifest), ("money.js", source), ("money.test.js", &test)]);
    let mut watching = Watching::start(repo, "npm test", "Watch Usage");
    watching.edit("money.js", ("return Number", "return -Number"), "open");
    watching.edit("money.js", ("return -Number", "return +Number"), "resolved");
    watching.quit("q");
    assert_eq!(watching.repo.records("")[0]["fix"]["symbols"][0], "parse");
}

#[test]
fn tsc() {
    let settings = r#"{"compilerOptions": {"noEmit": true, "lib": ["es2020"], "types": []}}"#;
    let repo = project(&[("tsconfig.json", settings), (SOURCE, PARSE)]);
    let mut watching = Watching::start(repo, "tsc --watch", "Watching for file changes");
    watching.edit(SOURCE, ("sign *", "spare *"), "open");
    watching.edit(SOURCE, ("spare *", "sign *"), "resolved");
    watching.quit("\x03");
    assert_eq!(watching.repo.statuses(), ["resolved"]);
}

#[test]
fn cargo_under_bacon_and_watchexec() {
    for (command, ready) in [
        ("bacon --headless test", "Doc-tests"),
        ("aictx run -- watchexec -e rs -- cargo test", "Command was successful"),
    ] {
        let mut watching = Watching::start(with_runners(shop::shop()), command, ready);
        watching.edit(LIB, FAULT, "open");
        watching.edit(LIB, ("'-') { 1 }", "'-') { -1 }"), "resolved");
        watching.quit("\x03");
    }
}
