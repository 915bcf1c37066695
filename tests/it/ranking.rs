//! The order of files and symbols in `map query`.

use serde_json::{Value, json};

use crate::support::{Repo, strings};

fn first(repo: &Repo, query: &str) -> Value {
    repo.json(&format!("map query '{query}'"))[0].clone()
}

#[test]
fn code_comes_before_its_tests_documents_and_generated_copies() {
    let code = "def round_total(cart):\n    return round(cart.total)\n";
    let files = ["docs/cart.md", "shop/cart.py", "shop/cart_pb2.py", "tests/test_cart.py"];
    let repo = Repo::with(&files.map(|file| (file, code)));
    let paths = strings(&repo.json("map query 'cart total is rounded twice'"), "path");
    assert_eq!((&*paths[0], paths.len()), ("shop/cart.py", 4));
}

#[test]
fn a_name_or_a_path_alone_finds_that_whatever_its_role() {
    let repo = Repo::with(&[
        ("shop/fake_clock.py", "def tick():\n    return fake_clock(fake_clock())\n"),
        ("tests/helpers.py", "def fake_clock(): pass\n"),
        ("docs/fake_clock.md", "Nothing yet.\n"),
    ]);
    assert_eq!(first(&repo, "fake_clock")["path"], "tests/helpers.py");
    assert_eq!(first(&repo, "docs/fake_clock.md")["path"], "docs/fake_clock.md");
    assert_eq!(first(&repo, "fake_clock.md")["path"], "docs/fake_clock.md");
}

#[test]
fn a_stack_frame_picks_its_file_and_its_function() {
    let code = "fn one() -> u8 {\n    index(1)\n}\nfn two() -> u8 {\n    index(2)\n}\n";
    let repo = Repo::with(&[("app/left/cart.rs", code), ("app/right/cart.rs", code)]);
    let hit = first(&repo, "Bad index\npanicked at app/right/cart.rs:5:5");
    assert_eq!((&hit["path"], &hit["title"]), (&json!("app/right/cart.rs"), &json!("two")));
    assert_eq!(hit["reasons"][0], "the query names this file");
}

#[test]
fn the_comments_of_a_template_are_not_searched() {
    let repo = Repo::with(&[("a.py", "def total(): pass\n"), ("b.py", "def platform(): pass\n")]);
    let hits = repo.json("map query 'Wrong total\n<!-- Name your\nplatform -->'");
    assert_eq!(strings(&hits, "path"), ["a.py"]);
}

#[test]
fn overloads_are_listed_once() {
    let code = "class Cart { void add(int a) {} void add(long a) {} void addAll() {} }\n";
    let symbols = &first(&Repo::with(&[("Cart.java", code)]), "add")["symbols"];
    assert_eq!(symbols, &json!(["Cart.add", "Cart.addAll"]));
}

#[test]
fn a_longer_list_starts_with_the_shorter_one_and_its_scores_fall() {
    let repo = Repo::plain();
    for n in 0..60 {
        repo.write(&format!("m{n}.py"), format!("def total_{n}():\n    {}\n", "cents;".repeat(n)));
    }
    let list = |limit| repo.json(&format!("map query 'total cents' --limit {limit}"));
    let all = list(100).as_array().cloned().unwrap();
    assert_eq!(all.len(), 60);
    assert!(all.iter().map(|hit| hit["score"].as_i64()).rev().is_sorted());
    for limit in [3, 45] {
        assert_eq!(list(limit), json!(all[..limit]));
    }
}
