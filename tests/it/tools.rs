//! Failures from first sight to fix in Python, TypeScript and Go. `tests/tools/run` installs the
//! runners.

use crate::affected::only_the_affected_test_runs;
use crate::failures::{Story, tell};
use crate::support::{MONEY, Repo, places};

pub fn with_runners(repo: Repo) -> Repo {
    let runners = std::env::var("AICTX_RUNNERS").expect("run tests/tools/run");
    let ours = std::path::Path::new(env!("CARGO_BIN_EXE_aictx")).parent().unwrap().display();
    let toolchain = std::path::Path::new(env!("CARGO")).parent().unwrap().display();
    let usual = format!("{toolchain}:{}", std::env::var("PATH").unwrap());
    let path = format!("{ours}:{runners}/bin:{runners}/js/node_modules/.bin:{usual}");
    repo.env("PATH", &path).env("PYTHONDONTWRITEBYTECODE", "1").env("CGO_ENABLED", "0")
}

fn python(command: &str) {
    let repo = with_runners(Repo::with(&[
        ("pyproject.toml", "[tool.pytest.ini_options]\npythonpath = [\".\"]\n"),
        (
            "money.py",
            "def parse(text):\n    sign = -1 if text.startswith('-') else 1\n    return sign * int(text.lstrip('-'))\n",
        ),
        (
            "test_money.py",
            "import unittest\nfrom money import parse\n\nclass T(unittest.TestCase):\n    def test_negative(self):\n        self.assertEqual(parse('-150'), -150)\n",
        ),
    ]));
    let imports = ("test_money.py", "from money", "from cents");
    tell(
        &repo,
        &Story {
            command,
            file: "money.py",
            name: "parse",
            moved: ("cents.py", "read_cents"),
            imports,
            fault: ("-1 if", "1 if"),
        },
    );
}

#[test]
fn pytest() {
    python("pytest");
}

#[test]
fn unittest() {
    python("python -m unittest");
}

