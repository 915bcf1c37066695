//! Jobs and recipes. `tests/agents` runs them with the real agents.

use serde_json::{Value, json};

use crate::support::{Client, Repo, Session, strings};

const WRITES: &str = "cat >>~/prompts; echo 'pub fn two() {}' >>src/lib.rs; mkdir -p .aictx; echo x >.aictx/note; echo 'Done, on line 429'";
/// Holds the pipe open, as does a process of its own in another session, and says who supervises it.
const HANGS: &str =
    "echo half >half; exec 3>~/pipe; $(command -v setsid) sleep 600 & echo started >&3; sleep 600";

fn project(scripts: &[(&str, &str)]) -> Repo {
    let manifest = "[package]\nname = \"a\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[lib]\ndoctest = false\n[workspace]\n";
    let lib =
        "pub fn one() -> u8 {\n    1\n}\n\n#[test]\nfn is_one() {\n    assert_eq!(one(), 1);\n}\n";
    let repo = Repo::with(&[
        ("Cargo.toml", manifest),
        ("src/lib.rs", lib),
        (".gitignore", "target\nCargo.lock\n"),
    ]);
    let rustup = std::env::var("RUSTUP_HOME")
        .unwrap_or(format!("{}/.rustup", std::env::home_dir().unwrap().display()));
    repo.env("RUSTUP_HOME", &rustup).with_providers(scripts, json!({}))
}

fn id(job: &Value) -> &str {
    job["job_id"].as_str().unwrap()
}

#[test]
fn a_solo_job_is_gated_and_only_apply_touches_the_files() {
    let repo = project(&[("one", WRITES)]);
    repo.write("draft.txt", "uncommitted");
    let job = repo.json("job run --wait Add two");
    assert_eq!(
        (&job["gate"]["status"], &job["files"]),
        (&json!("passed"), &json!(["src/lib.rs"])),
        "{job}"
    );
    assert!(
        std::path::Path::new(job["worktree_path"].as_str().unwrap()).join("draft.txt").exists()
    );
    assert_eq!(repo.git("status --porcelain"), "?? draft.txt\n");
    assert_eq!(repo.summaries("memory list --kind strategy"), ["Add two"]);
    assert_eq!(repo.json("job gc")["removed"], json!([]));
    assert!(repo.error("clean --yes", 1).contains("not in your files"));

    repo.append("src/lib.rs", "// mine\n");
    let refusal = repo.error(&format!("job apply {}", id(&job)), 1);
    assert!(refusal.contains("nothing was changed"), "{refusal}");
    repo.git("checkout -q src");
    repo.text(&format!("job apply {}", id(&job)));
    assert!(
        repo.read("src/lib.rs").ends_with("pub fn two() {}\n")
            && !repo.path(".aictx/note").exists()
    );
    assert_eq!(repo.json("job gc")["removed"], json!([id(&job)]));
    assert_eq!(
        (repo.git("branch"), repo.git("worktree list").lines().count()),
        ("* main\n".into(), 1)
    );
}

#[test]
fn a_failed_gate_fails_the_job_and_no_tests_skip_it() {
    let repo = project(&[("breaks", "sed -i 's/    1/    2/' src/lib.rs")]);
    let job = repo.json_with_status("job run --wait Change one", 1);
    assert_eq!((&job["status"], &job["gate"]["status"]), (&json!("failed"), &json!("failed")));
    assert!(repo.error(&format!("job apply {}", id(&job)), 1).contains("has failed"));
    assert!(repo.records("--kind strategy").is_empty() && repo.records("--status open").is_empty());
    let bare =
        Repo::with(&[("a.txt", "a\n")]).with_providers(&[("one", "echo b >a.txt")], json!({}));
    assert_eq!(bare.json("job run --wait Change it")["gate"]["status"], "skipped");
}

