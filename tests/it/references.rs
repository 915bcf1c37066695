//! `map refs`, `map outline` and `map context`, and the ways to name a place.

use serde_json::{Value, json};

use crate::support::{Client, Repo, places, strings};

pub const CART: &str = "\
from shop.money import parse


class Cart:
    def total(self, texts):
        return sum(parse(text) for text in texts)

    def label(self):
        return 'cart'
";
pub const MONEY: &str = "\
def parse(text):
    \"\"\"Read an amount.\"\"\"
    if text.startswith('-'):
        return -int(text[1:])
    return int(text)


def label():
    return 'money'
";
const TESTS: &str = "\
from shop.cart import Cart
from shop.money import label, parse


def test_negative():
    assert parse('-1') == -1


def test_sum():
    assert Cart().total(['1', '-3']) == -2


def test_label():
    assert label() == 'money'
";

pub fn shop() -> Repo {
    Repo::with(&[
        ("pyproject.toml", "[tool.pytest.ini_options]\npythonpath = [\".\"]\n"),
        ("shop/__init__.py", ""),
        ("shop/cart.py", CART),
        ("shop/money.py", MONEY),
        ("tests/test_shop.py", TESTS),
    ])
}

fn links(list: &Value) -> Vec<String> {
    let link = |it: &Value| {
        format!("{}:{} {} {}", it["path"], it["line"], it["symbol"], it["confidence"])
            .replace('"', "")
    };
    list.as_array().unwrap().iter().map(link).collect()
}

#[test]
fn refs_gives_callers_callees_and_tests() {
    let repo = shop();
    let reply = repo.json("map refs parse");
    assert_eq!(
        links(&reply["callers"]),
        ["shop/cart.py:6 Cart.total high", "tests/test_shop.py:6 test_negative high"]
    );
    assert_eq!(
        links(&reply["tests"]),
        ["tests/test_shop.py:5 test_negative high", "tests/test_shop.py:9 test_sum medium"]
    );
    assert_eq!(strings(&reply["imports"], "path"), ["shop/cart.py", "tests/test_shop.py"]);
    assert_eq!(links(&repo.json("map refs Cart.total")["callees"]), ["shop/money.py:1 parse high"]);
    assert_eq!(strings(&repo.json("map refs shop/cart.py")["callers"], "symbol"), ["test_sum"]);

    repo.replace("shop/cart.py", "parse(text)", "int(text)");
    assert_eq!(strings(&repo.json("map refs parse")["callers"], "symbol"), ["test_negative"]);
}

#[test]
fn a_place_is_named_in_any_of_the_usual_ways() {
    let repo = shop();
    for place in [
        "total",
        "Cart.total",
        "Cart::total",
        "Cart#total",
        "total()",
        "shop.cart.Cart.total",
        "shop/cart.py#total",
        "shop/cart.py::Cart::total",
        "shop/cart.py:6",
    ] {
        assert_eq!(repo.json(&format!("map refs '{place}'"))["symbol"], "Cart.total", "{place}");
    }
    let note = repo.json("memory add --text 'Whole numbers only' --at parse");
    assert_eq!(places(&note), ["fresh shop/money.py:1 parse"]);
    assert_eq!(repo.inside("shop").summaries("why money.py#parse"), ["Whole numbers only"]);
    assert!(repo.summaries("why total").is_empty());

    repo.write(
        "api.js",
        "export const api = { add: () => 1, drop: () => 2 };\ntest('drop', () => {});\n",
    );
    assert_eq!(places(&repo.json("memory add --text Soft --at drop")), ["fresh api.js:1 api.drop"]);
    assert!(repo.summaries("why api.add").is_empty());

    let several = "2 symbols are called label: shop/cart.py#Cart.label, shop/money.py#label";
    for command in ["map refs", "why", "map affected", "memory add --text x --at"] {
        assert_eq!(repo.error(&format!("{command} label"), 1), several);
    }
    assert_eq!(repo.error("map refs shop/money.py#pars", 1), "shop/money.py has no symbol pars");
    assert_eq!(
        repo.error("map refs nothing", 1),
        "nothing is not a file or a symbol in this repository"
    );
    assert_eq!(
        repo.error("map refs shop/money.py:7", 1),
        "line 7 of shop/money.py is in no symbol"
    );
    assert!(repo.error("map outline ../other.py", 1).contains("outside the repository"));
}

