//! Repositories as people set them up: other formats, partial clones, submodules and included settings.

use serde_json::json;

use crate::support::{Client, MONEY, Repo, Session, places, strings};

#[test]
fn a_merged_branch_is_the_callers_work_in_a_reftable() {
    let repo = Repo::ledger();
    // Git has had this command since 2.46. With an older one, the same must hold for plain files.
    let _ = repo.program("git").args(["refs", "migrate", "--ref-format=reftable"]).output();
    repo.text("resume --task 'Strip spaces'");
    repo.git("checkout -qb topic");
    repo.replace(
        MONEY,
        "def parse_amount(text):",
        "def parse_amount(text):\n    text = text.strip()",
    );
    repo.commit("Strip");
    repo.git("checkout -q main");
    repo.git("merge -q --ff-only topic");
    repo.text("finalize --status success --summary Done");
    assert_eq!(
        places(&repo.records("--kind strategy")[0]),
        [format!("fresh {MONEY}:4 parse_amount")]
    );
}

#[test]
fn a_blobless_clone_gives_a_files_commits_and_says_what_it_lacks() {
    let origin = Repo::with(&[("a.py", "def a():\n    return 1\n")]);
    origin.write("a.py", "def a():\n    return 2\n");
    origin.commit("Fix a");
    origin.git("config uploadpack.allowFilter true");
    origin.git(&format!("clone -q --filter=blob:none file://{} ../part", origin.root.display()));
    let repo = origin.beside("part");
    let reply = repo.json("why a.py");
    assert_eq!(strings(&reply["history"], "summary"), ["Fix a", "Start"]);
    assert!(reply["warnings"][0].as_str().unwrap().contains("`git log --follow -p -- a.py`"));

    repo.git("log --follow -p -- a.py");
    let reply = repo.json("why a.py:1");
    assert_eq!((&reply["history_total"], reply.get("warnings")), (&json!(2), None));
}

#[test]
fn an_ignore_file_may_be_named_by_an_included_config() {
    let repo = Repo::ledger();
    repo.write("private.txt", "zebrafish\n");
    assert_eq!(repo.json("map query zebrafish")[0]["path"], "private.txt");
    repo.write("../home/ignored", "private.txt\n");
    repo.write("../home/more", "[core]\nexcludesFile = ~/ignored\n");
    repo.git("config --global includeIf.gitdir:repo/.path ~/more");
    assert_eq!(repo.json("map query zebrafish"), json!([]));
}

#[test]
fn servers_notice_git_init() {
    let repo = Repo::plain();
    repo.write("a.py", "def a():\n    return 1\n");
    let mut mcp = Session::start(&repo, "full");
    let mut editor = Client::start(&repo);
    let mut branches = |text: &str| {
        let by_agent = mcp.call("memory_add", json!({"text": text}));
        let by_editor = editor.request("aictx/memoryAdd", json!({"text": format!("{text} too")}));
        [by_agent["branch"].clone(), by_editor["branch"].clone()]
    };
    assert!(!branches("Before").contains(&json!("main")));
    repo.git("init -q");
    repo.commit("Start");
    assert_eq!(branches("After"), [json!("main"), json!("main")]);
}

#[test]
fn a_job_has_the_users_submodules_and_may_not_change_them() {
    let scripts = [("reads", "cp lib/value.txt copied.txt"), ("edits", "echo 2 >lib/value.txt")];
    let repo = Repo::with(&[("a.txt", "a\n")]).with_providers(&scripts, json!({}));
    let library = repo.beside("library");
    library.write("value.txt", "1\n");
    library.git("init -q");
    library.commit("Start");
    repo.git("-c protocol.file.allow=always submodule add -q ../library lib");
    repo.commit("Add the library");

    let job = repo.json("job run --wait --provider reads Copy it");
    assert_eq!(job["files"], json!(["copied.txt"]), "{job}");
    repo.text(&format!("job apply {}", job["job_id"].as_str().unwrap()));
    assert_eq!(repo.read("copied.txt"), "1\n");
    assert_eq!(repo.json("job gc")["removed"], json!([job["job_id"]]));

    let job = repo.json_with_status("job run --wait --provider edits Change it", 1);
    assert!(job["error"].as_str().unwrap().contains("the submodule lib"), "{job}");
    assert_eq!(repo.read("lib/value.txt"), "1\n");
}

#[test]
fn a_job_in_a_sparse_checkout_keeps_what_it_writes_outside_the_cone() {
    let script = "echo b >>in/a.txt; mkdir new; echo c >new/c.txt";
    let repo = Repo::with(&[("in/a.txt", "a\n"), ("out/b.txt", "b\n")])
        .with_providers(&[("writes", script)], json!({}));
    repo.git("sparse-checkout set in");
    let job = repo.json("job run --wait Write");
    assert_eq!(job["files"], json!(["in/a.txt", "new/c.txt"]), "{job}");
    repo.text(&format!("job apply {}", job["job_id"].as_str().unwrap()));
    assert_eq!((repo.read("in/a.txt"), repo.read("new/c.txt")), ("a\nb\n".into(), "c\n".into()));
    assert!(!repo.path("out").exists());
}