#[test]
fn a_patch_may_be_the_answer_but_may_not_leave_the_repository() {
    let patch = |path: &str| {
        format!(
            "printf '%s\\n' 'Here:' '```diff' '--- /dev/null' '+++ b/{path}' '@@ -0,0 +1 @@' '+new' '```'"
        )
    };
    let repo = project(&[
        ("in", &patch("new.txt")),
        ("out", &patch("../new.txt")),
        ("link", "ln -s ../../x src/x"),
    ]);
    let job = repo.json("job run --mode diff --wait Add it");
    assert!(job["patch"].as_str().unwrap().ends_with("+new\n") && job["gate"].is_null());
    // On Windows, `ln` makes a copy.
    for provider in ["out", "link"].iter().take(if crate::support::IS_WINDOWS { 1 } else { 2 }) {
        let job = repo.json_with_status(
            &format!("job run --mode diff --provider {provider} --wait Add it"),
            1,
        );
        assert!(job["error"].as_str().unwrap().contains("leaves the repository"), "{job}");
        repo.error(&format!("job apply --force {}", id(&job)), 1);
    }
}

#[test]
fn a_navigator_has_three_rounds_and_its_silence_is_no_approval() {
    let second = r#"echo x >stray; if [ -e ~/seen ]; then echo '{"verdict": "approve"}'; else touch ~/seen; echo 'So: {"verdict": "revise", "feedback": "Add more"}'; fi"#;
    let scripts = [
        ("driver", "cat >>~/prompts; echo line >>notes"),
        ("second", second),
        ("never", r#"echo '{"verdict": "revise"}'"#),
        ("mute", "echo Fine"),
    ];
    let repo = Repo::with(&[("a.txt", "a\n")]).with_providers(&scripts, json!({}));
    let job = repo.json("job run --mode pair --navigator second --wait Write");
    assert_eq!((&job["rounds"], &job["files"]), (&json!(2), &json!(["notes"])));
    assert!(repo.beside("home").read("prompts").contains("Add more"));
    assert_eq!(
        repo.json_with_status("job run --mode pair --navigator never --wait Write", 1)["rounds"],
        3
    );
    assert_eq!(
        repo.json_with_status("job run --mode pair --navigator mute --wait Write", 1)["status"],
        "failed"
    );
}

#[test]
fn a_reviews_finding_is_a_lens_and_a_broken_review_never_passes() {
    let finds = r#"cat >>~/prompts; echo '{"findings": [{"severity": "error", "file": "src/lib.rs", "line": 2, "body": "Returns two"}]}'"#;
    let repo =
        project(&[("finds", finds), ("rambles", "echo 'Looks good'"), ("hangs", "sleep 600")]);
    repo.replace("src/lib.rs", "    1", "    2");
    let job = repo.json("job run --mode review --wait Check it");
    assert_eq!(
        (job["findings"].as_array().unwrap().len(), &job["gate"]["status"]),
        (1, &json!("failed"))
    );
    assert_eq!(repo.beside("home").read("prompts").matches("\n+    2\n").count(), 3);
    Client::start(&repo).await_lenses("src/lib.rs", &["1 ⚑ finding: Returns two"]);
    for flags in ["--provider rambles", "--provider hangs --timeout 1"] {
        let job =
            repo.json_with_status(&format!("job run --mode review {flags} --wait Check it"), 1);
        assert_eq!((&job["status"], &job["gate"]["status"]), (&json!("failed"), &json!("failed")));
    }
}

/// The one aictx that runs in this repository.
fn supervisor_in(repo: &Repo) -> u32 {
    use sysinfo::{ProcessRefreshKind, RefreshKind, System, UpdateKind};
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_cwd(UpdateKind::Always);
    let system = System::new_with_specifics(RefreshKind::nothing().with_processes(wanted));
    let mut ours = system.processes_by_name("aictx".as_ref());
    ours.find(|it| it.cwd() == Some(&repo.root)).unwrap().pid().as_u32()
}

#[test]
fn cancelling_or_a_crash_ends_the_whole_tree_and_keeps_the_work() {
    for status in ["cancelled", "crashed"] {
        let repo = project(&[("hangs", HANGS)]);
        let pipe = repo.pipe();
        let job = repo.json("job run Wait");
        let mut pipe = pipe.wait_for_writer();
        assert_eq!(pipe.first_line(), "started");
        match status {
            "cancelled" => drop(repo.text(&format!("job cancel {}", id(&job)))),
            _ => crate::support::kill(supervisor_in(&repo)),
        }
        assert_eq!(repo.json(&format!("job show --wait {}", id(&job)))["status"], status);
        pipe.wait_until_closed();
        assert_eq!(repo.json("job gc")["removed"], json!([]));
        repo.text(&format!("job apply --force {}", id(&job)));
        assert_eq!(repo.read("half"), "half\n");
    }
}

#[test]
fn twenty_jobs_at_once_queue_and_all_end_truly() {
    let counts = "echo + >>~/log; task=$(tail -n 1); echo \"$task\" >out; echo - >>~/log; [ \"$task\" != 7 ]";
    let repo = Repo::with(&[("a.txt", "a\n")])
        .with_providers(&[("one", counts)], json!({"job_concurrency": 3}));
    let jobs: Vec<Value> = std::thread::scope(|scope| {
        let repo = &repo;
        let all = Vec::from_iter(
            (0..20).map(|n| scope.spawn(move || repo.json(&format!("job run {n}")))),
        );
        all.into_iter().map(|submitted| submitted.join().unwrap()).collect()
    });
    let mut changes = Vec::new();
    for (n, job) in jobs.iter().enumerate() {
        let ended = repo.json(&format!("job show --wait {}", id(job)));
        assert_eq!(ended["status"], if n == 7 { "failed" } else { "completed" }, "{ended}");
        assert!(ended["patch"].as_str().unwrap().ends_with(&format!("+{n}\n")), "{ended}");
        changes.push(strings(&repo.json(&format!("job events {}", id(job)))["events"], "type"));
    }
    let log = repo.beside("home").read("log");
    let running = log.lines().scan(0, |running, line| {
        Some(*running + if line == "+" { 1 } else { -1 }).inspect(|now| *running = *now)
    });
    assert!(running.max().unwrap() <= 3 && log.lines().count() == 40);
    assert!(changes.iter().all(|types| types.last().unwrap() == "status"));
}

#[test]
fn a_recipe_fills_its_arguments_and_its_policy_is_enforced() {
    let repo = Repo::with(&[("a.txt", "a\n")])
        .with_providers(&[("one", "cat >~/prompt; echo 'Rename $1 well'")], json!({}));
    repo.text("recipe add rename --prompt 'Rename $1 to $2 for $$5'");
    assert!(repo.error("recipe run rename a", 2).contains("no value for $2"));
    repo.text("recipe run rename --wait '$2; touch x' b");
    assert!(repo.beside("home").read("prompt").ends_with("Rename $2; touch x to b for $5"));
    assert_eq!(
        repo.json("recipe add drafted --scope repo --describe 'Renaming things'")["prompt"],
        "Rename $1 well"
    );
    assert!(
        repo.path(".aictx/recipes/drafted.json").exists()
            && repo.home.join(".aictx/recipes/rename.json").exists()
    );
    assert!(
        repo.error("recipe run code-review --provider one", 1)
            .contains("does not support read_only, structured_output")
    );
    assert_eq!(repo.json("job list")["total"], 1);
    repo.text("recipe delete rename");
    assert_eq!(
        strings(&repo.json("recipe list")["recipes"], "name"),
        ["code-review", "second-opinion", "research", "drafted"]
    );
}

#[test]
fn a_write_that_fails_half_way_loses_nothing_and_gc_keeps_edits_by_hand() {
    let scripts = [
        ("one", "mkdir notes; echo x >notes/a; echo z >>z.txt; rm a.txt; echo n >b.txt"),
        ("nests", "git init -q lib; git -C lib commit -q --allow-empty -m x"),
    ];
    let repo = Repo::with(&[("a.txt", "a\n"), ("z.txt", "1\n2\n3\n4\n5\n")])
        .with_providers(&scripts, json!({}));
    let job = repo.json("job run --mode diff --wait Write");
    repo.write("notes", "mine");
    repo.replace("z.txt", "1", "mine");
    let before = repo.git("status --porcelain") + &repo.git("diff");
    assert!(repo.error(&format!("job apply {}", id(&job)), 1).contains("nothing was changed"));
    assert_eq!(repo.git("status --porcelain") + &repo.git("diff"), before);

    repo.remove("notes");
    repo.text(&format!("job apply {}", id(&job)));
    std::fs::write(format!("{}/hand", job["worktree_path"].as_str().unwrap()), "").unwrap();
    assert!(
        repo.json_with_status("job run --provider nests --wait Nest", 1)["error"]
            .as_str()
            .unwrap()
            .contains("of its own")
    );
    assert_eq!(repo.json("job gc")["removed"], json!([]));
}

#[test]
fn clean_keeps_a_worktree_that_it_cannot_read() {
    let repo = Repo::ledger().with_providers(&[("own", "echo Fine")], json!({}));
    repo.text("job run --mode ask --wait Look");
    repo.remove(".git/worktrees");
    assert!(repo.error("clean --yes", 1).contains("has work"));
}

#[test]
fn a_finding_with_an_odd_line_is_kept() {
    let answer = r#"echo '{"findings": [{"severity": "error", "file": "a.py", "line": -1, "body": "Wrong"}]}'"#;
    let repo = Repo::with(&[("a.py", "a = 1\n")]).with_providers(&[("own", answer)], json!({}));
    repo.text("job run --mode review --target a.py --wait Look");
    assert_eq!(repo.summaries("memory list --kind finding"), ["Wrong"]);
}

#[test]
fn a_removed_comment_of_sql_is_no_path() {
    let answer =
        r"printf -- '--- a/a.sql\n+++ b/a.sql\n@@ -1,2 +1 @@\n--- /api/users\n select 1;\n'";
    let repo = Repo::with(&[("a.sql", "-- /api/users\nselect 1;\n")])
        .with_providers(&[("own", answer)], json!({}));
    assert_eq!(repo.json("job run --mode diff --wait Tidy")["files"], json!(["a.sql"]));
}

#[test]
fn a_file_that_is_being_replaced_is_not_taken_into_a_job() {
    let repo = Repo::with(&[("a.txt", "a\n")])
        .with_providers(&[("one", "ls -A . sub >~/seen")], json!({}));
    for name in [".aictx-tmp1", "sub/.aictx-tmp2", "sub/new.txt"] {
        repo.write(name, "half");
    }
    repo.text("job run --wait Look");
    let seen = repo.beside("home").read("seen");
    assert!(seen.contains("new.txt") && !seen.contains(".aictx-tmp"), "{seen}");
}

#[test]
fn the_gate_runs_the_command_that_has_worked_here() {
    let repo = project(&[("one", WRITES)]);
    repo.append(
        "src/lib.rs",
        "#[test]\nfn needs_it() {\n    std::env::var(\"SHOP\").unwrap();\n}\n",
    );
    repo.commit("Need a variable");
    assert!(repo.run("env SHOP=1 cargo test").0);
    let gate = &repo.json("job run --wait Add two")["gate"];
    assert_eq!(
        (&gate["status"], &gate["commands"]),
        (&json!("passed"), &json!(["env SHOP=1 cargo test"]))
    );
}

#[test]
fn without_a_navigator_a_pair_is_a_solo_job() {
    let repo =
        Repo::with(&[("a.txt", "a\n")]).with_providers(&[("one", "echo b >>a.txt")], json!({}));
    for flags in ["--mode pair --navigator none", "--navigator none"] {
        let job = repo.json(&format!("job run {flags} --wait Add b"));
        assert_eq!((&job["mode"], &job["navigator"]), (&json!("solo"), &Value::Null));
        assert_eq!((&job["files"], &job["gate"]["status"]), (&json!(["a.txt"]), &json!("skipped")));
    }
}

#[test]
fn removing_a_job_removes_the_link_to_packages_and_no_real_folder() {
    let repo = Repo::with(&[("a.txt", "a\n"), (".gitignore", "node_modules\n")])
        .with_providers(&[("one", "echo Fine")], json!({}));
    let packages_of_a_job = || {
        let job = repo.json("job run --mode ask --wait Look");
        std::path::Path::new(job["worktree_path"].as_str().unwrap()).with_file_name("node_modules")
    };
    let real = packages_of_a_job();
    std::fs::create_dir_all(real.join("mine")).unwrap();
    repo.write("node_modules/left-pad/index.js", "");
    let link = packages_of_a_job();
    assert!(link.join("left-pad").is_dir());

    assert_eq!(repo.json("job gc")["removed"].as_array().unwrap().len(), 2);
    assert!(real.join("mine").is_dir() && repo.path("node_modules/left-pad/index.js").exists());
    assert!(!link.is_symlink());
}

fn read_resource(session: &mut Session, uri: &str) -> Value {
    let reply = session.ask("resources/read", json!({"uri": uri}));
    let text = reply["result"]["contents"][0]["text"].as_str();
    text.map_or_else(|| reply["error"].clone(), |text| serde_json::from_str(text).unwrap())
}

#[test]
fn progress_is_read_page_by_page_and_a_long_silence_is_pointed_out() {
    let talks = "printf '%s\\n' one two three; exec 3>~/pipe; sleep 600";
    let repo = Repo::with(&[("a.txt", "a\n")]).with_providers(&[("one", talks)], json!({}));
    let pipe = repo.pipe();
    let job = repo.at_time("2026-10-01T09:00:00Z").json("job run Talk");
    let _pipe = pipe.wait_for_writer();
    let later = repo.at_time("2026-10-01T09:05:00Z");
    let mut session = Session::start(&later, "full");
    let uri = format!("aictx://jobs/{}/progress", id(&job));
    while read_resource(&mut session, &uri)["total"] != 3 {}

    let first = read_resource(&mut session, &format!("{uri}?limit=2"));
    assert_eq!(strings(&first["lines"], "text"), ["one", "two"]);
    assert_eq!(
        (&first["has_more"], &first["last_line"], &first["silent_seconds"]),
        (&json!(true), &json!("three"), &json!(300))
    );
    let second = read_resource(&mut session, &format!("{uri}?cursor={}", first["next_cursor"]));
    assert_eq!(
        (strings(&second["lines"], "text"), &second["has_more"]),
        (vec!["three".into()], &json!(false))
    );
    assert!(later.text(&format!("job progress {}", id(&job))).contains("silent for 5 minutes"));

    repo.text(&format!("job cancel {}", id(&job)));
    let last = read_resource(&mut session, &format!("{uri}?cursor={}", second["next_cursor"]));
    assert_eq!(
        (&last["status"], &last["lines"], &last["next_cursor"], &last["silent_seconds"]),
        (&json!("cancelled"), &json!([]), &second["next_cursor"], &Value::Null)
    );
}

#[test]
fn an_unknown_recipe_is_answered_with_those_that_exist() {
    let repo = Repo::ledger();
    repo.text("recipe add tidy --prompt Tidy");
    let available = json!(["code-review", "second-opinion", "research", "tidy"]);
    let mut session = Session::start(&repo, "full");
    let resource = read_resource(&mut session, "aictx://recipes/tidi");
    assert_eq!(resource["code"], -32002);
    for error in [
        &repo.json_with_status("recipe run tidi", 1)["error"],
        &session.call("recipe_run", json!({"id": "tidi"}))["error"],
        &resource["data"],
    ] {
        assert_eq!(
            (&error["kind"], &error["available_recipes"]),
            (&json!("not_found"), &available)
        );
    }
}

#[test]
fn every_guide_in_the_catalogue_is_its_page_of_the_manual() {
    let repo = Repo::ledger();
    let mut session = Session::start(&repo, "core");
    let guides = read_resource(&mut session, "aictx://guides")["guides"].take();
    assert_eq!(strings(&guides, "name")[0], "caller");
    assert!(strings(&guides, "name").contains(&"jobs".into()));
    for (name, uri) in strings(&guides, "name").iter().zip(strings(&guides, "uri")).skip(1) {
        let page = crate::support::project_path(&format!("docs/{name}.md"));
        for uri in [format!("{uri}.md#modes"), uri] {
            let reply = session.ask("resources/read", json!({"uri": uri}));
            assert_eq!(
                reply["result"]["contents"][0]["text"],
                std::fs::read_to_string(&page).unwrap()
            );
        }
    }
    assert_eq!(read_resource(&mut session, "aictx://guides/none")["code"], -32002);
}
