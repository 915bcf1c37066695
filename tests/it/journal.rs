//! The journal in git's folder: what it brings back, what it takes in, and what it lets go.

use serde_json::json;

use crate::support::{Client, MONEY, Repo, copy, project_path, strings};

const EVENTS: &str = ".aictx/records/events.jsonl";
const JOURNAL: &str = ".git/aictx/.aictx";

fn shared() -> Repo {
    let repo = Repo::ledger();
    repo.text("init --agent none --portable-continuity");
    repo.text("memory add --text first");
    repo.commit("Share the records");
    repo
}

fn finalize(repo: &Repo) {
    repo.text("finalize --status success --summary Done");
}

/// Runs `work` while the journal cannot be opened, as in an agent's sandbox. Permissions do not
/// stop root, and a folder in the place of the lock stops anyone.
fn in_sandbox(repo: &Repo, work: impl FnOnce()) {
    let lock = format!("{JOURNAL}/local/lock");
    std::fs::rename(repo.path(&lock), repo.path(".git/lock-aside")).unwrap();
    repo.write(&format!("{lock}/in-the-way"), "");
    work();
    repo.remove(&lock);
    std::fs::rename(repo.path(".git/lock-aside"), repo.path(&lock)).unwrap();
}

fn is_on_disk(repo: &Repo, text: &str) -> bool {
    let files = repo.files_under("..");
    files.iter().any(|(_, bytes)| String::from_utf8_lossy(bytes).contains(text))
}

#[test]
fn all_that_git_clean_removes_comes_back() {
    let repo = Repo::ledger().with_providers(&[("one", "cat >/dev/null; echo Heard")], json!({}));
    repo.text("init --agent none");
    repo.text("memory add --text Kept");
    repo.text("task start Goal");
    repo.text("recipe add tidy --scope repo --prompt 'Tidy $1'");
    repo.text("session run --name first Listen");
    repo.append(MONEY, "X = 1\n");
    repo.run("sh -c 'echo broken; exit 2'");
    let lines = ["memory list", "task status", "recipe list", "session show first"];
    let before = (lines.map(|line| repo.json(line)), repo.read(EVENTS));

    repo.git("clean -qffdx");
    assert!(!repo.path(".aictx").exists());
    assert_eq!((lines.map(|line| repo.json(line)), repo.read(EVENTS)), before);
    for file in ["tasks/threads/goal.json", "recipes/tidy.json", "continuity/portability.json"] {
        assert!(repo.path(".aictx").join(file).is_file(), "{file}");
    }
    assert_eq!(repo.git("status --porcelain"), format!(" M {MONEY}\n"));
}

#[test]
fn hooks_and_editors_go_on_after_git_clean() {
    let repo = Repo::ledger();
    repo.text(&format!("memory add --text 'parse_amount must strip spaces' --at {MONEY}:4"));
    repo.git("clean -qffdx");
    assert!(repo.chat("one").prompt("Make parse_amount strip spaces").contains("must strip"));
    repo.git("clean -qffdx");
    let mut editor = Client::start(&repo);
    editor.open(MONEY);
    assert!(editor.lenses(MONEY).concat().contains("must strip"));
}

#[test]
fn a_project_in_a_folder_stays_its_own_root() {
    let repo = Repo::plain();
    repo.write(MONEY, "");
    repo.inside("src").text("init --agent none");
    repo.git("init -q");
    repo.commit("Start");
    repo.inside("src").text("memory add --text inner");
    repo.text("memory add --text outer");
    repo.git("clean -qffdx");
    assert_eq!(repo.inside("src/ledger").summaries("memory list"), ["inner"]);
    assert_eq!(repo.summaries("memory list"), ["outer"]);
}

#[test]
fn a_store_of_format_1_is_taken_in_by_its_first_use() {
    let repo = Repo::ledger().at_time("2026-12-26T09:00:00Z");
    copy(&project_path("tests/fixtures/store-format-1"), &repo.path(".aictx"));
    let lines = ["memory list", "task status", "recipe show tidy", "session show first"];
    let first = repo.json(lines[0]);
    repo.git("clean -qffdx");
    let from_journal = lines.map(|line| repo.json(line));
    assert_eq!((&from_journal[0], first["total"].as_u64()), (&first, Some(7)));

    repo.remove(".aictx");
    repo.remove(".git/aictx");
    copy(&project_path("tests/fixtures/store-format-1"), &repo.path(".aictx"));
    assert_eq!(lines.map(|line| repo.json(line)), from_journal);
}

