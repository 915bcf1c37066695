//! Recipes: saved jobs with arguments. A recipe holds a prompt and a mode, and never names a program.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::time::{Duration, Instant};

use itertools::Itertools;
use regex::{Captures, Regex};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use super::jobs::{JobSpec, Mode};
use super::provider::{Ability, Need, Provider, ProviderRequest, Sandbox};
use super::usage;
use crate::base::process::limited::RunLimits;
use crate::base::root::Root;
use crate::base::text::counted;
use crate::base::{Error, IoContext, Result, fs, hash, json, redact, store_dir};
use crate::store::RECIPES;
use crate::workspace::Context;

const DRAFTING_TIME: Duration = Duration::from_secs(300);
/// `$1` to `$99`, or `$$`.
const PLACEHOLDER: &str = r"\$(\$|[1-9][0-9]?)";

/// Where a recipe comes from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Scope {
    Builtin,
    /// `~/.aictx/recipes/`.
    #[default]
    User,
    /// The repository's `.aictx/recipes/`.
    Repo,
}

/// A saved job. Its name and scope follow from where its file is, whatever the file says.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Recipe {
    pub name: String,
    #[serde(deserialize_with = "ignore_stated_scope")]
    pub scope: Scope,
    pub description: String,
    pub prompt: String,
    pub mode: Mode,
    /// What its provider must enforce.
    pub policy: Vec<Need>,
    /// The JSON Schema that its answer must have.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schema: Option<Map<String, Value>>,
}

fn ignore_stated_scope<'de, D: Deserializer<'de>>(given: D) -> Result<Scope, D::Error> {
    String::deserialize(given).map(|_| Scope::default())
}

/// What is written to a recipe's file.
#[derive(Serialize)]
struct RecipeFile<'a> {
    description: &'a str,
    prompt: &'a str,
    mode: Mode,
    policy: &'a [Need],
    #[serde(skip_serializing_if = "Option::is_none")]
    schema: Option<&'a Map<String, Value>>,
}

/// The key that an unknown name adds to its error.
#[derive(Serialize)]
struct Available<'a> {
    available_recipes: Vec<&'a str>,
}

/// Every recipe that can be used here.
pub struct Catalog {
    /// The built-in ones, then the user's, then the repository's. The first of a name counts, so a
    /// recipe from a cloned repository never replaces the user's own.
    pub recipes: Vec<Recipe>,
    /// One for each file that could not be read as a recipe.
    pub warnings: Vec<String>,
}

impl Catalog {
    pub fn load(context: &Context) -> Self {
        let mut catalog = Self { recipes: built_in().into(), warnings: Vec::new() };
        for scope in [Scope::User, Scope::Repo] {
            for path in files_of(context, scope) {
                catalog.read_file(&path, scope);
            }
        }
        catalog
    }

    fn read_file(&mut self, path: &Path, scope: Scope) {
        let name = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".json"));
        let Some(name) = name else { return };
        let text = fs::read_text(path).unwrap_or_default();
        match jsonc_parser::parse_to_serde_value(&text, &json::lenient()) {
            Ok(recipe) => self.recipes.push(Recipe { name: name.into(), scope, ..recipe }),
            Err(cause) => {
                self.warnings.push(format!("{} is not a valid recipe: {cause}", path.display()))
            }
        }
    }
}

fn built_in() -> [Recipe; 3] {
    use Ability::{ReadOnly, Search, StructuredOutput};
    [
        Recipe {
            name: "code-review".into(),
            scope: Scope::Builtin,
            description: "Review a target; an error fails the gate".into(),
            prompt: "Decide whether this is fit to merge.".into(),
            mode: Mode::Review,
            policy: vec![ReadOnly.into(), StructuredOutput.into()],
            schema: None,
        },
        Recipe {
            name: "second-opinion".into(),
            scope: Scope::Builtin,
            description: "Have a question about the code answered afresh".into(),
            prompt: "Give your own opinion, and say where you disagree: $1".into(),
            mode: Mode::Ask,
            policy: vec![ReadOnly.into()],
            schema: None,
        },
        Recipe {
            name: "research".into(),
            scope: Scope::Builtin,
            description: "Get a report with sources from the web".into(),
            prompt: "$1".into(),
            mode: Mode::Research,
            policy: vec![ReadOnly.into(), StructuredOutput.into(), Search.into()],
            schema: None,
        },
    ]
}

