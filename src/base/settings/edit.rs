//! Changing one value in a file of settings. The file's comments, order and layout stay as they are.

use std::path::{Path, PathBuf};

use jsonc_parser::cst::{CstArray, CstNode, CstObject, CstObjectProp, CstRootNode};
use serde_json::Value;

use super::file::{self, Entry};
use super::layers::{self, FILE, Layer, Layered};
use crate::base::fs::Lock;
use crate::base::root::Root;
use crate::base::{Error, IoContext, Result, fs, json, limits, path, store_dir, text};

const BYTE_ORDER_MARK: char = '\u{feff}';

/// A setting, or a value inside one, such as `providers.mine.command`.
pub struct Key(Vec<String>);

impl Key {
    /// `server-port` is read as `server_port`. It fails if no setting has that name.
    pub fn parse(typed: &str) -> Result<Self> {
        let mut parts = Vec::from_iter(typed.trim().split('.').map(str::to_owned));
        parts[0] = parts[0].to_lowercase().replace('-', "_");
        let defaults = Layered::defaults();
        let Some(default) = defaults.values.get(&parts[0]) else {
            let nearest = text::nearest(&parts[0], defaults.keys().map(String::as_str));
            return Err(Error::not_found(
                format!("there is no setting `{}`", text::line(typed, 60)),
                format!(
                    "the nearest is `{}`; `aictx config show` lists them all",
                    nearest.unwrap_or_default()
                ),
            ));
        };
        if parts.len() > 1 && (!default.is_object() || parts.iter().any(String::is_empty)) {
            let message = format!("`{}` names no part of `{}`", text::line(typed, 60), parts[0]);
            return Err(Error::not_found(
                message,
                "`aictx config schema` says what each key takes",
            ));
        }
        Ok(Self(parts))
    }

    /// The setting that it is, or is a part of.
    pub fn setting(&self) -> &str {
        &self.0[0]
    }

    /// Its value within that of its setting.
    pub fn within<'a>(&self, setting: &'a Value) -> Option<&'a Value> {
        self.0[1..].iter().try_fold(setting, |value, part| value.get(part))
    }

    /// The values of its setting that the typed words may mean, the likeliest first.
    pub fn readings(&self, words: &[String]) -> Vec<Value> {
        let mut parts = self.0[1..].to_vec();
        // A provider's name with a command line after it sets that provider's command.
        if parts.len() == 1 && !words[0].trim_start().starts_with('{') {
            parts.push("command".into());
        }
        let is_command = parts.last().is_some_and(|part| part == "command");
        let readings = match words {
            [line] if is_command && !line.trim_start().starts_with('[') => {
                // A path may have spaces and backslashes in it.
                let split = shlex::split(line).filter(|_| !Path::new(line).is_file());
                vec![split.unwrap_or_else(|| words.to_vec()).into()]
            }
            [word] => layers::readings(word),
            _ if is_command => vec![words.into()],
            _ => vec![words.iter().map(|word| word.trim_end_matches(',')).collect()],
        };
        let nest = |value| parts.iter().rfold(value, |it, part| Value::from_iter([(part, it)]));
        readings.into_iter().map(nest).collect()
    }
}

impl std::fmt::Display for Key {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0.join("."))
    }
}

/// One file of settings, with its text as edited so far. Other writers wait until it is dropped.
pub struct SettingsFile {
    pub path: PathBuf,
    pub layer: Layer,
    /// The text on the disk, without its byte order mark.
    saved: String,
    text: String,
    has_mark: bool,
    _lock: Option<Lock>,
}

impl SettingsFile {
    /// `layer` is one that has a file, which need not exist yet.
    pub fn open(root: &Root, layer: Layer) -> Result<Self> {
        let path = Self::path_of(root, layer)?;
        let lock_file = |home: &PathBuf| store_dir::make_room_for(home, "local/config.lock").ok();
        let lock = root.home.as_ref().and_then(lock_file);
        let lock = lock.map(|file| Lock::take(&file, Lock::TIMEOUT)).transpose()?;
        let bytes = fs::read_if_present(&path, limits::SOURCE_FILE).cannot("read", &path)?;
        let text = String::from_utf8(bytes.unwrap_or_default()).map_err(|_| {
            let message = format!("{} is not UTF-8, so aictx cannot edit it", path.display());
            Error::invalid(message, "save it as UTF-8, or edit it yourself")
        })?;
        let has_mark = text.starts_with(BYTE_ORDER_MARK);
        let text = text.trim_start_matches(BYTE_ORDER_MARK).to_owned();
        file::parse(&path, &text)?;
        Ok(Self { path, layer, saved: text.clone(), text, has_mark, _lock: lock })
    }

    fn path_of(root: &Root, layer: Layer) -> Result<PathBuf> {
        match (layer, layers::named_file(), &root.home) {
            (Layer::ConfigFile, Some(named), _) => Ok(named),
            (Layer::Repo, ..) => {
                root.require_repository()?;
                let path = store_dir::path(&root.path, FILE);
                if path.is_symlink() || fs::folder_of(&path).is_symlink() {
                    let message = format!("{} is behind a symbolic link", path.display());
                    return Err(Error::invalid(message, "replace the link, or edit it yourself"));
                }
                Ok(path)
            }
            (.., Some(home)) => Ok(path::resolve(&store_dir::path(home, FILE))),
            (.., None) => Err(Error::invalid("there is no home folder", "set HOME")),
        }
    }

