//! Measures how components depend on each other, from what the caller says and from their code.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::Serialize;
use serde_json::Value;

use super::items;
use super::scores::round;
use crate::base::{Error, RepoPath, Result, fs, words};
use crate::map::Role;
use crate::think::step::Inputs;
use crate::workspace::Context;

const MOST_FILES_OF_A_COMPONENT: usize = 300;

/// One component in the result of `architecture_analysis`.
#[derive(Serialize)]
pub struct ComponentCoupling {
    name: String,
    depends_on: Vec<String>,
    /// How many components depend on it.
    afferent: usize,
    /// How many it depends on.
    efferent: usize,
    /// The share of `efferent` in the sum of the two.
    instability: f64,
}

/// The names in a component's files.
#[derive(Default)]
struct Vocabulary {
    defined: Vec<Definition>,
    /// For each file, every name that occurs in it.
    mentioned: Vec<FxHashSet<String>>,
}

/// A top-level symbol.
struct Definition {
    symbol: String,
    /// The names of its file and of that file's folder, one of which an import would mention.
    modules: [String; 2],
}

pub fn measure(context: &Context, inputs: &Inputs) -> Result<Vec<ComponentCoupling>> {
    let components = items::list(inputs, &["components"])?;
    let names = components.iter().map(items::name).collect_vec();
    let vocabularies: Vec<_> =
        components.iter().map(|component| Vocabulary::load(context, component)).try_collect()?;
    let mut outgoing = Vec::new();
    for (index, component) in components.iter().enumerate() {
        let mut used = items::dependencies(components, component);
        for (name, other) in names.iter().zip(&vocabularies) {
            if vocabularies[index].uses(other) {
                used.push(name.clone());
            }
        }
        outgoing.push(used.into_iter().filter(|name| *name != names[index]).unique().collect_vec());
    }
    let coupling = |(name, depends_on): (String, &Vec<String>)| {
        let afferent = outgoing.iter().filter(|used| used.contains(&name)).count();
        let efferent = depends_on.len();
        let instability = round(efferent as f64 / (afferent + efferent).max(1) as f64);
        ComponentCoupling { name, depends_on: depends_on.clone(), afferent, efferent, instability }
    };
    Ok(names.into_iter().zip(&outgoing).map(coupling).collect())
}

impl Vocabulary {
    /// Reads the code at a component's `path`, else at its name. It fails if the component is
    /// clearly meant as a path and has no code.
    fn load(context: &Context, component: &Value) -> Result<Self> {
        let map = context.code.map()?;
        let mut vocabulary = Self::default();
        let given = component["path"].as_str().map_or(items::name(component), Into::into);
        let Some(path) = RepoPath::new(&given).filter(|path| !path.is_empty()) else {
            return Ok(vocabulary);
        };
        let files = map.files.iter().filter(|file| {
            (file.path == path || file.path.is_in(&path)) && Role::from_path(&file.path).is_code()
        });
        for file in files.take(MOST_FILES_OF_A_COMPONENT) {
            let modules =
                [file.path.name().split('.').next(), file.path.folder().rsplit('/').next()]
                    .map(|name| name.unwrap_or_default().to_owned());
            for symbol in map.outline(file).unwrap_or_default().symbols {
                if symbol.parent.is_none() {
                    let symbol = symbol.name().to_owned();
                    vocabulary.defined.push(Definition { symbol, modules: modules.clone() });
                }
            }
            let text = context
                .on_disk(&file.path)
                .and_then(|file| fs::read_text(&file))
                .unwrap_or_default();
            vocabulary.mentioned.push(words::names(&text).map(Into::into).collect());
        }
        let is_meant_as_path =
            component.get("path").is_some() || (component.is_string() && path.contains('/'));
        if is_meant_as_path && vocabulary.mentioned.is_empty() {
            return Err(Error::not_found(
                format!("the map has no code at {path}"),
                "name a file or folder from the root, or give the component as {name, dependencies}",
            ));
        }
        Ok(vocabulary)
    }

    /// Whether one of its files names both a symbol of `other` and that symbol's file or folder.
    /// A symbol that both define does not count.
    fn uses(&self, other: &Self) -> bool {
        let is_own = |symbol: &str| self.defined.iter().any(|own| own.symbol == symbol);
        let is_imported = |Definition { symbol, modules }: &Definition| {
            self.mentioned.iter().any(|names| {
                names.contains(symbol) && modules.iter().any(|module| names.contains(module))
            })
        };
        other
            .defined
            .iter()
            .any(|definition| !is_own(&definition.symbol) && is_imported(definition))
    }
}
