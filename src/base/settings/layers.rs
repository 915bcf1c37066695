//! Merging the settings from their files and the environment, and checking each value.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::file;
use super::file::Entry;
use super::keys::{Program, Settings};
use crate::base::root::Root;
use crate::base::{Error, Result, fs, json, path, store_dir, text};

pub(super) const FILE: &str = "config.json";

/// Holds the value of `--config-file`, so that jobs and hooks inherit it.
pub const NAMED_FILE: &str = "AICTX_CONFIG_FILE";

/// The keys that a repository's file may set. That file comes from strangers, so it may name no
/// program and no source of one.
const REPOSITORY_KEYS: [&str; 4] = ["mode", "job_concurrency", "server_port", "report_paths"];

/// Where a setting can come from. Each wins over those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Layer {
    Default,
    User,
    Repo,
    /// The file that `--config-file` names.
    ConfigFile,
    Environment,
}

impl Settings {
    pub fn load(root: &Root) -> Result<Self> {
        serde_json::from_value(Layered::load(root)?.values).map_err(Error::internal)
    }
}

/// The merged settings, with where each came from. They stay JSON here, as the user wrote them, so
/// that a message can name a key.
pub struct Layered {
    pub values: Value,
    sources: BTreeMap<String, Source>,
    pub warnings: Vec<String>,
}

/// Where a setting's value came from.
#[derive(Clone, Serialize)]
pub struct Source {
    pub source: Layer,
    /// The file with its line and column, or the variable.
    pub origin: String,
}

impl Layered {
    pub fn load(root: &Root) -> Result<Self> {
        let mut all = Self::defaults();
        let user = root.home.as_ref().map(|home| path::resolve(&store_dir::path(home, FILE)));
        let repo = store_dir::existing(&root.path, FILE).filter(|_| !root.is_home());
        let files = [
            (Layer::User, user.filter(|path| path.exists())),
            (Layer::Repo, repo.filter(|path| path.exists())),
            (Layer::ConfigFile, named_file()),
        ];
        for (layer, path) in files {
            let Some(path) = path else { continue };
            for entry in file::read(&path)? {
                all.apply(layer, with_absolute_paths(entry, fs::folder_of(&path)))?;
            }
        }
        let variables = Vec::from_iter(all.keys().filter_map(|key| from_environment(key)));
        for entry in variables {
            all.apply(Layer::Environment, with_absolute_paths(entry, ".".as_ref()))?;
        }
        Ok(all)
    }

    pub(super) fn defaults() -> Self {
        let values = json::value(Settings::default());
        Self { values, sources: BTreeMap::new(), warnings: Vec::new() }
    }

    /// Why a file of this layer should not have this value. A part of it that would be ignored
    /// counts too, unless the `earlier` value had that part.
    pub(super) fn problem_in(
        layer: Layer,
        key: &str,
        value: Value,
        earlier: Option<Value>,
    ) -> Option<String> {
        let warnings_of = |value| {
            let mut all = Self::defaults();
            let _ = all.apply(layer, Entry { key: key.into(), value, origin: String::new() });
            all.warnings
        };
        let known = earlier.map(warnings_of).unwrap_or_default();
        Self::defaults()
            .reason_to_ignore(layer, key, &value)
            .or_else(|| problem_with(key, &value))
            .or_else(|| {
                let new = warnings_of(value).into_iter().find(|it| !known.contains(it))?;
                Some(new.trim_start_matches(": ").replace(" is ignored", " would be ignored"))
            })
    }

    pub fn keys(&self) -> impl Iterator<Item = &String> {
        self.values.as_object().into_iter().flat_map(|values| values.keys())
    }

    pub fn source(&self, key: &str) -> Source {
        self.sources
            .get(key)
            .cloned()
            .unwrap_or(Source { source: Layer::Default, origin: String::new() })
    }

    fn apply(&mut self, source: Layer, Entry { key, value, origin }: Entry) -> Result<()> {
        if key == "$schema" || (value.is_null() && self.values.get(&key).is_some()) {
            return Ok(());
        }
        if let Some(reason) = self.reason_to_ignore(source, &key, &value) {
            self.warnings
                .push(format!("{origin}: `{}` is ignored: {reason}", text::line(&key, 60)));
            return Ok(());
        }
        if let Some(problem) = problem_with(&key, &value) {
            return Err(Error::invalid(
                format!("{origin}: `{key}` is wrong: {problem}"),
                "correct it; `aictx config schema` says what each key takes",
            ));
        }
        for (name, program) in value.as_object().into_iter().flatten() {
            let others = program
                .as_object()
                .into_iter()
                .flat_map(|all| all.keys())
                .filter(|other| !Program::KEYS.contains(&other.as_str()));
            self.warnings.extend(others.map(|other| {
                let other = text::line(&format!("{key}.{name}.{other}"), 60);
                let keys = Program::KEYS.join("`, `");
                format!("{origin}: `{other}` is ignored: a provider's keys are `{keys}`")
            }));
        }
        match (&mut self.values[&key], value) {
            // Providers are added to those of the earlier layers.
            (Value::Object(earlier), Value::Object(later)) => earlier.extend(later),
            (setting, value) => *setting = value,
        }
        self.sources.insert(key, Source { source, origin });
        Ok(())
    }