    /// The value that the file now gives a setting.
    pub fn value(&self, setting: &str) -> Option<Value> {
        value_in(&self.path, &self.text, setting).ok().flatten()
    }

    /// Sets a setting to the first of the readings that is valid for it. An object adds to the one
    /// that is there.
    pub fn set(&mut self, setting: &str, readings: Vec<Value>) -> Result<()> {
        let mut first_problem = None;
        for value in readings {
            // What is typed starts from the caller's folder, and what is in a file from the file's.
            let typed = Entry { key: setting.into(), value, origin: String::new() };
            let Entry { value, .. } = layers::with_absolute_paths(typed, ".".as_ref());
            let text = self.edited(|object| set_property(object, setting, &value))?;
            let whole = value_in(&self.path, &text, setting)?.unwrap_or_default();
            match Layered::problem_in(self.layer, setting, whole, self.value(setting)) {
                Some(problem) => first_problem = first_problem.or(Some(problem)),
                None => {
                    self.text = text;
                    return Ok(());
                }
            }
        }
        Err(Error::invalid(
            format!("`{setting}` was not set: {}", first_problem.unwrap_or_default()),
            "nothing was changed; `aictx config schema` says what each key takes",
        ))
    }

    pub fn unset(&mut self, key: &Key) -> Result<()> {
        let text = self.edited(|object| remove_property(object, &key.0))?;
        let setting = key.setting();
        let rest = value_in(&self.path, &text, setting)?.filter(|_| text != self.text);
        let before = self.value(setting);
        if let Some(problem) =
            rest.and_then(|it| Layered::problem_in(self.layer, setting, it, before))
        {
            let hint = format!("unset `{}` as a whole", key.0[..key.0.len() - 1].join("."));
            return Err(Error::invalid(format!("`{key}` is needed: {problem}"), hint));
        }
        self.text = text;
        Ok(())
    }

    fn edited(&self, change: impl FnOnce(&CstObject)) -> Result<String> {
        let root = CstRootNode::parse(&self.text, &json::lenient()).map_err(|cause| {
            Error::invalid(format!("{}: {cause}", self.path.display()), "edit it yourself")
        })?;
        let object = root.object_value_or_set();
        let before = root.to_string();
        change(&object);
        let after = root.to_string();
        Ok(if after == before { self.text.clone() } else { after })
    }

    /// The comments that went with the values that were removed.
    pub fn removed_comments(&self) -> Vec<String> {
        let kept = comments(&self.text);
        comments(&self.saved).into_iter().filter(|comment| !kept.contains(comment)).collect()
    }

    /// Writes the file if its text has changed, and returns whether it has.
    pub fn save(&self) -> Result<bool> {
        if self.text == self.saved {
            return Ok(false);
        }
        let folder = fs::folder_of(&self.path);
        std::fs::create_dir_all(folder).cannot("create", folder)?;
        let mark = self.has_mark.then_some(BYTE_ORDER_MARK);
        let content = String::from_iter(mark) + &self.text;
        fs::replace(&self.path, content.as_bytes()).map(|()| true)
    }
}

/// Where a key is written twice, the last one counts.
fn value_in(path: &Path, text: &str, setting: &str) -> Result<Option<Value>> {
    let entries = file::parse(path, text)?.into_iter();
    Ok(entries.rev().find(|entry| entry.key == setting).map(|entry| entry.value))
}

fn properties_named(object: &CstObject, name: &str) -> Vec<CstObjectProp> {
    let mut all = object.properties();
    all.retain(|property| property.decoded_name().as_deref() == Some(name));
    all
}

fn set_property(object: &CstObject, name: &str, value: &Value) {
    let Some(property) = properties_named(object, name).pop() else {
        object.append(name, json::to_cst(value));
        return;
    };
    match (value, property.object_value(), property.array_value()) {
        (Value::Object(fields), Some(inner), _) => {
            fields.iter().for_each(|(name, value)| set_property(&inner, name, value))
        }
        (Value::Array(items), _, Some(list)) => set_items(&list, items),
        _ => property.set_value(json::to_cst(value)),
    }
}

/// The items that stay keep their comments.
fn set_items(list: &CstArray, items: &[Value]) {
    for (index, item) in items.iter().enumerate() {
        let rest = list.elements().split_off(index);
        match rest.iter().position(|old| old.to_serde_value().as_ref() == Some(item)) {
            Some(found) => rest.into_iter().take(found).for_each(CstNode::remove),
            None => drop(list.insert(index, json::to_cst(item))),
        }
    }
    list.elements().into_iter().skip(items.len()).for_each(CstNode::remove);
}

fn remove_property(object: &CstObject, parts: &[String]) {
    for property in properties_named(object, &parts[0]) {
        match property.object_value() {
            _ if parts.len() == 1 => property.remove(),
            Some(inner) => remove_property(&inner, &parts[1..]),
            None => {}
        }
    }
}

fn comments(text: &str) -> Vec<String> {
    let root = CstRootNode::parse(text, &json::lenient());
    let mut waiting = root.as_ref().map(CstRootNode::children).unwrap_or_default();
    let mut found = Vec::new();
    while let Some(node) = waiting.pop() {
        found.extend(node.as_comment().map(|comment| comment.to_string()));
        waiting.extend(node.children());
    }
    found.reverse();
    found
}
