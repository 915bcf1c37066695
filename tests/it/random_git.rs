//! Random git commands between writes lose no record. Each test takes a few hundred steps, or
//! `AICTX_GIT_STEPS`.

use fastrand::Rng;

use crate::support::{MONEY, Repo, strings};

const GIT_COMMANDS: &[&str] = &[
    "clean -qfdx",
    "clean -qfd",
    "clean -qffdX",
    "stash -q",
    "stash -qu",
    "stash -qa",
    "stash pop -q",
    "stash drop -q",
    "reset -q --hard",
    "reset -q --hard HEAD^",
    "checkout -q main",
    "checkout -qf main",
    "checkout -qfB topic",
    "checkout -qf --detach HEAD^",
    "checkout -qf --detach first",
    "checkout -q -- .",
    "branch -qD topic",
    "merge -q --no-edit topic",
    "rebase -q main",
    "pull -q --rebase origin main",
    "pull -q --no-rebase --no-edit origin main",
];

/// A clone with its linked work trees, and a teammate's repository that it pulls from.
struct World {
    teammate: Repo,
    /// The main one is first.
    trees: Vec<Repo>,
    random: Rng,
    /// The summary of each record, and the goal of each task.
    records: Vec<String>,
    tasks: Vec<String>,
    /// Those that were written on a commit from before sharing.
    private: Vec<String>,
}

impl World {
    fn new(is_shared: bool, seed: u64) -> Self {
        let teammate = Repo::ledger();
        teammate.git("tag first");
        if is_shared {
            teammate.text("init --agent none --portable-continuity");
            teammate.commit("Share the records");
        }
        let trees = vec![teammate.cloned("clone")];
        let (records, tasks, private) = Default::default();
        Self { teammate, trees, random: Rng::with_seed(seed), records, tasks, private }
    }

    fn step(&mut self, number: usize) {
        let index = self.random.usize(..self.trees.len());
        let tree = self.trees[index].clone();
        let name = format!("step{number}");
        let state = std::fs::read_to_string(tree.path(".aictx/continuity/portability.json"));
        if !state.is_ok_and(|state| state.contains("portable-continuity")) {
            self.private.push(name.clone());
        }
        match self.random.u8(..40) {
            0..6 => {
                let kind = self.random.choice(["note", "decision"]).unwrap();
                tree.text(&format!("memory add --kind {kind} --text {name}"));
                self.records.push(name);
            }
            6..9 => {
                tree.text(&format!("finalize --status success --task {name} --summary {name}"));
                self.records.push(name);
            }
            9 => {
                tree.text(&format!("task start {name}"));
                self.tasks.push(name);
            }
            10..13 => drop(tree.text("memory list --limit 1")),
            13..17 => {
                tree.write(&format!("file{}", number % 5), &name);
                tree.commit(&name);
            }
            17 => {
                self.teammate.text(&format!("memory add --text theirs{number}"));
                self.teammate.append(MONEY, format!("# {name}\n"));
                self.teammate.commit(&name);
            }
            18 if self.trees.len() < 4 => {
                tree.git(&format!("worktree add -q -b {name} ../{name}"));
                self.trees.push(tree.beside(&name));
            }
            19 if index > 0 => self.remove_tree(index),
            _ => try_git(&tree, self.random.choice(GIT_COMMANDS).unwrap()),
        }
    }

    fn remove_tree(&mut self, index: usize) {
        let root = self.trees.remove(index).root;
        self.trees[0].git(&format!("worktree remove --force {}", root.display()));
        try_git(&self.trees[0], &format!("branch -qD {}", root.file_name().unwrap().display()));
    }

    fn run(&mut self) {
        let steps = std::env::var("AICTX_GIT_STEPS").map_or(200, |steps| steps.parse().unwrap());
        (0..steps).for_each(|number| self.step(number));
        self.trees.iter().for_each(|tree| self.assert_has_all(tree));
    }

    #[track_caller]
    fn assert_has_all(&self, tree: &Repo) {
        let summaries = strings(&tree.records("").into(), "summary");
        let records = self.records.iter();
        let lost = Vec::from_iter(records.filter(|name| !summaries.contains(name)));
        assert!(lost.is_empty(), "{} lacks {lost:?}", tree.root.display());
        for task in &self.tasks {
            assert_eq!(tree.json(&format!("task show {task}"))["goal"], **task);
        }
    }
}

/// A command that stops half way is given up, as a user would.
fn try_git(tree: &Repo, line: &str) {
    let succeeds =
        |line: &str| tree.program("git").args(line.split(' ')).output().unwrap().status.success();
    if !succeeds(line) && !succeeds("rebase --abort") && !succeeds("merge --abort") {
        succeeds("reset -q --merge");
    }
}

#[test]
fn in_local_mode() {
    World::new(false, 1).run();
}

#[test]
fn in_team_mode_where_each_record_reaches_the_team_in_the_end() {
    let mut world = World::new(true, 2);
    world.run();
    while world.trees.len() > 1 {
        world.remove_tree(1);
    }
    let tree = &world.trees[0];
    tree.git("fetch -q");
    tree.git("checkout -qfB main origin/main");
    tree.git("clean -qfdx");
    tree.git("stash clear");
    try_git(tree, "branch -qD topic");
    tree.text("finalize --status success --summary Last");
    tree.commit("Share what git discarded");
    let newcomer = tree.cloned("newcomer");
    let summaries = strings(&newcomer.records("").into(), "summary");
    assert!(!world.private.iter().any(|name| summaries.contains(name)));
    world.records.retain(|name| !world.private.contains(name));
    world.tasks.retain(|name| !world.private.contains(name));
    world.assert_has_all(&newcomer);
}