#[test]
fn vitest() {
    let repo = with_runners(Repo::with(&[
        ("package.json", r#"{"type": "module", "scripts": {"test": "vitest run --globals"}}"#),
        (
            "src/money.ts",
            "export function parse(text: string): number {\n  const sign = text.startsWith('-') ? -1 : 1;\n  return sign * Math.abs(Number(text));\n}\n",
        ),
        (
            "src/money.test.ts",
            "import { parse } from './money';\n\ndescribe('money', () => {\n  it('keeps the sign', () => {\n    expect(parse('-150')).toBe(-150);\n  });\n});\n",
        ),
    ]));
    let (moved, imports) =
        (("src/cents.ts", "readCents"), ("src/money.test.ts", "./money", "./cents"));
    tell(
        &repo,
        &Story {
            command: "npm test",
            file: "src/money.ts",
            name: "parse",
            moved,
            imports,
            fault: ("? -1 :", "? 1 :"),
        },
    );
}

#[test]
fn go() {
    let repo = with_runners(Repo::with(&[
        ("go.mod", "module example.com/shop\n\ngo 1.21\n"),
        (
            "money/money.go",
            "package money\n\nfunc Parse(text string) int {\n\tif text[0] == '-' {\n\t\treturn -150\n\t}\n\treturn 150\n}\n",
        ),
        (
            "money/money_test.go",
            "package money\n\nimport \"testing\"\n\nfunc TestNegative(t *testing.T) {\n\tgot := Parse(\"-150\")\n\tif got != 0-150 {\n\t\tt.Errorf(\"Parse() = %d\", got)\n\t}\n}\n",
        ),
    ]));
    let (moved, imports) =
        (("money/cents.go", "ReadCents"), ("money/money_test.go", "package", "package"));
    tell(
        &repo,
        &Story {
            command: "go test ./...",
            file: "money/money.go",
            name: "Parse",
            moved,
            imports,
            fault: ("return -150", "return 151"),
        },
    );
}

#[test]
fn a_quiet_run_resolves_only_what_it_ran() {
    let repo = with_runners(Repo::ledger());
    repo.replace(MONEY, "sign = -1 if", "sign = 1 if");
    assert!(!repo.run("python -m pytest -q").0);
    repo.git("checkout -q .");
    let test = "tests/test_money.py";
    for command in [
        "-q -k thousands",
        "-q tests/test_report.py",
        "-q tests/test_money.py::MoneyTest::test_format",
        "--collect-only",
    ] {
        assert!(repo.run(&format!("python -m pytest {command}")).0);
        assert_eq!(repo.statuses(), ["open"], "{command}");
    }
    repo.replace(
        test,
        "    def test_negative",
        "    @unittest.skip('later')\n    def test_negative",
    );
    assert!(repo.run("python -m pytest -q").0 && repo.run("python -m unittest tests.test_money").0);
    assert_eq!(repo.statuses(), ["open"]);
    repo.git("checkout -q .");
    assert!(repo.run("python -m unittest -v tests.test_money").0);
    assert_eq!(repo.statuses(), ["resolved"]);
    repo.replace(MONEY, "sign = -1 if", "sign = 1 if");
    assert!(!repo.run("python -m pytest -q").0);
    repo.git("checkout -q .");
    assert!(repo.run("python -m pytest -q tests/test_money.py::MoneyTest").0);
    assert_eq!(repo.statuses(), ["resolved"]);
}

#[test]
fn an_exception_is_anchored_to_its_deepest_own_frame() {
    let repo = with_runners(Repo::ledger());
    repo.replace(
        MONEY,
        "    sign = \"-\" if",
        "    __import__('json').loads('{')\n    sign = \"-\" if",
    );
    repo.run("python -m unittest tests.test_report");
    let failure = &repo.records("")[0];
    assert!(failure["summary"].as_str().unwrap().contains("JSONDecodeError"));
    assert_eq!(places(failure)[0], "fresh src/ledger/money.py:10 format_amount");
    assert_eq!(places(failure).len(), 2);
}

#[test]
fn a_recipe_settles_only_the_project_that_it_enters() {
    let test = "from m import Account\n\ndef test_add():\n    account = Account()\n    assert account.balance == 1\n";
    let class = "class Account:\n    @property\n    def balance(self):\n        return 1\n\n    def label(self):\n        return 'a'\n";
    let recipes = "test-api:\n\t$(MAKE) -C api\ntest-web:\n\t@cd web && pytest -v\n";
    let files = [
        ("api/test_m.py", test),
        ("web/test_m.py", test),
        ("api/m.py", class),
        ("web/m.py", class),
    ];
    let repo = with_runners(Repo::with(
        &[&files[..], &[("Makefile", recipes), ("api/Makefile", "all:\n\tpytest\n")]].concat(),
    ));
    repo.replace("api/m.py", "return 1", "return 2");
    assert!(
        !repo.run("make test-api").0
            && !repo.inside("api").run("pytest").0
            && repo.run("make test-web").0
    );
    assert_eq!(repo.statuses(), ["open"]);
    assert_eq!(
        places(&repo.records("")[0]),
        ["fresh api/m.py:3 Account.balance", "fresh api/test_m.py:3 test_add"]
    );
    repo.write("api/m.py", class.replace("'a'", "'b'"));
    assert!(repo.run("make test-api").0);
    assert_eq!(repo.records("")[0]["fix"]["symbols"], serde_json::json!(["Account.balance"]));
}

#[test]
fn a_test_that_is_renamed_out_of_the_run_has_not_passed() {
    let repo = with_runners(Repo::ledger());
    repo.replace(MONEY, "sign = -1 if", "sign = 1 if");
    assert!(!repo.run("python -m pytest").0);
    repo.replace("tests/test_money.py", "def test_negative", "def xtest_negative");
    assert!(repo.run("python -m pytest").0);
    assert_eq!(repo.statuses(), ["open"]);
}

#[test]
fn the_affected_command_runs_one_test_of_python() {
    let tests = "import unittest\nfrom tax import rate\n\nclass T(unittest.TestCase):\n    def test_rate(self):\n        self.assertEqual(rate(), 20)\n    def test_other(self):\n        self.fail('UNRELATED')\n";
    for (manifest, test_file, tally) in [
        ("[tool.pytest.ini_options]\npythonpath = ['.']\n", "my tests/test_a.py", "1 failed in"),
        ("", "test_a.py", "Ran 1 test"),
        ("", "tests/test_a.py", "Ran 1 test"),
    ] {
        let files = [
            ("pyproject.toml", manifest),
            ("tax.py", "def rate():\n    return 20\n"),
            (test_file, tests),
        ];
        only_the_affected_test_runs(&with_runners(Repo::with(&files)), "tax.py", tally);
    }
}

#[test]
fn the_affected_command_runs_one_test_of_javascript() {
    let tests = "const { rate } = require('./tax.cjs');\ndescribe('tax', () => {\n  it(\"rate isn't (0)\", () => { if (rate() != 20) throw Error('rate'); });\n  it('other', () => { throw Error('UN' + 'RELATED'); });\n});\n";
    for (script, prelude, tally) in [
        ("jest", "", "1 failed"),
        ("vitest run --globals", "", "1 failed"),
        ("node --test", "const { describe, it } = require('node:test');\n", "fail 1"),
    ] {
        let manifest = format!(r#"{{"scripts": {{"test": "{script}"}}}}"#);
        let repo = Repo::with(&[
            ("web/package.json", &manifest),
            ("web/tax.cjs", "exports.rate = function () { return 20; };\n"),
            ("web/a.test.js", &format!("{prelude}{tests}")),
        ]);
        only_the_affected_test_runs(&with_runners(repo), "web/tax.cjs", tally);
    }
}

#[test]
fn the_affected_command_runs_one_test_of_go_and_of_rust() {
    let repo = Repo::with(&[
        ("go.mod", "module example.com/shop\n\ngo 1.21\n"),
        ("tax/tax.go", "package tax\n\nfunc Rate() int { return 20 }\n"),
        (
            "tax/a_test.go",
            "package tax\n\nimport \"testing\"\n\nfunc TestRate(t *testing.T) {\n\tif Rate() != 20 {\n\t\tt.Fail()\n\t}\n}\n\nfunc TestOther(t *testing.T) { t.Error(\"UNRELATED\") }\n",
        ),
    ]);
    only_the_affected_test_runs(&with_runners(repo), "tax/tax.go", "FAIL: TestRate");
    let repo = Repo::with(&[
        ("Cargo.toml", "[package]\nname = 'shop'\nedition = '2021'\n"),
        (
            "src/lib.rs",
            "pub mod tax;\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn rate() { assert_eq!(crate::tax::rate(), 20); }\n    #[test]\n    fn other() { panic!(\"UNRELATED\"); }\n}\n",
        ),
        ("src/tax.rs", "pub fn rate() -> u32 { 20 }\n"),
    ]);
    only_the_affected_test_runs(&with_runners(repo), "src/tax.rs", "1 filtered out");
}
