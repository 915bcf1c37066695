//! Which project a folder, a document or a request belongs to.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use tower_lsp::lsp_types::{TextDocumentContentChangeEvent, Url};

use super::convert;
use super::convert::Positions;
use super::editor::{Editor, Message};
use super::project::{Document, Project};
use super::watch::Watchers;
use crate::base::root::{Root, STORE_FOLDER};
use crate::base::{Error, RepoPath, Result, locked};
use crate::map::Buffer;

pub struct State {
    pub editor: Editor,
    /// The editor's workspace folders, in its order, each with the root that it lies in.
    folders: Mutex<Vec<(PathBuf, PathBuf)>>,
    projects: Mutex<Vec<Arc<Project>>>,
}

impl State {
    pub fn new(editor: Editor) -> Self {
        Self { editor, folders: Mutex::default(), projects: Mutex::default() }
    }

    pub fn add_folder(&self, uri: &Url) {
        let Some(folder) = convert::path_of(uri) else { return };
        if let Some(root) = Root::find(&folder).ok().filter(|root| !root.is_home()) {
            locked(&self.folders).push((folder, root.path.clone()));
            self.project(root);
        }
    }

    pub fn remove_folder(&self, uri: &Url) {
        let removed = convert::path_of(uri);
        locked(&self.folders).retain(|(folder, _)| Some(folder) != removed.as_ref());
        self.drop_unused();
    }

    /// Starts the threads of each project that has none yet.
    pub fn watch_all(&self) {
        for project in locked(&self.projects).iter() {
            project.watchers.get_or_init(|| Watchers::start(project));
        }
    }

    pub fn configure(&self, settings: &serde_json::Value) {
        if self.editor.configure(settings) {
            let projects = locked(&self.projects);
            projects.iter().filter_map(|project| project.watchers.get()).for_each(Watchers::redraw);
        }
    }

    fn known(&self, root: &Path) -> Option<Arc<Project>> {
        locked(&self.projects).iter().find(|project| project.workspace.root.path == root).cloned()
    }

    fn project(&self, root: Root) -> Arc<Project> {
        self.known(&root.path).unwrap_or_else(|| {
            let project = Arc::new(Project::new(root, self.editor.clone()));
            locked(&self.projects).push(project.clone());
            project
        })
    }

    fn drop_unused(&self) {
        let folders = locked(&self.folders).clone();
        locked(&self.projects).retain(|project| {
            let root = &project.workspace.root.path;
            let is_used =
                !project.documents.is_empty() || folders.iter().any(|(_, used)| used == root);
            if !is_used {
                self.editor
                    .send(super::editor::Message::Closed(root.to_string_lossy().into_owned()));
            }
            is_used
        });
    }

    /// The root that a command run beside this path would find, where that is a real repository,
    /// else that of the workspace folder around it.
    fn root_of(&self, path: &Path) -> Option<Root> {
        let own = Root::find(path.ancestors().find(|folder| folder.is_dir())?).ok()?;
        if !own.is_home() && (own.git.is_some() || own.path.join(STORE_FOLDER).is_dir()) {
            return Some(own);
        }
        let folders = locked(&self.folders);
        let around = folders.iter().map(|(_, root)| root).filter(|root| path.starts_with(root));
        Root::find(around.max()?).ok()
    }

    /// The project of a request, and the folder that its relative paths start from. `repo` names
    /// it; failing that a path in it; failing that it is the first.
    pub fn for_request(
        &self,
        repo: Option<&str>,
        path: Option<&Path>,
    ) -> Result<(Arc<Project>, Option<PathBuf>)> {
        let first = locked(&self.folders).first().cloned();
        let (root, folder) = match (repo, path.and_then(|path| self.root_of(path))) {
            (Some(repo), _) => {
                let folder = first
                    .map(|(folder, _)| folder)
                    .unwrap_or_default()
                    .join(convert::path_text(repo));
                (Root::find(&folder)?, folder.canonicalize().ok())
            }
            (None, Some(root)) if self.known(&root.path).is_some() => (root, None),
            (None, _) => {
                let project = first
                    .and_then(|(_, root)| self.known(&root))
                    .or_else(|| locked(&self.projects).first().cloned());
                let missing = || {
                    Error::invalid(
                        "the editor has no repository open",
                        "pass `repo`, a path or a URI",
                    )
                };
                return Ok((project.ok_or_else(missing)?, None));
            }
        };
        let passing = || Arc::new(Project::new(root.clone(), self.editor.clone()));
        Ok((self.known(&root.path).unwrap_or_else(passing), folder))
    }

    /// The project and path of a file, open or not.
    pub fn locate(&self, uri: &Url) -> Option<(Arc<Project>, RepoPath)> {
        if let Some((project, document)) = self.document(uri) {
            return Some((project, document.buffer.path.clone()));
        }
        let file = convert::path_of(uri)?;
        let project = self.known(&self.root_of(&file)?.path)?;
        RepoPath::within(&project.workspace.root.path, &file).map(|path| (project.clone(), path))
    }

    fn document(&self, uri: &Url) -> Option<(Arc<Project>, Document)> {
        let projects = locked(&self.projects);
        projects
            .iter()
            .find_map(|project| Some((project.clone(), project.documents.get(&key(uri))?.clone())))
    }

    /// An unnamed buffer, or a file in no repository, is passed over.
    pub fn open(&self, uri: Url, version: i32, text: &str) -> Option<()> {
        let file = convert::path_of(&uri)?;
        let root = self.root_of(&file)?;
        let path = RepoPath::within(&root.path, &file)?;
        let project = self.project(root);
        self.watch_all();
        self.store(&project, Document { uri, version, buffer: Arc::new(Buffer::new(path, text)) })
    }

    pub fn change(
        &self,
        uri: &Url,
        version: i32,
        changes: &[TextDocumentContentChangeEvent],
    ) -> Option<()> {
        let (project, mut document) = self.document(uri)?;
        for change in changes {
            let text = &document.buffer.text;
            let span = |range| Positions::new(text, self.editor.abilities.encoding).span(range);
            match change.range.map_or(Some(0..text.len()), span) {
                Some(span) => {
                    document.buffer = Arc::new(document.buffer.edited(span, &change.text))
                }
                None => {
                    tracing::warn!("an edit of {uri} ends before it starts, and is passed over")
                }
            }
        }
        self.store(&project, Document { version, ..document })
    }

    fn store(&self, project: &Project, document: Document) -> Option<()> {
        project.documents.insert(key(&document.uri), document);
        project
            .watchers
            .get()
            .filter(|_| self.editor.wants_diagnostics())
            .map(Watchers::document_changed)
    }

    pub fn close(&self, uri: &Url) {
        let Some((project, document)) = self.document(uri) else { return };
        project.documents.remove(&key(uri));
        if self.editor.wants_diagnostics() {
            self.editor.send(Message::Diagnostics(document.uri, Vec::new(), None));
        }
        self.drop_unused();
    }
}

/// One spelling for all the ways in which editors escape a path.
pub fn key(uri: &Url) -> Url {
    uri.to_file_path().and_then(Url::from_file_path).unwrap_or_else(|()| uri.clone())
}