#[test]
fn outline_lists_a_file_or_one_symbols_members() {
    let repo = shop();
    let symbols = &repo.json("map outline shop/money.py")["symbols"];
    let first = json!({
        "symbol": "parse", "name": "parse", "kind": "function", "line": 1, "end_line": 5,
        "signature": "def parse(text)", "doc": "Read an amount.",
    });
    assert_eq!((&symbols[0], strings(symbols, "symbol").len()), (&first, 2));
    assert_eq!(
        strings(&repo.json("map outline Cart")["symbols"], "symbol"),
        ["Cart", "Cart.total", "Cart.label"]
    );
}

#[test]
fn context_gives_the_code_with_its_callers_tests_and_records() {
    let repo = shop();
    repo.json("memory add --text 'Whole numbers only' --at parse");
    let span = &repo.json("map context 'parse reads an amount wrongly'")["spans"][0];
    assert_eq!(span["text"].as_str().unwrap(), MONEY.split("\n\n\n").next().unwrap());
    assert_eq!((&span["line"], &span["end_line"]), (&json!(1), &json!(5)));
    assert_eq!(strings(&span["callers"], "symbol"), ["Cart.total"]);
    assert_eq!(strings(&span["tests"], "symbol"), ["test_negative", "test_sum"]);
    assert_eq!(strings(&span["records"], "summary"), ["Whole numbers only"]);
    assert_eq!(repo.json("map context zebra"), json!({"spans": [], "dropped": 0}));
}

#[test]
fn context_keeps_to_its_budget_and_says_what_it_cut() {
    let body = "    rate = \"é\\\\\" + rate\r\n".repeat(300);
    let text: String = (0..3).map(|n| format!("def tax_rate_{n}(rate):\r\n{body}")).collect();
    let repo = Repo::with(&[("tax.py", &text)]);
    for budget in [300, 1000, 8000] {
        let printed = repo.text(&format!("map context 'tax rate' --json --budget {budget}"));
        assert!(printed.len() <= budget, "{} of {budget}", printed.len());
        let reply: Value = serde_json::from_str(&printed).unwrap();
        let span = &reply["spans"][0];
        let [line, end_line, more] =
            ["line", "end_line", "more_lines"].map(|key| span[key].as_u64().unwrap() as usize);
        let lines = Vec::from_iter(text.lines().take(end_line).skip(line - 1));
        assert_eq!(
            (span["text"].as_str().unwrap(), lines.len() + more),
            (&*lines.join("\r\n"), 301)
        );
    }
    assert!(repo.error("map context tax --budget 5", 2).contains("out of range"));
}

#[test]
fn unsaved_edits_count_until_the_file_is_closed() {
    let repo = shop();
    repo.json("memory add --text Enabled");
    let mut client = Client::start(&repo);
    let callers = |client: &mut Client| {
        let reply = client.request("aictx/mapRefs", json!({"at": "shop/money.py#label"}));
        strings(&reply["callers"], "symbol")
    };
    client.open("shop/money.py");
    client.edit("shop/money.py", (4, 11), (4, 11), "len(label()) * ");
    assert_eq!(callers(&mut client), ["parse", "test_label"]);
    let affected = client.request("aictx/mapAffected", json!({}));
    assert_eq!(strings(&affected["tests"], "symbol")[0], "test_negative");
    let context = client.request("aictx/mapContext", json!({"query": "parse"}));
    assert!(context["spans"][0]["text"].as_str().unwrap().contains("len(label())"));
    client.close("shop/money.py");
    assert_eq!(callers(&mut client), ["test_label"]);
    assert_eq!(client.request("aictx/mapOutline", json!({"at": "shop/money.py"}))["total"], 2);
}

#[test]
fn a_new_worktree_parses_only_the_files_that_differ() {
    let repo = shop();
    repo.json("map refresh");
    repo.git("worktree add -q ../other");
    let other = repo.beside("other");
    other.replace("shop/cart.py", "parse(text)", "int(text)");
    assert_eq!(other.json("map refresh")["files_reparsed"], 1);
    repo.remove(".aictx");
    assert_eq!(strings(&other.json("map refs parse")["callers"], "symbol"), ["test_negative"]);
    assert_eq!(other.json("map refresh")["files_reparsed"], 0);
}
