//! `recipe add`, `list`, `show`, `delete` and `run`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::block::{Block, Table};
use super::job::Options;
use super::paging::Paging;
use super::{Choices, Plain, Reply, Request};
use crate::base::settings::Settings;
use crate::base::{Error, Result, text};
use crate::runner::jobs::{Mode, Order};
use crate::runner::provider::{Ability, Provider};
use crate::runner::recipes::Recipe;
use crate::workspace::Context;

const CHOICES: Choices = |context| {
    Recipe::all(context.root)
        .0
        .iter()
        .map(|recipe| (recipe.name.clone(), row(recipe).join("  ")))
        .collect()
};

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Scope {
    #[default]
    User,
    Repo,
}

impl Scope {
    fn name(self) -> &'static str {
        ["user", "repo"][self as usize]
    }
}

fn row(recipe: &Recipe) -> [String; 3] {
    let about = if recipe.description.is_empty() { &recipe.prompt } else { &recipe.description };
    [recipe.name.clone(), recipe.scope.clone(), text::line(about, 100)]
}

fn shown(recipe: &Recipe) -> Plain {
    let mut reply = Plain::new(json!(recipe), format!("{} ({})\n\n", recipe.name, recipe.scope));
    reply.push(Block::Verbatim(format!("{}\n", recipe.prompt)));
    reply
}

/// Save a prompt as a job to run again, with $1, $2 for its arguments
#[derive(Deserialize, JsonSchema)]
pub struct Add {
    /// The recipe's name
    id: String,
    /// Its prompt
    prompt: Option<String>,
    /// What it is for, to have a provider write the prompt
    describe: Option<String>,
    /// That provider [default: the first installed]
    provider: Option<String>,
    /// The mode of its jobs [default: solo, or ask if it is read-only]
    mode: Option<Mode>,
    /// Run it only with a provider that cannot write, and replay it on unchanged content
    #[serde(default)]
    read_only: bool,
    /// Whose it is [default: user]
    #[serde(default)]
    scope: Scope,
    /// Replace a recipe of this name
    #[serde(default)]
    force: bool,
}

impl Request for Add {
    const POSITIONAL: Option<&'static str> = Some("id");

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let mut recipe = Recipe {
            name: self.id,
            scope: self.scope.name().into(),
            mode: self.mode.unwrap_or(if self.read_only { Mode::Ask } else { Mode::Solo }),
            policy: Vec::from_iter(self.read_only.then_some(Ability::ReadOnly)),
            ..Recipe::default()
        };
        if recipe.path(context.root)?.exists() && !self.force {
            return Err(Error::invalid(
                format!("there is a recipe {} already", recipe.name),
                "--force replaces it",
            ));
        }
        (recipe.prompt, recipe.description) = match (self.prompt, self.describe) {
            (Some(prompt), None) => (prompt, String::new()),
            (None, Some(description)) => {
                let provider =
                    Provider::choose(&Settings::of(context.root)?, self.provider.as_deref(), &[])?;
                (Recipe::draft(context, &provider, &description)?, description)
            }
            _ => {
                return Err(Error::usage(
                    "a recipe needs either --prompt or --describe",
                    "give one of them",
                ));
            }
        };
        recipe.save(context)?;
        Ok(shown(&Recipe::find(context.root, &recipe.name, Some(&recipe.scope))?))
    }
}

/// List the recipes: the built-in ones, yours, and this repository's
#[derive(Deserialize, JsonSchema)]
pub struct List {
    #[serde(flatten)]
    paging: Paging,
}

impl Request for List {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let (all, warnings) = Recipe::all(context.root);
        let json = json!({"recipes": self.paging.cut(all.iter()).map(|recipe| json!(recipe)).collect::<Value>(), "total": all.len(), "warnings": warnings});
        Ok(Plain {
            warnings,
            ..Plain::table(
                json,
                Table::new(["name", "scope", "about"], self.paging.cut(all.iter()).map(row)),
                "No recipes.",
            )
        })
    }
}

#[derive(Deserialize, JsonSchema)]
struct Which {
    /// The recipe's name
    id: String,
    /// Whose it is [default: yours, else the repository's]
    scope: Option<Scope>,
}

impl Which {
    fn find(&self, context: &Context) -> Result<Recipe> {
        Recipe::find(context.root, &self.id, self.scope.map(Scope::name))
    }
}

/// Show a recipe
#[derive(Deserialize, JsonSchema)]
pub struct Show {
    #[serde(flatten)]
    which: Which,
}

impl Request for Show {
    const POSITIONAL: Option<&'static str> = Some("id");
    const CHOICES: Option<Choices> = Some(CHOICES);

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        Ok(shown(&self.which.find(context)?))
    }
}

/// Delete a recipe
#[derive(Deserialize, JsonSchema)]
pub struct Delete {
    #[serde(flatten)]
    which: Which,
}

impl Request for Delete {
    const POSITIONAL: Option<&'static str> = Some("id");
    const CHOICES: Option<Choices> = Some(CHOICES);

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let recipe = self.which.find(context)?;
        recipe
            .delete(context.root)
            .map(|()| Plain::new(json!(recipe), format!("Deleted {}.\n", recipe.name)))
    }
}

/// Run a recipe as a job
#[derive(Deserialize, JsonSchema)]
pub struct Run {
    #[serde(flatten)]
    which: Which,
    /// The values of $1, $2 and so on
    #[serde(default)]
    arguments: Vec<String>,
    /// Run it even if an earlier job has the answer
    #[serde(default)]
    force: bool,
    #[serde(flatten)]
    options: Options,
}

impl Request for Run {
    const POSITIONAL: Option<&'static str> = Some("id");
    const CHOICES: Option<Choices> = Some(CHOICES);
    const TRAILING: Option<&'static str> = Some("arguments");

    fn run(mut self, context: &Context) -> Result<impl Reply + 'static> {
        let recipe = self.which.find(context)?;
        match (recipe.scope.as_str(), recipe.mode) {
            ("builtin", Mode::Review) if self.options.target.is_none() => {
                self.options.target = self.arguments.pop()
            }
            ("builtin", Mode::Ask | Mode::Research) if self.arguments.len() > 1 => {
                self.arguments = vec![self.arguments.join(" ")]
            }
            _ => {}
        }
        let order = Order {
            task: recipe.filled(&self.arguments)?,
            mode: recipe.mode,
            recipe: Some(recipe.name),
            policy: recipe.policy,
            ..Order::default()
        };
        self.options.submit(context, order, !self.force)
    }
}