    fn reason_to_ignore(&self, source: Layer, key: &str, value: &Value) -> Option<String> {
        if self.values.get(key).is_none() {
            let nearest = text::nearest(key, self.keys().map(String::as_str))?;
            Some(format!("there is no such key; the nearest is `{nearest}`"))
        } else if source == Layer::Repo && !REPOSITORY_KEYS.contains(&key) {
            Some("a repository cannot set it; put it in ~/.aictx/config.json".into())
        } else {
            (source == Layer::Repo && key == "mode" && value == "standard")
                .then(|| "a repository cannot loosen it".into())
        }
    }
}

/// The file of `--config-file` or `AICTX_CONFIG_FILE`.
pub fn named_file() -> Option<PathBuf> {
    let named = std::env::var_os(NAMED_FILE).filter(|path| !path.is_empty())?;
    Some(path::resolve(&PathBuf::from(named)))
}

/// What is wrong with a value for this key, in plain words.
fn problem_with(key: &str, value: &Value) -> Option<String> {
    const PLAIN_WORDS: [(&str, &str); 10] = [
        ("unknown variant", "there is no choice"),
        ("invalid type: sequence", "found a list"),
        ("invalid type: map", "found an object"),
        ("invalid type: ", "found the "),
        ("invalid value: ", "found the "),
        ("expected u16", "expected a whole number up to 65535"),
        ("a nonzero usize", "a whole number above 0"),
        ("a sequence", "a list"),
        ("a map", "an object"),
        ("struct Program", "an object with `command`"),
    ];
    match Settings::deserialize(Value::from_iter([(key, value.clone())])) {
        Ok(settings) => settings.providers.iter().find_map(|(name, program)| program.problem(name)),
        Err(cause) => Some(
            PLAIN_WORDS
                .iter()
                .fold(cause.to_string(), |text, (rust, plain)| text.replace(rust, plain)),
        ),
    }
}

/// Makes the entry's paths absolute, since a job or a hook reads them from another folder.
pub(super) fn with_absolute_paths(mut entry: Entry, folder: &Path) -> Entry {
    let paths: Vec<&mut Value> = match (entry.key.as_str(), &mut entry.value) {
        ("upgrade_source", source) if source.as_str().is_some_and(|text| !text.contains("://")) => {
            vec![source]
        }
        ("providers", Value::Object(all)) => all
            .values_mut()
            .filter_map(Value::as_object_mut)
            .flatten()
            .filter(|(key, _)| ["command", "version_command"].contains(&key.as_str()))
            .filter_map(|(_, words)| words.get_mut(0))
            .filter(|word| word.as_str().is_some_and(|word| word.contains('/')))
            .collect(),
        _ => Vec::new(),
    };
    for value in paths {
        let given = value.as_str().unwrap_or_default();
        let in_home =
            given.strip_prefix("~/").zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
        let path = in_home.unwrap_or_else(|| folder.join(given));
        *value = std::path::absolute(&path).unwrap_or(path).to_string_lossy().into();
    }
    entry
}

/// `AICTX_MODE` for `mode`. The value is the first of its readings that fits.
fn from_environment(key: &str) -> Option<Entry> {
    let origin = format!("AICTX_{}", key.to_uppercase());
    let given = std::env::var(&origin).ok().filter(|text| !text.trim().is_empty())?;
    let readings = readings(&given);
    let first = readings[0].clone();
    let value =
        readings.into_iter().find(|value| value.is_null() || problem_with(key, value).is_none());
    Some(Entry { key: key.into(), value: value.unwrap_or(first), origin })
}

/// What a typed value may mean: JSON, a string, or a list with commas.
pub(super) fn readings(given: &str) -> Vec<Value> {
    let text = Value::from(given.trim());
    let first = serde_json::from_str(given).unwrap_or(text.clone());
    // Broken JSON is not a list of one odd word.
    let is_json = given.trim_start().starts_with(['[', '{']);
    let list = (!is_json).then(|| given.split(',').map(str::trim).collect());
    [first, text].into_iter().chain(list).collect()
}
