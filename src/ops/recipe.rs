//! `recipe add`, `list`, `show`, `delete` and `run`.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::block::{Block, Table};
use super::job::Options;
use super::paging::Paging;
use super::reply::{Output, Reply};
use super::{Choices, Request};
use crate::base::settings::Settings;
use crate::base::{Error, Result, text};
use crate::runner::jobs::Mode;
use crate::runner::provider::{Ability, Need, Provider};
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
    let mut heading = format!("{} ({})\n  mode: {}\n", recipe.name, recipe.scope, recipe.mode);
    if !recipe.policy.is_empty() {
        heading += &format!("  needs: {}\n", recipe.policy.iter().join(", "));
    }
    if let Some(schema) = &recipe.schema {
        heading += &format!("  schema: {}\n", Value::Object(schema.clone()));
    }
    heading.push('\n');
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
    /// The mode of its jobs [default: solo, or ask if it is read-only or has a schema]
    mode: Option<Mode>,
    /// Run it only with a provider that cannot write, and replay it on unchanged content
    #[serde(default)]
    read_only: bool,
    /// What its provider must enforce, such as approval.never, max_turns.20 or 'version.>=2.1'
    #[serde(default)]
    needs: Vec<String>,
    /// The JSON Schema of its answer
    schema: Option<Value>,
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
        let words = self.needs.iter().flat_map(|list| list.split(',')).map(str::trim);
        let mut policy = words.map(|word| Need::from(word.to_owned())).collect_vec();
        let read_only = Need::from(Ability::ReadOnly);
        if self.read_only && !policy.contains(&read_only) {
            policy.insert(0, read_only.clone());
        }
        let only_answers = policy.contains(&read_only) || self.schema.is_some();
        let mut recipe = Recipe {
            name: self.id,
            scope: self.scope.into(),
            mode: self.mode.unwrap_or(if only_answers { Mode::Ask } else { Mode::Solo }),
            policy,
            schema: self.schema.map(schema_object).transpose()?,
            ..Recipe::default()
        };
        recipe.job_spec(String::new()).check_demands()?;
        if recipe.exists(context)? && !self.force {
            return Err(Error::invalid(
                format!("there is a recipe {} already", recipe.name),
                "add --force to replace it",
            ));
        }
        match (self.prompt, self.describe) {
            (Some(prompt), None) => recipe.prompt = prompt,
            (None, Some(description)) => {
                let settings = Settings::load(context.root)?;
                let needs = Need::of_options(self.model.as_deref(), None);
                let provider = Provider::choose(&settings, self.provider.as_deref(), &needs)?;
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

fn schema_object(given: Value) -> Result<Map<String, Value>> {
    let parsed = match given {
        Value::String(text) => serde_json::from_str(&text),
        value => serde_json::from_value(value),
    };
    parsed.map_err(|cause| {
        Error::usage(
            format!("--schema is not a JSON object: {cause}"),
            r#"give the schema itself, as in --schema "$(cat schema.json)""#,
        )
    })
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
        Ok(Output { warnings, ..self.paging.table(list, table, total, "No recipes.") })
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
        let text = format!("Deleted the recipe {}.\n", recipe.name);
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
        let spec = recipe.job_spec(recipe.prompt_with(&self.arguments)?);
        self.options.submit(context, spec, !self.force)
    }
}
