//! One repository in the editor: its workspace, its open documents and its caches.

use std::num::NonZeroUsize;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use dashmap::DashMap;
use lru::LruCache;
use tower_lsp::lsp_types::Url;

use super::editor::{Editor, Message};
use super::extensions::Status;
use super::histories::{FileHistory, Histories};
use super::references::ReferenceCache;
use super::watch::Watchers;
use crate::base::control::Control;
use crate::base::git::Head;
use crate::base::root::Root;
use crate::base::{RepoPath, Result, hash, locked};
use crate::changes::history::{FixCommits, History, RepeatedFixes};
use crate::failures::pending;
use crate::map::{Buffer, Buffers, Freshness};
use crate::recall::{FileMemory, OpenFailures};
use crate::store::Anchor;
use crate::workspace::{Caller, Context, Workspace};

const CACHED_FILES: NonZeroUsize = NonZeroUsize::new(32).unwrap();
/// Fewer files than this are parsed before anyone could read a progress bar.
const NOTICEABLE_FILES: usize = 200;

/// A repository that has a workspace folder or an open document in the editor.
pub struct Project {
    pub workspace: Workspace,
    pub editor: Editor,
    /// The keys come from `convert::document_key`.
    pub documents: DashMap<Url, Document>,
    /// Set when the project's threads are started.
    pub watchers: OnceLock<Watchers>,
    pub published: Published,
    pub references: ReferenceCache,
    followed_head: Mutex<Option<Head>>,
    histories: Histories,
    memories: Mutex<LruCache<RepoPath, CachedMemory>>,
}

/// A file that is open in the editor.
#[derive(Clone)]
pub struct Document {
    /// As the editor spells it.
    pub uri: Url,
    pub version: i32,
    pub buffer: Arc<Buffer>,
}

/// What the editor was last told about a project. `publish.rs` keeps it up to date.
#[derive(Default)]
pub struct Published {
    pub is_enabled: AtomicBool,
    pub has_diagnostics: AtomicBool,
    pub status: Mutex<Option<Status>>,
    pub open_failures: Mutex<Option<OpenFailures>>,
}

struct CachedMemory {
    /// A hash of the store's generation and of the anchors that have moved into the file.
    generation: u64,
    memory: Arc<FileMemory>,
}

impl Project {
    pub fn new(root: Root, editor: Editor) -> Self {
        Self {
            workspace: Workspace::for_server(root),
            editor,
            documents: DashMap::new(),
            watchers: OnceLock::new(),
            published: Published::default(),
            references: ReferenceCache::default(),
            followed_head: Mutex::default(),
            histories: Histories::default(),
            memories: Mutex::new(LruCache::new(CACHED_FILES)),
        }
    }

    /// The path of the root, which is how notifications name the project.
    pub fn repo(&self) -> String {
        self.workspace.root.path.to_string_lossy().into_owned()
    }

    /// The URI of a file. That of an open document is spelt as the editor spells it.
    pub fn uri(&self, path: &RepoPath) -> Option<Url> {
        let open = self.documents.iter().find(|open| open.buffer.path == *path);
        let on_disk = || Url::from_file_path(path.on_disk(&self.workspace.root.path)?).ok();
        open.map(|open| open.uri.clone()).or_else(on_disk)
    }

    /// Makes the next query see every file that has been written so far.
    pub fn notice_recent_writes(&self) {
        if self.watchers.get().is_some_and(|watchers| !watchers.catch_up()) {
            self.workspace.mapper.invalidate();
        }
    }

    /// The text of the open documents as it is now.
    pub fn buffers(&self) -> Buffers {
        self.documents.iter().map(|open| (open.buffer.path.clone(), open.buffer.clone())).collect()
    }

    /// A context that uses the last map and never scans, for what is shown while people type.
    pub fn cached_context(&self, buffers: Buffers) -> Result<Context<'_>> {
        let caller = Caller { buffers, freshness: Freshness::Instant, ..Caller::default() };
        self.workspace.context(caller)
    }

    /// Brings the records up to date with `HEAD`, if that has moved.
    pub fn follow_commits(&self, context: &Context) {
        // The lock is held throughout, so that no lens is drawn from records that are behind.
        let mut followed = locked(&self.followed_head);
        if followed.as_ref() == Some(context.head()) || !self.workspace.store.is_enabled() {
            return;
        }
        if let Ok(saved_files) = self.workspace.context(Caller::default()) {
            pending::follow_commits(&saved_files);
        }
        *followed = Some(context.head().clone());
    }

    /// A file's records, or `None` in a repository that is not enabled.
    pub fn memory(&self, context: &Context, path: &RepoPath) -> Result<Option<Arc<FileMemory>>> {
        if !self.workspace.store.is_enabled() {
            return Ok(None);
        }
        // An edit can move a function here from another file, and its records with it.
        let moved = FileMemory::moved_into(context, path)?;
        let generation = moved.iter().map(Anchor::identity).fold(context.generation()?, hash::mix);
        if let Some(cached) = locked(&self.memories).get(path)
            && cached.generation == generation
        {
            return Ok(Some(cached.memory.clone()));
        }
        let memory = Arc::new(FileMemory::load_with_moved(context, path, &moved)?);
        let cached = CachedMemory { generation, memory: memory.clone() };
        locked(&self.memories).put(path.clone(), cached);
        Ok(Some(memory))
    }

    /// Brings the cache of recent commits up to date, so that no hover has to run git for the files
    /// that change together.
    pub fn read_recent_commits(&self) {
        if self.editor.settings().history
            && let Ok(context) = self.cached_context(Buffers::default())
        {
            let _ = context.code.changed_with(&[]);
        }
        self.references.clear();
    }

    /// A file's history from the cache. If it is missing or out of date, git is run on a new
    /// thread, and this returns whatever is known after waiting up to `wait`.
    pub fn load_history(
        self: &Arc<Self>,
        context: &Context,
        path: &RepoPath,
        wait: Duration,
    ) -> Option<Arc<FileHistory>> {
        let head = context.head().commit.as_ref()?;
        self.histories.get_or_start(path, head, wait, || {
            let project = self.clone();
            let path = path.clone();
            std::thread::spawn(move || project.read_history_from_git(path));
        })
    }

    /// Asks the editor to refresh if this history, or the one that it replaces, may give a lens.
    fn read_history_from_git(&self, path: RepoPath) {
        let context = self.cached_context(Buffers::default()).ok();
        let has_fixes =
            context.as_ref().is_some_and(|it| !FixCommits::load(it, &path).fixes.is_empty());
        let history = context.map(|context| {
            let commits = History::for_file(&context, &path);
            FileHistory { repeated_fixes: RepeatedFixes::load(&context, &path, &commits), commits }
        });
        let may_give_lens = history.as_ref().is_some_and(FileHistory::may_give_lens);
        let replaced = self.histories.insert(path, history);
        if has_fixes || may_give_lens || replaced.is_some_and(|it| it.may_give_lens()) {
            self.editor.send(Message::RefreshLenses);
        }
    }

    /// A control that shows a progress bar until its last clone is dropped. The bar appears for
    /// the first scan of a repository, and for a later one only if it has many files to parse.
    pub fn progress_control(&self, is_first_scan: bool) -> Control {
        let editor = self.editor.clone();
        let name = self.workspace.root.name();
        let bar = OnceLock::new();
        Control::reporting_to(Arc::new(move |done, total| {
            if is_first_scan || total >= NOTICEABLE_FILES {
                bar.get_or_init(|| editor.progress_bar(name.clone())).report(done, total);
            }
        }))
    }
}
