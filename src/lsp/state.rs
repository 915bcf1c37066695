//! Finds the project that a folder, a document or a request belongs to, and tracks open documents.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use tower_lsp::lsp_types::{TextDocumentContentChangeEvent, Url};

use super::convert::{Positions, document_key};
use super::editor::{Editor, Message};
use super::extensions::Closed;
use super::project::{Document, Project};
use super::terminals::Terminals;
use super::{background, convert};
use crate::base::root::Root;
use crate::base::store_dir::STORE_FOLDER;
use crate::base::{Error, RepoPath, Result, locked, path};
use crate::map::Buffer;

/// All that the server knows between messages.
pub struct State {
    pub editor: Editor,
    pub terminals: Terminals,
    /// In the editor's order.
    folders: Mutex<Vec<WorkspaceFolder>>,
    projects: Mutex<Vec<Arc<Project>>>,
}

#[derive(Clone)]
struct WorkspaceFolder {
    path: PathBuf,
    /// The root of the repository that it is in.
    root: PathBuf,
}

impl State {
    pub fn new(editor: Editor) -> Self {
        Self {
            editor,
            terminals: Terminals::default(),
            folders: Mutex::default(),
            projects: Mutex::default(),
        }
    }

    pub fn add_folder(&self, uri: &Url) {
        let Some(folder) = convert::file_path(uri) else { return };
        if let Some(root) = Root::find(&folder).ok().filter(|root| !root.is_home()) {
            locked(&self.folders).push(WorkspaceFolder { path: folder, root: root.path.clone() });
            self.find_or_add_project(root);
        }
    }

    pub fn remove_folder(&self, uri: &Url) {
        let removed = convert::file_path(uri);
        locked(&self.folders).retain(|folder| Some(&folder.path) != removed.as_ref());
        self.drop_unused();
    }

    /// Starts the threads of each project that has none yet.
    pub fn watch_all(&self) {
        for project in locked(&self.projects).iter() {
            project.watchers.get_or_init(|| background::start(project));
        }
    }

    pub fn configure(&self, settings: &serde_json::Value) {
        if !self.editor.configure(settings) {
            return;
        }
        if self.editor.capabilities.registers_symbols && self.editor.should_announce_symbols() {
            self.editor.send(Message::RegisterSymbols);
        }
        for project in self.projects() {
            project.references.clear();
            project.watchers.get().inspect(|watchers| watchers.settings_changed());
        }
    }

    pub fn projects(&self) -> Vec<Arc<Project>> {
        locked(&self.projects).clone()
    }

    fn find_project(&self, root: &Path) -> Option<Arc<Project>> {
        locked(&self.projects).iter().find(|project| project.workspace.root.path == root).cloned()
    }

    fn find_or_add_project(&self, root: Root) -> Arc<Project> {
        self.find_project(&root.path).unwrap_or_else(|| {
            let project = Arc::new(Project::new(root, self.editor.clone()));
            locked(&self.projects).push(project.clone());
            project
        })
    }

    /// Closes each project that has neither a workspace folder nor an open document.
    fn drop_unused(&self) {
        let folders = locked(&self.folders).clone();
        locked(&self.projects).retain(|project| {
            let root = &project.workspace.root.path;
            let is_used =
                !project.documents.is_empty() || folders.iter().any(|folder| folder.root == *root);
            if !is_used {
                self.editor.send(Message::Closed(Closed { repo: project.repo() }));
            }
            is_used
        });
    }

    /// The root that a command would find from this path, if that has git or a store. Otherwise
    /// the root of the innermost workspace folder around the path.
    fn find_root(&self, path: &Path) -> Option<Root> {
        let own = Root::find(path.ancestors().find(|folder| folder.is_dir())?).ok()?;
        if !own.is_home() && (own.git.is_some() || own.path.join(STORE_FOLDER).is_dir()) {
            return Some(own);
        }
        let folders = locked(&self.folders);
        let around =
            folders.iter().map(|folder| &folder.root).filter(|root| path.starts_with(root));
        Root::find(around.max()?).ok()
    }

