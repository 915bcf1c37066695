//! One repository in the editor: its workspace, its open documents, and what the editor was last told.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use dashmap::DashMap;
use lru::LruCache;
use tower_lsp::lsp_types::Url;

use super::annotations;
use super::editor::{Activity, Changed, Editor, Message, Status};
use super::watch::Watchers;
use crate::base::control::Control;
use crate::base::root::Root;
use crate::base::{RepoPath, Result, hash, locked, text};
use crate::map::{Buffer, Buffers, Freshness};
use crate::recall::listing::Filter;
use crate::recall::{FileMemory, listing};
use crate::store;
use crate::workspace::{Caller, Context, Workspace};

const REMEMBERED_FILES: NonZeroUsize = NonZeroUsize::new(32).unwrap();
/// Fewer files than this are parsed before a progress bar could be read.
const NOTICEABLE_FILES: usize = 200;

pub struct Project {
    pub workspace: Workspace,
    pub editor: Editor,
    pub documents: DashMap<Url, Document>,
    pub watchers: OnceLock<Watchers>,
    pub histories: super::histories::Histories,
    enabled: AtomicBool,
    has_diagnostics: AtomicBool,
    memories: Mutex<LruCache<RepoPath, (u64, Arc<FileMemory>)>>,
    status: Mutex<Option<Status>>,
}

#[derive(Clone)]
pub struct Document {
    pub uri: Url,
    pub version: i32,
    pub buffer: Arc<Buffer>,
}

impl Project {
    pub fn new(root: Root, editor: Editor) -> Self {
        Self {
            workspace: Workspace::for_server(root),
            editor,
            documents: DashMap::new(),
            watchers: OnceLock::new(),
            histories: Default::default(),
            enabled: AtomicBool::new(false),
            has_diagnostics: AtomicBool::new(false),
            memories: Mutex::new(LruCache::new(REMEMBERED_FILES)),
            status: Mutex::default(),
        }
    }

    pub fn buffers(&self) -> Buffers {
        self.documents.iter().map(|open| (open.buffer.path.clone(), open.buffer.clone())).collect()
    }

    /// A view that never scans, for what is drawn as people type.
    pub fn glance(&self, buffers: Buffers) -> Result<Context<'_>> {
        self.workspace.context(Caller {
            buffers,
            freshness: Freshness::Instant,
            ..Caller::default()
        })
    }

    /// A file's records, or `None` in a repository that is not enabled.
    pub fn memory(&self, context: &Context, path: &RepoPath) -> Result<Option<Arc<FileMemory>>> {
        if !self.workspace.store.is_enabled() {
            return Ok(None);
        }
        // Typing can bring a function here from another file, and its records with it.
        let moved_into = FileMemory::moved_into(context, path)?;
        let identities = moved_into.iter().map(store::Anchor::identity);
        let generation = identities.fold(context.generation()?, hash::mix);
        if let Some((_, memory)) =
            locked(&self.memories).get(path).filter(|(known, _)| *known == generation)
        {
            return Ok(Some(memory.clone()));
        }
        let memory = Arc::new(FileMemory::with(context, path, &moved_into)?);
        locked(&self.memories).put(path.clone(), (generation, memory.clone()));
        Ok(Some(memory))
    }

    /// Looks whether the repository is enabled, and says that and whether it was before.
    pub fn check_enabled(&self) -> (bool, bool) {
        let enabled = self.workspace.store.is_enabled();
        (enabled, self.enabled.swap(enabled, Ordering::SeqCst))
    }

    /// Has the editor draw everything again.
    pub fn redraw(&self) {
        self.editor.send(Message::RefreshLenses);
        self.publish_diagnostics();
        let open = Filter::open_failures();
        let count =
            || listing::filtered(&self.glance(self.buffers())?, &open).map(|keys| keys.len());
        let count = if self.workspace.store.is_enabled() { count() } else { Ok(0) };
        let count = count.inspect_err(|error| tracing::warn!("{error}")).unwrap_or(0);
        self.update_status(|status| status.open_failures = count);
        self.tell_change();
    }

    pub fn tell_change(&self) {
        let repo = self.workspace.root.path.to_string_lossy().into_owned();
        self.editor.send(Message::Changed(Changed { repo }));
    }

    /// Tasks are not records, so they change without anything being drawn again.
    pub fn tell_active_task(&self) {
        let task = self
            .glance(Buffers::default())
            .ok()
            .and_then(|context| crate::work::tasks::active(&context, None));
        self.update_status(|status| {
            status.active_task = task.map(|task| text::line(&task.goal, crate::base::limits::ECHO))
        });
    }

    /// Once diagnostics are turned off, one last round clears them.
    pub fn publish_diagnostics(&self) {
        let wanted = self.editor.wants_diagnostics();
        if !self.has_diagnostics.swap(wanted, Ordering::SeqCst) && !wanted {
            return;
        }
        let documents: Vec<Document> = self.documents.iter().map(|open| open.clone()).collect();
        for Document { uri, version, buffer } in documents {
            let found = annotations::View::with(self, self.buffers(), &buffer.path, |view| {
                view.diagnostics()
            });
            // A document that was closed or edited meanwhile gets its own, later round.
            if let Some(open) =
                self.documents.get(&super::state::key(&uri)).filter(|open| open.version == version)
            {
                self.editor.send(Message::Diagnostics(
                    open.uri.clone(),
                    found.filter(|_| wanted).unwrap_or_default(),
                    Some(version),
                ));
            }
        }
    }

    pub fn update_status(&self, change: impl FnOnce(&mut Status)) {
        let mut told = locked(&self.status);
        let mut status = told.clone().unwrap_or_else(|| Status {
            repo: self.workspace.root.path.to_string_lossy().into_owned(),
            state: Activity::Idle,
            enabled: false,
            open_failures: 0,
            active_task: None,
        });
        status.enabled = self.enabled.load(Ordering::SeqCst);
        change(&mut status);
        if told.as_ref() != Some(&status) {
            self.editor.send(Message::Status(told.insert(status).clone()));
        }
    }

    /// A control that shows a progress bar, until its last clone is dropped, once indexing turns
    /// out to be long, or at once if it is the `first`.
    pub fn control(&self, first: bool) -> Control {
        let (editor, name) = (self.editor.clone(), self.workspace.root.name());
        let bar = OnceLock::new();
        Control::reporting_to(Arc::new(move |done, total| {
            if first || total >= NOTICEABLE_FILES {
                bar.get_or_init(|| editor.progress_bar(name.clone())).report(done, total);
            }
        }))
    }
}