#[test]
fn a_shared_store_of_format_1_keeps_its_journal_and_its_outbox() {
    let repo = shared();
    // Without git's folder, rows are kept as format 1 kept them.
    in_sandbox(&repo, || {
        repo.text("memory add --text second");
        repo.run("sh -c 'echo broken; exit 2'");
    });
    repo.remove(".git/aictx");
    repo.remove(".aictx/local/shared");
    assert!(repo.path(".aictx/local/journal/events.jsonl").exists());
    repo.text("memory list");
    repo.git("reset -q --hard");
    repo.git("clean -qffdx");
    finalize(&repo);
    repo.commit("Work");
    assert_eq!(
        repo.cloned("other").summaries("memory list"),
        ["Done", "broken", "second", "first"]
    );
}

#[test]
fn what_a_sandbox_or_another_program_wrote_is_taken_in() {
    let repo = Repo::ledger();
    repo.text("memory add --text first");
    in_sandbox(&repo, || {
        repo.text("memory add --text sandboxed");
        repo.text("task start Goal");
    });
    let row =
        json!({"decision": "Use password=hunter2hunter2", "timestamp": "2020-01-01T00:00:00Z"});
    repo.write(".aictx/continuity/decisions.jsonl", format!("{row}\r\nnot a row\n"));
    repo.write(".aictx/tasks/threads/theirs.json", json!({"goal": "Theirs"}).to_string());
    repo.write(".aictx/recipes/typed.json", json!({"prompt": "Typed"}).to_string());
    repo.write(".aictx/recipes/half.json", "{\"prompt\": ");
    repo.chat("one").pass();

    repo.git("clean -qffdx");
    let decision = "Use password=[redacted:secret]";
    assert_eq!(repo.summaries("memory list"), ["sandboxed", "first", decision]);
    assert_eq!(repo.json("task status")["goal"], "Goal");
    assert_eq!(repo.json("task show theirs")["goal"], "Theirs");
    assert_eq!(repo.json("recipe show typed")["prompt"], "Typed");
    assert_eq!(repo.read(".aictx/recipes/half.json"), "{\"prompt\": ");
    assert!(!is_on_disk(&repo, "hunter2"));
}

#[test]
fn a_teammate_who_turns_sharing_on_neither_takes_nor_gets_my_records() {
    let teammate = Repo::ledger();
    let repo = teammate.cloned("mine");
    repo.text("memory add --text mine");
    repo.text("memory add --kind decision --text private");
    repo.text("task start Private");
    repo.text("recipe add private --scope repo --prompt Private");
    repo.run("sh -c 'echo broken; exit 2'");
    teammate.text("init --agent none --portable-continuity");
    teammate.text("memory add --text theirs");
    teammate.commit("Share");
    repo.git("pull -q");
    assert_eq!(repo.summaries("memory list"), ["theirs", "broken", "private", "mine"]);
    assert_eq!(repo.git("status --porcelain"), "");
    assert_eq!(repo.json("task status")["goal"], "Private");
    assert_eq!(repo.json("recipe show private")["prompt"], "Private");

    // A repeat of a row that the team lacks is shared whole.
    repo.run("sh -c 'echo broken; exit 2'");
    finalize(&repo);
    repo.commit("Work");
    assert_eq!(repo.cloned("other").summaries("memory list"), ["Done", "broken", "theirs"]);
}

#[test]
fn the_rows_of_a_branch_that_was_only_looked_at_go_with_it() {
    let teammate = shared();
    let repo = teammate.cloned("mine");
    teammate.git("checkout -qb topic");
    teammate.text("memory add --text theirs");
    teammate.commit("Note");
    repo.git("fetch -q");
    repo.git("checkout -q topic");
    assert_eq!(repo.summaries("memory list"), ["theirs", "first"]);
    repo.git("checkout -q main");
    assert_eq!(repo.summaries("memory list"), ["first"]);
}

#[test]
fn a_row_is_shared_again_only_once_nothing_in_git_holds_it() {
    let repo = shared();
    repo.git("checkout -qb topic");
    repo.text("memory add --text on-branch");
    repo.commit("Note");
    repo.git("checkout -q main");
    repo.text("memory add --text in-stash");
    repo.git("stash -q");
    repo.git("worktree add -q ../linked");
    repo.beside("linked").text("memory add --text in-worktree");
    repo.text("memory add --text by-hand");
    repo.commit("Note");
    repo.git("revert --no-edit HEAD");

    let shared_now = || {
        finalize(&repo);
        let names = ["on-branch", "in-stash", "in-worktree", "by-hand"];
        names.map(|name| repo.read(EVENTS).matches(name).count())
    };
    assert_eq!(shared_now(), [0, 0, 0, 0]);
    repo.git("branch -qD topic");
    assert_eq!(shared_now(), [1, 0, 0, 0]);
    repo.git("stash drop -q");
    repo.git("worktree remove --force ../linked");
    assert_eq!(shared_now(), [1, 1, 1, 0]);
}

