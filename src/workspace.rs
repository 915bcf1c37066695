//! [`Workspace`], which holds one repository's store and map between requests, and [`Context`],
//! which every operation gets for the length of one request.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::anchor;
use crate::anchor::{Follower, Place, Tracker, Within};
use crate::base::ancestry::Ancestry;
use crate::base::control::Control;
use crate::base::git::Head;
use crate::base::root::Root;
use crate::base::{Error, IoContext, RepoPath, Result, Time, path};
use crate::map::{Buffers, Code, EarlierCode, Freshness, Mapper, Source, Symbol};
use crate::store::{Anchor, Origin, Reader, Store};

/// The environment variable that names the caller's session if the request does not.
pub const SESSION_VARIABLE: &str = "AICTX_SESSION_ID";

/// The state of one repository that lasts between requests. Creating it reads almost nothing and
/// writes nothing.
pub struct Workspace {
    first: Services,
    /// These take over once a server's folder has become a git repository.
    after_git_init: OnceLock<Services>,
    is_long_lived: bool,
}

/// The parts of a workspace, which all depend on its root.
pub struct Services {
    pub root: Root,
    pub mapper: Mapper,
    pub store: Store,
    tracker: Tracker,
}

impl Services {
    fn new(root: Root, is_long_lived: bool) -> Self {
        Self {
            mapper: Mapper::new(root.clone(), is_long_lived),
            store: Store::new(root.clone()),
            tracker: Tracker::new(root.clone(), is_long_lived),
            root,
        }
    }
}

impl Deref for Workspace {
    type Target = Services;

    fn deref(&self) -> &Services {
        self.after_git_init.get().unwrap_or(&self.first)
    }
}

impl Workspace {
    /// For a process that serves one request and ends.
    pub fn for_command(root: Root) -> Self {
        Self::new(root, false)
    }

    /// For a process that serves many requests.
    pub fn for_server(root: Root) -> Self {
        Self::new(root, true)
    }

    fn new(root: Root, is_long_lived: bool) -> Self {
        let first = Services::new(root, is_long_lived);
        Self { first, after_git_init: OnceLock::new(), is_long_lived }
    }

    /// Starts to use git if `git init` has run here since the server started.
    pub fn notice_git_init(&self) {
        if self.is_long_lived
            && self.root.git.is_none()
            && let Ok(root) = Root::find(&self.root.path)
            && root.git.is_some()
            && root.path == self.root.path
        {
            self.after_git_init.get_or_init(|| Services::new(root, true));
        }
    }

    /// Begins a request. It fails if a later version of aictx has written the store.
    pub fn context(&self, caller: Caller) -> Result<Context<'_>> {
        self.notice_git_init();
        self.store.check_format()?;
        let Caller { folder, session, buffers, freshness, control, is_automatic, has_terminal } =
            caller;
        let session =
            session.or_else(|| std::env::var(SESSION_VARIABLE).ok()).filter(|id| !id.is_empty());
        let inside = folder.filter(|folder| folder.starts_with(&self.root.path));
        Ok(Context {
            root: &self.root,
            mapper: &self.mapper,
            store: &self.store,
            code: Code::new(&self.mapper, buffers, freshness, control.clone()),
            follower: Follower::new(&self.tracker),
            folder: inside.unwrap_or_else(|| self.root.path.clone()),
            owner: session.as_deref().map(owner_of),
            session,
            has_terminal,
            control,
            is_automatic,
            now: Time::now(),
            head: OnceLock::new(),
            ancestry: OnceLock::new(),
        })
    }
}

/// The hash by which records name a session. The id itself may be a secret, so it is never stored.
pub fn owner_of(session: &str) -> String {
    crate::base::hash::id_of(&[session])
}

/// What a front door knows about a request, besides its parameters.
#[derive(Default)]
pub struct Caller {
    /// The folder that relative paths start from, if not the root.
    pub folder: Option<PathBuf>,
    pub session: Option<String>,
    /// The text of the files that are open in an editor.
    pub buffers: Buffers,
    /// How the map finds out about changed files.
    pub freshness: Freshness,
    /// Whether a program sends the request (an editor, a hook, an MCP or HTTP client, or the
    /// recorder of an agent's run), as opposed to the command line. It has three effects:
    ///
    /// - `Context::output_path` refuses a path outside the repository.
    /// - `init` sets up only the agents that the request names, and does not look for others.
    /// - A command is recorded only in an enabled store, only if it is not one of our own, and only
    ///   if it tests, builds or lints, or an output reader recognises its failure.
    pub is_automatic: bool,
    /// Whether an agent may be given the terminal.
    pub has_terminal: bool,
    /// Cancellation and progress.
    pub control: Control,
}

/// One request's access to the repository: its code, its store, the caller and the time.
pub struct Context<'a> {
    pub root: &'a Root,
    pub mapper: &'a Mapper,
    pub store: &'a Store,
    /// The code as this request sees it, including an editor's unsaved text.
    pub code: Code<'a>,
    follower: Follower<'a>,
    /// The folder that relative paths start from.
    folder: PathBuf,
    /// The hash of the session's id, or `None` for the default session.
    owner: Option<String>,
    /// The session's id as the caller gave it.
    pub session: Option<String>,
    pub has_terminal: bool,
    pub control: Control,
    /// See [`Caller::is_automatic`].
    pub is_automatic: bool,
    /// When the request began.
    pub now: Time,
    head: OnceLock<Head>,
    ancestry: OnceLock<Ancestry>,
}