    /// The project of a request, and the folder that its relative paths start from. The project is
    /// the one that `repo` names, else the open one that contains `path`, else the first.
    pub fn for_request(
        &self,
        repo: Option<&str>,
        path: Option<&Path>,
    ) -> Result<(Arc<Project>, Option<PathBuf>)> {
        let first = locked(&self.folders).first().cloned();
        if let Some(repo) = repo {
            let base = first.map(|folder| folder.path).unwrap_or_default();
            let folder = base.join(convert::path_text(repo));
            let root = Root::find(&folder)?;
            // A repository that the editor does not have open gets a project for this request alone.
            let project = self
                .find_project(&root.path)
                .unwrap_or_else(|| Arc::new(Project::new(root, self.editor.clone())));
            return Ok((project, path::canonical(&folder).ok()));
        }
        let project = path
            .and_then(|path| self.find_root(path))
            .and_then(|root| self.find_project(&root.path))
            .or_else(|| self.find_project(&first?.root))
            .or_else(|| locked(&self.projects).first().cloned())
            .ok_or_else(|| {
                Error::invalid("the editor has no repository open", "pass `repo`, a path or a URI")
            })?;
        Ok((project, None))
    }

    /// The project and path of a file, open or not.
    pub fn locate(&self, uri: &Url) -> Option<(Arc<Project>, RepoPath)> {
        if let Some((project, document)) = self.document(uri) {
            return Some((project, document.buffer.path.clone()));
        }
        let file = convert::file_path(uri)?;
        let project = self.find_project(&self.find_root(&file)?.path)?;
        RepoPath::within(&project.workspace.root.path, &file).map(|path| (project.clone(), path))
    }

    fn document(&self, uri: &Url) -> Option<(Arc<Project>, Document)> {
        let key = document_key(uri);
        let projects = locked(&self.projects);
        projects
            .iter()
            .find_map(|project| Some((project.clone(), project.documents.get(&key)?.clone())))
    }

    /// An unnamed buffer, or a file in no repository, is ignored.
    pub fn open(&self, uri: Url, version: i32, text: &str) {
        let Some(file) = convert::file_path(&uri) else { return };
        let Some(root) = self.find_root(&file) else { return };
        let Some(path) = RepoPath::within(&root.path, &file) else { return };
        let project = self.find_or_add_project(root);
        self.watch_all();
        let buffer = Arc::new(Buffer::new(path, text));
        self.put_document(&project, Document { uri, version, buffer });
    }

    pub fn change(&self, uri: &Url, version: i32, changes: &[TextDocumentContentChangeEvent]) {
        let Some((project, mut document)) = self.document(uri) else { return };
        for change in changes {
            let text = &document.buffer.text;
            let span = match change.range {
                Some(range) => Positions::new(text, self.editor.capabilities.encoding).span(range),
                None => Some(0..text.len()),
            };
            let Some(span) = span else {
                tracing::warn!("an edit of {uri} ends before it starts, and is ignored");
                continue;
            };
            document.buffer = Arc::new(document.buffer.edited(span, &change.text));
        }
        self.put_document(&project, Document { version, ..document });
    }

    fn put_document(&self, project: &Project, document: Document) {
        project.documents.insert(document_key(&document.uri), document);
        if let Some(watchers) = project.watchers.get() {
            watchers.document_changed();
        }
    }

    pub fn close(&self, uri: &Url) {
        let Some((project, document)) = self.document(uri) else { return };
        project.documents.remove(&document_key(uri));
        if self.editor.wants_diagnostics() {
            let uri = document.uri;
            self.editor.send(Message::Diagnostics { uri, diagnostics: Vec::new(), version: None });
        }
        project.watchers.get().inspect(|watchers| watchers.document_changed());
        self.drop_unused();
    }
}