#[test]
fn a_discarded_tombstone_is_shared_again_and_the_text_under_it_is_not() {
    let repo = shared();
    repo.text("memory add --text zebrafish");
    for id in strings(&repo.records("").into(), "id") {
        repo.text(&format!("memory forget {id}"));
    }
    repo.git("reset -q --hard");
    finalize(&repo);
    repo.commit("Work");
    assert_eq!(repo.cloned("other").summaries("memory list"), ["Done"]);
    assert!(!repo.read(EVENTS).contains("zebrafish"));
}

#[test]
fn a_visit_to_a_commit_from_before_sharing_leaves_no_file_behind() {
    let repo = shared();
    repo.git("checkout -qb topic");
    repo.text("task start Goal");
    repo.commit("Task");
    repo.git("checkout -q main^");
    repo.text("memory add --text detached");
    assert_eq!(repo.summaries("memory list"), ["detached", "first"]);
    repo.git("checkout -q main");
    repo.text("memory list");
    assert_eq!(repo.git("status --porcelain"), "");
    repo.git("checkout -q topic");
    assert_eq!(repo.summaries("memory list"), ["detached", "first"]);
}

#[test]
fn a_stash_that_holds_the_store_can_be_applied_after_a_read() {
    for (init, stash) in [("", "--all"), ("--portable-continuity", "--include-untracked")] {
        let repo = Repo::ledger();
        repo.text("memory add --text Kept");
        repo.text(&format!("init --agent none {init}"));
        repo.git(&format!("stash -q {stash}"));
        assert_eq!(repo.summaries("memory list"), ["Kept"]);
        repo.git("stash pop -q");
        assert_eq!(repo.git("status --porcelain -uall").contains(EVENTS), !init.is_empty());
    }
}

#[test]
fn an_edit_to_a_shared_row_counts_for_its_author_too() {
    let repo = shared();
    repo.replace(EVENTS, "first", "edited");
    repo.commit("Edit");
    assert_eq!(repo.summaries("memory list"), ["edited"]);
    assert!(!repo.read(&format!("{JOURNAL}/records/events.jsonl")).contains("first"));
}

#[test]
fn a_sparse_clone_leaves_the_teams_logs_alone_and_says_how_to_get_them() {
    let origin = shared();
    origin.git("clone -q --sparse . ../sparse");
    let repo = origin.beside("sparse");
    assert!(repo.json("memory list")["warnings"].to_string().contains("sparse-checkout add"));
    assert!(repo.error("init --agent none", 1).contains("sparse checkout"));
    repo.text("memory add --text mine");
    repo.git("sparse-checkout disable");
    finalize(&repo);
    repo.commit("Work");
    assert_eq!(repo.cloned("other").summaries("memory list"), ["Done", "mine", "first"]);
}

#[test]
fn a_blobless_clone_shares_a_discarded_row_again() {
    let origin = shared();
    origin.text("memory add --text second");
    origin.commit("Note");
    origin.git("config uploadpack.allowFilter true");
    origin.git(&format!("clone -q --filter=blob:none file://{} ../thin", origin.root.display()));
    let repo = origin.beside("thin");
    repo.text("memory add --text mine");
    repo.git("reset -q --hard");
    finalize(&repo);
    assert!(repo.read(EVENTS).contains("mine"));
}

#[test]
fn the_first_use_takes_in_every_work_tree() {
    let [one, two] = of_a_bare_clone();
    one.remove("../hub.git/aictx");
    one.remove(".aictx");
    one.text("memory list");
    one.git(&format!("worktree remove {}", two.root.display()));
    assert_eq!(one.summaries("memory list"), ["zebrafish"]);
}

#[test]
fn doctor_says_when_the_journal_cannot_be_written() {
    let repo = Repo::ledger();
    repo.text("memory add --text first");
    in_sandbox(&repo, || assert!(repo.text("doctor").contains("folder cannot be written")));
}

