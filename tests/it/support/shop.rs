//! A small crate whose one test fails if a sign is lost, for a real `cargo test`.

use std::path::Path;

use super::Repo;

pub const LIB: &str = "src/money.rs";
pub const TESTS: &str = "tests/money.rs";
pub const PARSE: &str = "pub fn parse(text: &str) -> i64 {
    let sign = if text.starts_with('-') { -1 } else { 1 };
    sign * text.trim_start_matches('-').parse::<i64>().unwrap()
}
";
pub const OTHER: &str = "\npub fn unrelated() -> u8 {\n    1\n}\n";
pub const FAULT: (&str, &str) = ("{ -1 }", "{ 1 }");
pub const TEST: &str = "cargo test --test money";

pub fn add_crate(repo: &Repo, folder: &str) {
    let manifest =
        "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[workspace]\n";
    repo.write(&format!("{folder}Cargo.toml"), manifest);
    repo.write(&format!("{folder}src/lib.rs"), "mod money;\npub use money::*;\n");
    repo.write(&format!("{folder}{LIB}"), format!("{PARSE}{OTHER}"));
    repo.write(
        &format!("{folder}{TESTS}"),
        "use shop::parse;\n\n#[test]\nfn negative() {\n    assert_eq!(parse(\"-150\"), -150);\n}\n",
    );
}

pub fn shop() -> Repo {
    let repo = Repo::with(&[(".gitignore", "target\nCargo.lock\n")]);
    add_crate(&repo, "");
    repo.commit("Add the crate");
    repo.env("PATH", &super::path_with(Path::new(env!("CARGO")).parent().unwrap()))
}

pub fn red(repo: &Repo) {
    repo.replace(LIB, FAULT.0, FAULT.1);
    assert!(!repo.run(TEST).0);
}

pub fn mend(repo: &Repo) {
    repo.replace(LIB, "'-') { 1 }", "'-') { -1 }");
}

/// The fault is committed, and has been seen to fail.
pub fn committed_bug() -> Repo {
    let repo = shop();
    repo.replace(LIB, FAULT.0, FAULT.1);
    repo.commit("Simplify");
    assert!(!repo.run(TEST).0);
    repo
}
