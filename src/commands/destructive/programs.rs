//! The programs that cannot be undone, and with which arguments.

use crate::base::words;
use crate::commands::step::Step;

const SQL_CLIENTS: &[&str] = &["psql", "mysql", "mariadb", "sqlite3", "sqlcmd", "Invoke-Sqlcmd"];

/// `input` is what the command reads.
pub fn destroys(step: &Step, input: &str) -> bool {
    let given = Arguments(&step.arguments);
    match step.program.as_str() {
        "rm" => {
            let is_many =
                step.arguments.iter().any(|word| word.contains(['*', '`']) || word.contains("$("));
            given.forces() || given.has_flag(&['r', 'R']) || given.has(&["--recursive"]) || is_many
        }
        "git" => git_command(step).is_some_and(|(name, rest)| git_destroys(name, &Arguments(rest))),
        "find" => given.has(&["-delete"]),
        "rsync" => {
            given.has_start(&["--delete"]) && !given.has_flag(&['n']) && !given.has(&["--dry-run"])
        }
        "dd" => given.has_start(&["of="]),
        "kubectl" => given.has(&["delete"]) && !given.has_start(&["--dry-run", "can-i"]),
        "terraform" | "tofu" => given.has(&["destroy", "-destroy"]) && !given.has(&["plan"]),
        "docker" | "docker-compose" | "podman" => {
            given.has(&["down"]) && given.has(&["-v", "--volumes"])
        }
        "aws" => given.has(&["s3"]) && given.has(&["rm", "rb"]),
        "redis-cli" => step.arguments.iter().any(|word| word.to_lowercase().starts_with("flush")),
        client if SQL_CLIENTS.contains(&client) => {
            step.arguments.iter().map(String::as_str).chain([input]).any(|sql| {
                let sql = sql.to_lowercase();
                let has = |wanted| words::names(&sql).any(|word| word == wanted);
                sql.contains(' ')
                    && (has("drop") || has("truncate") || (has("delete") && !has("where")))
            })
        }
        program => ["shred", "dropdb", "mkfs"].contains(&program) || program.starts_with("mkfs."),
    }
}

/// Git's subcommand, and the arguments after it.
pub fn git_command(step: &Step) -> Option<(&str, &[String])> {
    let mut words = Some(&step.arguments[..]).filter(|_| step.program == "git")?;
    loop {
        let (word, rest) = words.split_first()?;
        if !word.starts_with('-') {
            return Some((word, rest));
        }
        let has_value = ["-C", "-c", "--git-dir", "--work-tree"].contains(&word.as_str());
        words = rest.get(usize::from(has_value)..)?;
    }
}

/// The arguments of one command.
struct Arguments<'a>(&'a [String]);

impl Arguments<'_> {
    fn has(&self, words: &[&str]) -> bool {
        self.0.iter().any(|word| words.contains(&word.as_str()))
    }

    fn has_flag(&self, letters: &[char]) -> bool {
        self.0.iter().any(|it| it.starts_with('-') && !it.starts_with("--") && it.contains(letters))
    }

    fn has_start(&self, starts: &[&str]) -> bool {
        self.0.iter().any(|word| starts.iter().any(|start| word.starts_with(start)))
    }

    fn forces(&self) -> bool {
        self.has_flag(&['f']) || self.has(&["--force"])
    }
}

fn git_destroys(command: &str, given: &Arguments) -> bool {
    let first = given.0.first().map_or("", String::as_str);
    let is_dry = given.has_flag(&['n']) || given.has(&["--dry-run"]);
    let deletes = given.has_flag(&['d']) || given.has(&["--delete"]);
    match command {
        "reset" => given.has(&["--hard"]),
        "clean" => given.forces() && !is_dry,
        "rm" => given.forces() && !is_dry && !given.has(&["--cached"]),
        "push" => {
            !is_dry
                && (given.forces()
                    || deletes
                    || given.has_start(&["+", ":", "--force", "--mirror"]))
        }
        "checkout" if first.starts_with("-b") && !given.has(&["-f", "--force"]) => false,
        // With a revision and a path, it overwrites that path.
        "checkout" => {
            given.forces()
                || given.has(&["--", "."])
                || (given.0.len() > 1 && !given.has_start(&["-"]))
        }
        "switch" => given.forces() || given.has(&["--discard-changes"]),
        "branch" => given.has_flag(&['D']) || (given.forces() && deletes),
        "stash" => ["drop", "clear"].contains(&first),
        "worktree" => first == "remove" && given.forces(),
        "restore" => {
            !given.has(&["--staged", "-S"]) || given.has(&["--worktree"]) || given.has_flag(&['W'])
        }
        _ => false,
    }
}