impl Context<'_> {
    /// Queries the records that the caller's session can see.
    pub fn read<T>(&self, query: impl Fn(&Reader) -> Result<T>) -> Result<T> {
        self.store.read(&self.owner(), query)
    }

    /// A number that changes whenever the records may have changed.
    pub fn generation(&self) -> Result<u64> {
        self.follower.generation(&self.code, self.store)
    }

    /// The name of the caller's session in records; see [`owner_of`].
    pub fn owner(&self) -> String {
        self.owner.clone().unwrap_or_else(|| owner_of(""))
    }

    /// Whether the caller is in the default session.
    pub fn is_anonymous(&self) -> bool {
        self.owner.is_none()
    }

    /// If the caller named no session, makes the owner that `find` returns the caller's.
    pub fn or_owned_by(mut self, find: impl FnOnce(&Self) -> Option<String>) -> Self {
        if self.is_anonymous() {
            self.owner = find(&self);
        }
        self
    }

    /// Makes this request see the code and `HEAD` of an earlier moment.
    pub fn rewound(self, head: Head, code: EarlierCode) -> Self {
        Self { code: self.code.rewound(code), head: head.into(), ancestry: OnceLock::new(), ..self }
    }

    /// The current branch and commit, which are read once for each request.
    pub fn head(&self) -> &Head {
        self.head.get_or_init(|| self.root.git.as_ref().map(|git| git.head()).unwrap_or_default())
    }

    /// The newest commits of `HEAD`. This runs git once for each `HEAD`.
    pub fn ancestry(&self) -> &Ancestry {
        self.ancestry.get_or_init(|| {
            match self.root.git.as_ref().zip(self.head().commit.as_ref()) {
                Some((git, head)) => Ancestry::load(&self.root.path, git, head),
                None => Ancestry::default(),
            }
        })
    }

    /// Whether a commit is `HEAD` or one of its newest ancestors.
    pub fn has_commit(&self, commit: &str) -> bool {
        self.head().commit.as_deref() == Some(commit) || self.ancestry().has(commit)
    }

    /// The origin of a new row. This creates the store if it is new.
    pub fn origin(&self) -> Result<Origin> {
        let Head { branch, commit } = self.head().clone();
        let worktree = self.store.worktree_id()?;
        Ok(Origin {
            branch: branch.unwrap_or_default(),
            commit: commit.unwrap_or_default(),
            worktree,
        })
    }

    /// The caller's folder within the repository.
    pub fn folder(&self) -> RepoPath {
        RepoPath::within(&self.root.path, &self.folder).unwrap_or_default()
    }

    /// The folder of the repository that `cd TARGET` leads to from another.
    pub fn folder_after_cd(&self, from: &RepoPath, target: &str) -> Option<RepoPath> {
        let is_known = !target.starts_with(['~', '$']) && target != "-";
        RepoPath::within(&self.root.path, &path::typed_in(&self.root.path.join(&**from), target))
            .filter(|_| is_known)
    }

    /// A path that the caller gave, as a path in the repository.
    pub fn locate(&self, given: &str) -> Result<RepoPath> {
        self.root.locate(&self.folder, given).ok_or_else(|| {
            Error::invalid(
                format!("{given} is outside the repository {}", self.root.path.display()),
                "name a path inside it, or pass --repo for another repository",
            )
        })
    }

    /// The files among these that are inside the repository.
    pub fn locate_all(&self, given: &[String]) -> Vec<RepoPath> {
        let inside = given.iter().filter_map(|path| self.locate(path).ok());
        inside.filter(|path| !path.is_empty()).collect()
    }

    /// Creates the folder of a file that the caller wants written, and returns the file's path. Only
    /// the command line may name one outside the repository.
    pub fn output_path(&self, given: &str) -> Result<PathBuf> {
        let path = if self.is_automatic {
            self.root.path.join(&*self.locate(given)?)
        } else {
            self.folder.join(given).components().collect()
        };
        let folder = crate::base::fs::folder_of(&path);
        std::fs::create_dir_all(folder).cannot("create", folder)?;
        Ok(path)
    }

    /// Whether a file is open in the editor, in the map or on the disk.
    pub fn exists(&self, path: &RepoPath) -> bool {
        self.code.buffers.contains_key(path)
            || self.code.scanned().is_some_and(|map| map.file(path).is_some())
            || self.on_disk(path).is_some_and(|file| file.is_file())
    }

    pub fn on_disk(&self, path: &RepoPath) -> Option<Box<Path>> {
        path.on_disk(&self.root.path).map(Into::into)
    }

    /// Makes an anchor on a symbol, or on the whole file.
    pub fn anchor(&self, source: &Source, symbol: Option<&Symbol>) -> Anchor {
        let mut anchor = anchor::capture(source, symbol, self.head().commit.as_deref());
        self.follower.mark_rivals(&self.code, &mut anchor);
        anchor
    }

    /// Finds where an anchor's code is now.
    pub fn place(&self, anchor: &Anchor) -> Place {
        self.follower.place(&self.code, anchor)
    }

    /// The anchors whose code has moved into these files from another path. This reads the store.
    pub fn moved_into(&self, within: Within) -> Result<Vec<Anchor>> {
        if matches!(within, Within::Files([])) {
            return Ok(Vec::new());
        }
        self.follower.moved_into(&self.code, self.store, within)
    }
}