fn home(root: &Root) -> Result<&Path> {
    root.home.as_deref().ok_or_else(|| {
        Error::invalid("there is no home folder for your recipes", "set HOME, or pass --scope repo")
    })
}

/// What a scope's folder of recipes holds, in order.
fn files_of(context: &Context, scope: Scope) -> Vec<PathBuf> {
    if scope == Scope::Repo {
        let names = context.store.names_in(RECIPES).into_iter().filter(|_| !context.root.is_home());
        return names
            .filter_map(|name| context.store.existing(&format!("{RECIPES}/{name}")))
            .collect();
    }
    let folder = home(context.root).ok().and_then(|home| store_dir::existing(home, RECIPES));
    let Some(entries) = folder.and_then(|folder| folder.read_dir().ok()) else { return Vec::new() };
    entries.flatten().map(|entry| entry.path()).sorted().collect()
}

fn check_name(name: &str) -> Result<&str> {
    store_dir::check_name("a recipe's name", name)
}

impl Recipe {
    pub fn find(context: &Context, name: &str, scope: Option<Scope>) -> Result<Self> {
        let Catalog { mut recipes, warnings } = Catalog::load(context);
        let file = format!("{MAIN_SEPARATOR}{}.json ", check_name(name)?);
        recipes.retain(|recipe| scope.is_none_or(|scope| scope == recipe.scope));
        if let Some(recipe) = recipes.iter().find(|recipe| recipe.name == name) {
            return Ok(recipe.clone());
        }
        if let Some(warning) = warnings.iter().find(|warning| warning.contains(&file)) {
            return Err(Error::invalid(warning, "correct or delete that file"));
        }
        let names = recipes.iter().map(|recipe| recipe.name.as_str()).unique().collect_vec();
        let hint = if names.is_empty() {
            "that scope has no recipes; leave out --scope to look in all".into()
        } else {
            format!("the recipes are {}", names.join(", "))
        };
        let error = Error::not_found(format!("there is no recipe `{name}`"), hint);
        Err(error.with_details(Available { available_recipes: names }))
    }

    /// A job of this recipe, with no options yet.
    pub fn job_spec(&self, task: String) -> JobSpec {
        JobSpec {
            task,
            mode: self.mode,
            recipe: Some(self.name.clone()),
            policy: self.policy.clone(),
            schema: self.schema.clone(),
            ..JobSpec::default()
        }
    }

    /// The path of its file under `.aictx/`. A built-in name has none, and gives an error.
    fn file(&self) -> Result<String> {
        if built_in().iter().any(|known| known.name == self.name) {
            return Err(Error::invalid(
                format!(
                    "the recipe {} is built in, so it cannot be replaced or deleted",
                    self.name
                ),
                "give your own recipe another name",
            ));
        }
        Ok(format!("{RECIPES}/{}.json", check_name(&self.name)?))
    }

    pub fn exists(&self, context: &Context) -> Result<bool> {
        let file = self.file()?;
        if self.scope == Scope::Repo {
            context.root.require_repository()?;
            return Ok(context.store.existing(&file).is_some());
        }
        Ok(store_dir::path(home(context.root)?, &file).exists())
    }

    pub fn save(&self, context: &Context) -> Result<()> {
        let Self { description, prompt, mode, policy, schema, .. } = self;
        let file = RecipeFile { description, prompt, mode: *mode, policy, schema: schema.as_ref() };
        let mut content = json::value(file);
        if self.scope == Scope::Repo {
            return context.store.save_json(&self.file()?, content);
        }
        redact::json(&mut content);
        let path = store_dir::make_room_for(home(context.root)?, &self.file()?)?;
        fs::replace(&path, format!("{content:#}\n").as_bytes())
    }

    pub fn delete(&self, context: &Context) -> Result<()> {
        let file = self.file()?;
        if self.scope == Scope::Repo {
            return context.store.remove(&file);
        }
        let path = store_dir::path(home(context.root)?, &file);
        fs::remove(&path).cannot("remove", &path)
    }