#[test]
fn sharing_that_was_never_committed_leaves_a_whole_local_store() {
    let repo = Repo::ledger();
    repo.text("init --agent none --portable-continuity");
    repo.text("memory add --text Kept");
    repo.git("clean -qffdx");
    repo.text("memory list");
    assert!(repo.read(EVENTS).contains("Kept"));
    assert_eq!(repo.git("status --porcelain"), "");
}

/// Two work trees of a bare clone, each of which has a copy of a note.
fn of_a_bare_clone() -> [Repo; 2] {
    let origin = Repo::ledger();
    origin.git("clone -q --bare . ../hub.git");
    let trees = ["one", "two"].map(|name| {
        origin.beside("hub.git").git(&format!("worktree add -q ../{name}"));
        origin.beside(name)
    });
    trees[0].text("memory add --text zebrafish");
    assert_eq!(trees[1].summaries("memory list"), ["zebrafish"]);
    assert!(trees[1].read(EVENTS).contains("zebrafish"));
    trees
}

#[test]
fn compaction_erases_every_copy() {
    let [one, two] = of_a_bare_clone();
    one.text(&format!("memory forget {}", one.records("")[0]["id"].as_str().unwrap()));
    one.text("portability compact --apply");
    assert!(two.records("").is_empty() && !is_on_disk(&one, "zebrafish"));
}

#[test]
fn clean_erases_every_copy() {
    let [one, two] = of_a_bare_clone();
    two.text("task start zebrafish");
    one.text("clean --yes");
    assert!(two.records("").is_empty() && !is_on_disk(&one, "zebrafish"));
    assert!(!one.path("../hub.git/aictx").exists() && !one.path(".aictx").exists());
}

#[test]
fn a_deleted_session_or_recipe_does_not_come_back() {
    let repo = Repo::ledger().with_providers(&[("one", "cat >/dev/null; echo Heard")], json!({}));
    repo.text("recipe add tidy --scope repo --prompt zebrafish");
    repo.text("session run --name first Listen");
    repo.git("worktree add -q ../linked");
    let linked = repo.beside("linked");
    linked.text("session resume first Again");
    assert_eq!(repo.json("session show first")["runs"], 2);
    linked.text("recipe add tidy --scope repo --force --prompt 'New zebrafish'");
    assert_eq!(repo.json("recipe show tidy")["prompt"], "New zebrafish");
    linked.text("recipe delete tidy");
    linked.text("session gc --days 0");
    repo.text("memory list");
    assert!(!is_on_disk(&repo, "zebrafish") && !is_on_disk(&repo, "\"name\": \"first\""));
}

#[test]
fn a_job_outlives_git_clean_and_finds_the_users_packages() {
    let script = "cat >/dev/null; cp ../node_modules/left-pad found || echo none >found";
    let repo = Repo::with(&[(".gitignore", "node_modules\n")]);
    let repo = repo.with_providers(&[("one", script)], json!({}));
    repo.write("node_modules/left-pad", "here");
    repo.git("worktree add -q ../linked");
    repo.beside("linked").text("job run --wait Look");
    repo.git("worktree remove --force ../linked");
    assert_eq!(repo.json("job list")["total"], 1);
    let job = repo.json("job run --wait Look");
    let (id, tree) = (job["job_id"].as_str().unwrap(), job["worktree_path"].as_str().unwrap());
    assert!(std::path::Path::new(tree).starts_with(repo.home.join(".local/state")), "{tree}");
    repo.git("clean -qffdx");
    repo.text(&format!("job apply {id}"));
    assert_eq!(repo.read("found"), "here");
    repo.text("job gc");
    assert!(!std::path::Path::new(tree).parent().unwrap().exists());
}

#[test]
fn a_job_of_format_1_is_found_where_it_is() {
    let repo =
        Repo::with(&[]).with_providers(&[("one", "cat >/dev/null; echo 1 >made")], json!({}));
    let job = repo.json("job run --wait Make it");
    let id = job["job_id"].as_str().unwrap();
    let (old, new) = (format!(".aictx/local/jobs/{id}"), format!("{JOURNAL}/local/jobs/{id}"));
    copy(&repo.path(&new), &repo.path(&old));
    repo.remove(&new);
    repo.git(&format!("worktree move {} {old}/tree", job["worktree_path"].as_str().unwrap()));
    assert_eq!(
        repo.json(&format!("job show {id}"))["worktree_path"],
        json!(repo.path(&old).join("tree"))
    );
    repo.text(&format!("job apply {id}"));
    repo.text("job gc");
    assert!(repo.path("made").exists() && !repo.path(&old).exists());
}
