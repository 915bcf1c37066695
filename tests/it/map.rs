//! The map of the code: what it holds, how it ranks, and when it is refreshed.

use crate::support::{MONEY, Repo, strings};

fn paths(repo: &Repo, query: &str) -> Vec<String> {
    let mut paths = strings(&repo.json(&format!("map query '{query}' --limit 100")), "path");
    paths.sort();
    paths
}

#[test]
fn a_name_finds_its_definition_before_its_uses() {
    let repo = Repo::ledger();
    for query in ["format_amount", "formatAmount", "formatting of amounts"] {
        let hit = &repo.json(&format!("map query '{query}'"))[0];
        assert_eq!(
            (&hit["path"], &hit["title"]),
            (&MONEY.into(), &"format_amount".into()),
            "{query}"
        );
        assert_eq!(hit["metadata"]["line"], 10);
        assert_eq!(hit["metadata"]["signature"], "def format_amount(cents)");
    }
    assert_eq!(repo.json("map query Report.to_csv")[0]["metadata"]["symbol"], "Report.to_csv");
    assert_eq!(repo.json("map query checksum")[0]["metadata"]["language"], "rust");
    assert_eq!(repo.text("map query zebra --json"), "[]\n");
}

#[test]
fn a_pasted_report_may_start_with_dashes() {
    let hits = Repo::ledger()
        .json("map query '--- FAIL: parse_amount drops the sign\nsee ledger/money.py' --limit 1");
    assert_eq!(strings(&hits, "path"), [MONEY]);
}

#[test]
fn every_query_sees_the_files_as_they_are() {
    let repo = Repo::with(&[("a.py", "def alpha(): pass\n"), ("b.py", "def beta(): pass\n")]);
    assert_eq!(paths(&repo, "alpha"), ["a.py"]);
    repo.write("a.py", "def gamma(): pass\n");
    repo.write("new/deep/c.go", "package c\nfunc alpha() {}\n");
    repo.remove("b.py");
    assert_eq!(paths(&repo, "alpha beta"), ["new/deep/c.go"]);
    assert_eq!(paths(&repo, "gamma"), ["a.py"]);
    std::fs::rename(repo.path("new"), repo.path("moved")).unwrap();
    assert_eq!(paths(&repo, "alpha"), ["moved/deep/c.go"]);
}

#[test]
fn only_changed_content_is_parsed_again() {
    let repo = Repo::ledger();
    let parsed = |flags: &str| repo.json(&format!("map refresh {flags}"))["files_reparsed"].clone();
    assert_eq!([parsed(""), parsed("")], [8, 0]);
    repo.write(MONEY, repo.read(MONEY));
    assert_eq!(parsed(""), 0);
    repo.append(MONEY, "X = 1\n");
    assert_eq!([parsed(""), parsed("--full")], [1, 8]);
}

#[test]
fn many_small_updates_rank_like_a_fresh_map() {
    let repo = Repo::ledger();
    for n in 0..20 {
        repo.write(
            &format!("src/part{}.py", n % 12),
            format!("def amount_{n}(cents):\n    return {}\n", "cents + ".repeat(n) + "1"),
        );
        repo.text("map refresh");
    }
    assert!(repo.files_under(".aictx/cache/map").len() < 10, "segments are merged");
    let updated = repo.json("map query 'amount in cents' --limit 50");
    repo.remove(".aictx");
    assert_eq!(updated, repo.json("map query 'amount in cents' --limit 50"));
}

#[test]
fn the_map_holds_what_git_would_list() {
    let files = [
        "kept.py",
        "out/a.py",
        "x.log",
        "keep.log",
        "sub/local.py",
        "sub/other.py",
        "forced.log",
        "mine.py",
        "global.py",
    ];
    let repo = Repo::with(&[
        (".gitignore", "out/\r\n*.log\r\n!keep.log\r\n"),
        ("sub/.gitignore", "/local.py\n"),
    ]);
    files.iter().for_each(|file| repo.write(file, "needle\n"));
    repo.write(".git/info/exclude", "mine.py\n");
    repo.write("../home/.config/git/ignore", "global.py\n");
    repo.git("add -f forced.log");
    let by_git = || {
        let listed = repo.git("ls-files -co --exclude-standard");
        let mut listed: Vec<String> =
            listed.lines().filter(|file| files.contains(file)).map(Into::into).collect();
        listed.sort();
        listed
    };
    assert_eq!(paths(&repo, "needle"), ["forced.log", "keep.log", "kept.py", "sub/other.py"]);
    assert_eq!(paths(&repo, "needle"), by_git());
    repo.write(".gitignore", "sub/\n");
    repo.write(".git/info/exclude", "kept.py\n");
    assert_eq!(paths(&repo, "needle"), by_git());
}

