//! Recipes: saved jobs with arguments. One holds a prompt and a mode, and never names a program.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::jobs::Mode;
use super::provider::{Ability, Ask, Provider, Sandbox};
use crate::base::process::limited::RunLimits;
use crate::base::root::Root;
use crate::base::text::counted;
use crate::base::{Error, IoContext, Result, fs, hash, redact, store_dir};
use crate::workspace::Context;

const FOLDER: &str = "recipes";
const DRAFTING_TIME: Duration = Duration::from_secs(300);

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Recipe {
    pub name: String,
    /// `builtin`, `user` or `repo`.
    pub scope: String,
    pub description: String,
    pub prompt: String,
    pub mode: Mode,
    /// What its provider must enforce.
    pub policy: Vec<Ability>,
}

fn built_in() -> [Recipe; 3] {
    use Ability::{ReadOnly, Search, StructuredOutput};
    let recipe = |name: &str, description: &str, prompt: &str, mode, policy: &[Ability]| Recipe {
        name: name.into(),
        scope: "builtin".into(),
        description: description.into(),
        prompt: prompt.into(),
        mode,
        policy: policy.into(),
    };
    [
        recipe(
            "code-review",
            "Review a target; an error fails the gate",
            "Decide whether this is fit to merge.",
            Mode::Review,
            &[ReadOnly, StructuredOutput],
        ),
        recipe(
            "second-opinion",
            "Have a question about the code answered afresh",
            "Give your own opinion, and say where you disagree: $1",
            Mode::Ask,
            &[ReadOnly],
        ),
        recipe(
            "research",
            "Get a report with sources from the web",
            "$1",
            Mode::Research,
            &[ReadOnly, StructuredOutput, Search],
        ),
    ]
}

fn base<'a>(root: &'a Root, scope: &str) -> Result<&'a Path> {
    match scope {
        "repo" => root.require_repository().map(|()| &*root.path),
        _ => root.home.as_deref().ok_or_else(|| {
            Error::invalid(
                "there is no home folder for your recipes",
                "set HOME, or pass --scope repo",
            )
        }),
    }
}

impl Recipe {
    /// The built-in ones, then the user's, then the repository's. The first of a name counts, so a
    /// stranger's recipe never stands in for one's own.
    pub fn all(root: &Root) -> (Vec<Self>, Vec<String>) {
        let (mut all, mut faults) = (Vec::from(built_in()), Vec::new());
        for scope in ["user", "repo"] {
            let folder = base(root, scope)
                .ok()
                .and_then(|base| store_dir::existing(base, FOLDER)?.read_dir().ok());
            let mut files =
                Vec::from_iter(folder.into_iter().flatten().flatten().map(|entry| entry.path()));
            files.sort();
            for path in files {
                let Some(name) =
                    path.file_name().and_then(|name| name.to_str()?.strip_suffix(".json"))
                else {
                    continue;
                };
                match serde_json::from_str(&fs::read_text(&path).unwrap_or_default()) {
                    Ok(recipe) => {
                        all.push(Self { name: name.into(), scope: scope.into(), ..recipe })
                    }
                    Err(cause) => faults.push(format!("{} is no recipe: {cause}", path.display())),
                }
            }
        }
        (all, faults)
    }

    pub fn find(root: &Root, name: &str, scope: Option<&str>) -> Result<Self> {
        let (all, faults) = Self::all(root);
        let names = Vec::from_iter(all.iter().map(|recipe| recipe.name.as_str())).join(", ");
        let file = format!("/{}.json ", store_dir::check_name("a recipe's name", name)?);
        let found = all
            .iter()
            .find(|recipe| recipe.name == name && scope.is_none_or(|scope| scope == recipe.scope));
        found.cloned().ok_or_else(|| match faults.iter().find(|fault| fault.contains(&file)) {
            Some(fault) => Error::invalid(fault, "mend or delete that file"),
            None => Error::not_found(
                format!("there is no recipe `{name}`"),
                format!("there are {names}"),
            ),
        })
    }

    /// Where it is kept. A built-in one has no such place.
    pub fn path(&self, root: &Root) -> Result<PathBuf> {
        if built_in().iter().any(|known| known.name == self.name) {
            return Err(Error::invalid(
                format!("the recipe {} is built in", self.name),
                "choose another name",
            ));
        }
        Ok(store_dir::path(
            base(root, &self.scope)?,
            &format!("{FOLDER}/{}.json", store_dir::check_name("a recipe's name", &self.name)?),
        ))
    }

    pub fn save(&self, context: &Context) -> Result<()> {
        let path = self.path(context.root)?;
        if self.scope == "repo" {
            context.store.worktree_id()?;
        }
        store_dir::make_folder(base(context.root, &self.scope)?, FOLDER)?;
        let mut kept = json!({"description": self.description, "prompt": self.prompt, "mode": self.mode, "policy": self.policy});
        redact::json(&mut kept);
        fs::replace(&path, format!("{kept:#}\n").as_bytes())
    }

    pub fn delete(&self, root: &Root) -> Result<()> {
        let path = self.path(root)?;
        std::fs::remove_file(&path).cannot("remove", &path)
    }

    /// Puts the arguments in, once, so that a `$2` inside one stays as it is. `$$` is a dollar sign.
    pub fn filled(&self, arguments: &[String]) -> Result<String> {
        let pattern = Regex::new(r"\$(\$|[1-9][0-9]?)").map_err(Error::internal)?;
        let wanted = pattern
            .captures_iter(&self.prompt)
            .filter_map(|found| found[1].parse::<usize>().ok())
            .max()
            .unwrap_or(0);
        if wanted != arguments.len() {
            let fault = if wanted > arguments.len() {
                format!("has no value for ${}", arguments.len() + 1)
            } else {
                format!("was given {}", arguments.len())
            };
            return Err(Error::usage(
                format!(
                    "the recipe {} takes {}, and {fault}",
                    self.name,
                    counted(wanted, "argument")
                ),
                format!(
                    "see `aictx recipe show {}`; quote an argument of several words",
                    self.name
                ),
            ));
        }
        let value = |found: &Captures| {
            found[1].parse::<usize>().map_or("$".into(), |number| arguments[number - 1].clone())
        };
        Ok(pattern.replace_all(&self.prompt, value).into_owned())
    }

    /// Has a provider write the prompt, in an empty folder.
    pub fn draft(context: &Context, provider: &Provider, description: &str) -> Result<String> {
        let prompt = format!(
            "Write a prompt that a coding agent will be given each time that somebody wants the following. Put $1, $2 and so on where \
             the details of each time belong. Answer with the prompt alone.\n\n{description}"
        );
        let (folder, began) =
            (tempfile::tempdir().cannot("write in", &std::env::temp_dir())?, Instant::now());
        let leash = RunLimits {
            mark: &hash::random_id(),
            deadline: Some(began + DRAFTING_TIME),
            is_cancelled: &|| context.control.is_cancelled(),
        };
        let answer = provider.ask(
            &Ask { prompt, sandbox: Sandbox::ReadOnly, ..Ask::default() },
            folder.path(),
            &leash,
            |_| {},
        )?;
        if context.store.is_enabled() {
            super::recorder::log_usage(context.store, "recipe add", provider, &answer, began);
        }
        match answer
            .fault
            .map(|fault| fault.message)
            .or(answer.text.is_empty().then(|| "it gave no answer".into()))
        {
            Some(fault) => Err(Error::invalid(
                format!("{} wrote no prompt: {fault}", provider.name),
                "try another --provider, or give --prompt",
            )),
            None => Ok(answer.text),
        }
    }
}