    /// The built-in recipes take their arguments loosely. The last one of a review is its target, and
    /// the words of a question need no quotes.
    pub fn adjust_arguments(&self, arguments: &mut Vec<String>, target: &mut Option<String>) {
        match (self.scope, self.mode) {
            (Scope::Builtin, Mode::Review) if target.is_none() => *target = arguments.pop(),
            (Scope::Builtin, Mode::Ask | Mode::Research) if arguments.len() > 1 => {
                *arguments = vec![arguments.join(" ")];
            }
            _ => {}
        }
    }

    /// The prompt with the arguments in place of `$1`, `$2` and so on. There is one pass, so a `$2`
    /// inside an argument stays as it is. `$$` is a dollar sign.
    pub fn prompt_with(&self, arguments: &[String]) -> Result<String> {
        let pattern = Regex::new(PLACEHOLDER).map_err(Error::internal)?;
        let wanted = self.argument_count();
        if wanted != arguments.len() {
            return Err(self.wrong_argument_count(wanted, arguments.len()));
        }
        let replacement = |found: &Captures| match argument_number(found) {
            Some(number) => arguments[number - 1].clone(),
            None => "$".to_owned(),
        };
        Ok(pattern.replace_all(&self.prompt, replacement).into_owned())
    }

    /// How many arguments its prompt takes.
    pub fn argument_count(&self) -> usize {
        let highest = |pattern: Regex| {
            pattern.captures_iter(&self.prompt).filter_map(|found| argument_number(&found)).max()
        };
        Regex::new(PLACEHOLDER).ok().and_then(highest).unwrap_or(0)
    }

    /// Whether it has no mode and no need that only a job can enforce.
    pub fn is_plain_prompt(&self) -> bool {
        self.mode == Mode::Solo && self.policy.is_empty() && self.schema.is_none()
    }

    fn wrong_argument_count(&self, wanted: usize, given: usize) -> Error {
        let name = &self.name;
        let takes = counted(wanted, "argument");
        let mut message = format!("the recipe {name} takes {takes}, but was given {given}");
        if wanted > given {
            message += &format!(", so there is no value for ${}", given + 1);
        }
        Error::usage(
            message,
            format!("see `aictx recipe show {name}`; quote an argument of several words"),
        )
    }
}

fn argument_number(placeholder: &Captures) -> Option<usize> {
    placeholder[1].parse().ok()
}

/// Runs a provider in an empty folder, to have it write a recipe's prompt from a description.
pub fn ask_for_prompt(
    context: &Context,
    provider: &Provider,
    model: Option<String>,
    description: &str,
) -> Result<String> {
    let prompt = format!(
        "Write a prompt that a coding agent will be given each time that somebody wants the \
         following. Put $1, $2 and so on where the details of each time belong. Answer with the \
         prompt alone.\n\n{description}"
    );
    let request =
        ProviderRequest { prompt, model, sandbox: Sandbox::ReadOnly, ..ProviderRequest::default() };
    let folder = tempfile::tempdir().cannot("write in", &std::env::temp_dir())?;
    let began = Instant::now();
    let limits = RunLimits {
        mark: &hash::random_id(),
        deadline: Some(began + DRAFTING_TIME),
        is_cancelled: &|| context.control.is_cancelled(),
    };
    let answer = provider.run_headless(&request, folder.path(), &limits, |_| {})?;
    if context.store.is_enabled() {
        usage::log_call(context.store, "recipe add", provider, &answer, began);
    }
    let problem = match answer.fault {
        Some(fault) => fault.message,
        None if answer.text.is_empty() => "it gave no answer".into(),
        None => return Ok(answer.text),
    };
    Err(Error::invalid(
        format!("{} wrote no prompt: {problem}", provider.name),
        "try another --provider, or give --prompt",
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_are_put_in_once() {
        let recipe =
            Recipe { name: "pay".into(), prompt: "Pay $$$1 to $2".into(), ..Recipe::default() };
        assert_eq!(recipe.prompt_with(&["$2".into(), "Ann".into()]).unwrap(), "Pay $$2 to Ann");
        assert_eq!(
            recipe.prompt_with(&["5".into()]).unwrap_err().message,
            "the recipe pay takes 2 arguments, but was given 1, so there is no value for $2"
        );
    }

    #[test]
    fn a_file_may_state_any_scope() {
        let recipe: Recipe = serde_json::from_str(r#"{"scope": "team", "prompt": "Go"}"#).unwrap();
        assert_eq!(recipe.prompt, "Go");
    }
}