#[test]
fn dependencies_and_other_repositories_are_not_scanned() {
    let repo = Repo::plain();
    for file in ["a.py", "node_modules/b.js", "env/c.py", "env/pyvenv.cfg", "inner/d.py"] {
        repo.write(file, "needle\n");
    }
    repo.inside("inner").git("init -q");
    assert_eq!(paths(&repo, "needle"), ["a.py"]);
}

#[test]
fn odd_files_never_stop_a_scan() {
    let repo = Repo::plain();
    let function = "def needle(): pass\n";
    repo.write("latin.py", b"# caf\xe9\ndef needle(): pass\n");
    repo.write("bom.py", format!("\u{feff}{function}"));
    repo.write("crlf.py", "x = 1\r\ndef needle():\r\n    pass\r\n");
    repo.write("huge.py", function.repeat(120_000));
    repo.write("binary.py", format!("\0{function}"));
    repo.write("minified.js", "function needle(a){return a+1};".repeat(500));
    repo.write("../outside/secret.py", function);
    #[cfg(unix)]
    {
        use std::os::unix::ffi::OsStrExt;
        for (target, link) in [(".", "loop"), ("../outside", "out"), ("self", "self")] {
            crate::support::symlink(target, repo.path(link));
        }
        // macOS refuses such a name.
        let _ =
            std::fs::write(repo.root.join(std::ffi::OsStr::from_bytes(b"bad\xff.py")), function);
        repo.write(r"..\..\outside.py", function);
        assert!(repo.program("mkfifo").arg("pipe.py").status().unwrap().success());
    }

    assert_eq!(paths(&repo, "needle"), ["bom.py", "crlf.py", "latin.py"]);
    assert_eq!(strings(&repo.json("map query needle"), "title"), ["needle"; 3]);
    assert_eq!(paths(&repo, "huge binary minified"), ["binary.py", "huge.py", "minified.js"]);
}

#[test]
fn the_cache_alone_does_not_enable_a_repository_or_show_in_git() {
    let repo = Repo::ledger();
    assert_eq!(repo.json("map status")["files_indexed"], 8);
    assert_eq!(repo.path(".aictx").read_dir().unwrap().count(), 1);
    assert_eq!(repo.git("status --porcelain"), "");
}

#[test]
fn past_commits_point_at_the_files_they_changed() {
    let code = "def total(): pass\n";
    let repo = Repo::with(&[("a.py", code), ("b.py", code), ("c.py", code)]);
    let first = || repo.json("map query 'total has wrong rounding'")[0].clone();
    assert_eq!(first()["path"], "a.py");
    repo.append("b.py", "\n");
    repo.commit("Fix rounding");
    assert_eq!(first()["path"], "b.py");
    assert!(first()["reasons"].to_string().contains("past commits: rounding"));
    repo.git("reset -q --hard HEAD~");
    assert_eq!(first()["path"], "a.py");
}

#[test]
fn a_script_with_no_extension_has_the_language_of_its_first_line() {
    let repo = Repo::with(&[("tool", "#!/usr/bin/env bash\ndeploy_all() {\n  echo\n}\n")]);
    assert_eq!(
        repo.json("memory add --text Slow --at tool:3")["anchors"][0]["symbol"],
        "deploy_all"
    );
    assert_eq!(repo.json("map query deploy_all")[0]["title"], "deploy_all");
}

#[test]
fn python_that_is_nested_past_its_scanners_room_is_still_read() {
    let nest: String = (0..600).map(|depth| format!("{}if a:\n", " ".repeat(depth))).collect();
    let repo = Repo::with(&[(
        "deep.py",
        &format!("def first(): pass\n{nest}{}x = \"a\"\n", " ".repeat(600)),
    )]);
    assert_eq!(repo.json("map query first")[0]["path"], "deep.py");
}
