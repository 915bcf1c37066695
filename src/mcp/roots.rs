//! The folder that a client says it works in. Some start a server that is set up for all projects in the
//! home folder, and name the project only as a root.

// Revision 2026-07-28 deprecates roots, but the clients that use earlier ones still send them.
#![allow(deprecated)]

use std::path::{Path, PathBuf};
use std::time::Duration;

use rmcp::{Peer, RoleServer};
use url::Url;

use crate::base::root::Root;

/// A call waits no longer for a client that declares roots and does not list them.
const PATIENCE: Duration = Duration::from_secs(2);

/// `started_in`, unless the client has roots and none is in that repository or around it.
pub async fn folder(client: &Peer<RoleServer>, started_in: &Path) -> PathBuf {
    let roots = listed(client).await.unwrap_or_default();
    let repository =
        |folder: &Path| Root::find(folder).ok().filter(|it| !it.is_home()).map(|it| it.path);
    let own = repository(started_in);
    let is_ours = |root: &PathBuf| {
        own.as_ref()
            .is_some_and(|own| own.starts_with(root) || repository(root).as_ref() == Some(own))
    };
    match roots.iter().any(is_ours) {
        true => started_in.into(),
        false => roots.into_iter().find(|root| root.is_dir()).unwrap_or(started_in.into()),
    }
}

async fn listed(client: &Peer<RoleServer>) -> Option<Vec<PathBuf>> {
    client.peer_info()?.capabilities.roots.as_ref()?;
    let listed = tokio::time::timeout(PATIENCE, client.list_roots()).await.ok()?.ok()?;
    let paths =
        listed.roots.iter().filter_map(|root| Url::parse(&root.uri).ok()?.to_file_path().ok());
    Some(paths.collect())
}
