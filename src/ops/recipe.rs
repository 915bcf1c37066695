//! `recipe add`, `list`, `show`, `delete` and `run`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::block::{Block, Table};
use super::job::Options;
use super::paging::Paging;
use super::reply::{Output, Reply};
use super::{Choices, Request};
use crate::base::settings::Settings;
use crate::base::{Error, Result, text};
use crate::runner::jobs::{JobSpec, Mode};
use crate::runner::provider::{Ability, Provider};
use crate::runner::recipes;
use crate::runner::recipes::{Catalog, Recipe, Scope};
use crate::workspace::Context;

const CHOICES: Choices = |context| {
    let choice = |recipe: &Recipe| (recipe.name.clone(), row(recipe).join("  "));
    Catalog::load(context).recipes.iter().map(choice).collect()
};

/// The scopes that a caller can name.
#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum ScopeParameter {
    #[default]
    User,
    Repo,
}

impl From<ScopeParameter> for Scope {
    fn from(given: ScopeParameter) -> Self {
        match given {
            ScopeParameter::User => Self::User,
            ScopeParameter::Repo => Self::Repo,
        }
    }
}

fn row(recipe: &Recipe) -> [String; 3] {
    let about = if recipe.description.is_empty() { &recipe.prompt } else { &recipe.description };
    [recipe.name.clone(), recipe.scope.to_string(), text::line(about, 100)]
}

fn recipe_reply(recipe: Recipe) -> Output<Recipe> {
    let heading = format!("{} ({})\n\n", recipe.name, recipe.scope);
    let prompt = Block::Verbatim(format!("{}\n", recipe.prompt));
    let mut reply = Output::new(recipe, heading);
    reply.push(prompt);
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
    /// That provider's model
    model: Option<String>,
    /// The mode of its jobs [default: solo, or ask if it is read-only]
    mode: Option<Mode>,
    /// Run it only with a provider that cannot write, and replay it on unchanged content
    #[serde(default)]
    read_only: bool,
    /// Whose it is [default: user]
    #[serde(default)]
    scope: ScopeParameter,
    /// Replace a recipe of this name
    #[serde(default)]
    force: bool,
}

impl Request for Add {
    const POSITIONAL: Option<&'static str> = Some("id");

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let mut recipe = Recipe {
            name: self.id,
            scope: self.scope.into(),
            mode: self.mode.unwrap_or(if self.read_only { Mode::Ask } else { Mode::Solo }),
            policy: Vec::from_iter(self.read_only.then_some(Ability::ReadOnly)),
            ..Recipe::default()
        };
        if recipe.exists(context)? && !self.force {
            return Err(Error::invalid(
                format!("there is a recipe {} already", recipe.name),
                "--force replaces it",
            ));
        }
        match (self.prompt, self.describe) {
            (Some(prompt), None) => recipe.prompt = prompt,
            (None, Some(description)) => {
                let settings = Settings::load(context.root)?;
                let provider = Provider::choose(&settings, self.provider.as_deref(), &[])?;
                recipe.prompt =
                    recipes::ask_for_prompt(context, &provider, self.model, &description)?;
                recipe.description = description;
            }
            _ => {
                return Err(Error::usage(
                    "a recipe needs either --prompt or --describe",
                    "give one of them",
                ));
            }
        }
        recipe.save(context)?;
        // The reply shows the recipe as it was saved, which is with secrets redacted.
        Ok(recipe_reply(Recipe::find(context, &recipe.name, Some(recipe.scope))?))
    }
}

/// List the recipes: the built-in ones, yours, and this repository's
#[derive(Deserialize, JsonSchema)]
pub struct List {
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize)]
struct RecipeList {
    recipes: Vec<Recipe>,
    total: usize,
    warnings: Vec<String>,
}

impl Request for List {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let Catalog { recipes, mut warnings } = Catalog::load(context);
        warnings.extend(context.store.unreadable_folders().iter().map(ToString::to_string));
        let total = recipes.len();
        let recipes = Vec::from_iter(self.paging.cut(recipes.into_iter()));
        let table = Table::new(["name", "scope", "about"], recipes.iter().map(row));
        let list = RecipeList { recipes, total, warnings: warnings.clone() };
        Ok(Output { warnings, ..Output::table(list, table, "No recipes.") })
    }
}

/// The parameters that name a recipe.
#[derive(Deserialize, JsonSchema)]
struct RecipeParameters {
    /// The recipe's name
    id: String,
    /// Whose it is [default: yours, else the repository's]
    scope: Option<ScopeParameter>,
}

impl RecipeParameters {
    fn find(&self, context: &Context) -> Result<Recipe> {
        Recipe::find(context, &self.id, self.scope.map(Scope::from))
    }
}

/// Show a recipe
#[derive(Deserialize, JsonSchema)]
pub struct Show {
    #[serde(flatten)]
    which: RecipeParameters,
}

impl Request for Show {
    const POSITIONAL: Option<&'static str> = Some("id");
    const CHOICES: Option<Choices> = Some(CHOICES);

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        Ok(recipe_reply(self.which.find(context)?))
    }
}

/// Delete a recipe
#[derive(Deserialize, JsonSchema)]
pub struct Delete {
    #[serde(flatten)]
    which: RecipeParameters,
}

impl Request for Delete {
    const POSITIONAL: Option<&'static str> = Some("id");
    const CHOICES: Option<Choices> = Some(CHOICES);

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let recipe = self.which.find(context)?;
        recipe.delete(context)?;
        let text = format!("Deleted {}.\n", recipe.name);
        Ok(Output::new(recipe, text))
    }
}

/// Run a recipe as a job
#[derive(Deserialize, JsonSchema)]
pub struct Run {
    #[serde(flatten)]
    which: RecipeParameters,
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
        recipe.adjust_arguments(&mut self.arguments, &mut self.options.target);
        let spec = JobSpec {
            task: recipe.prompt_with(&self.arguments)?,
            mode: recipe.mode,
            recipe: Some(recipe.name),
            policy: recipe.policy,
            ..JobSpec::default()
        };
        self.options.submit(context, spec, !self.force)
    }
}
