//! Starts the aictx language server in Zed, and passes it the settings under `lsp.aictx`.

use zed_extension_api::serde_json::Value;
use zed_extension_api::settings::LspSettings;
use zed_extension_api::{self as zed, Command, LanguageServerId, Result, Worktree};

const MISSING: &str = "aictx was not found. Install it as its docs/install.md says, \
    or set lsp.aictx.binary.path.";

struct Aictx;

impl zed::Extension for Aictx {
    fn new() -> Self {
        Self
    }

    fn language_server_command(
        &mut self,
        id: &LanguageServerId,
        worktree: &Worktree,
    ) -> Result<Command> {
        let chosen = settings(id, worktree).binary.and_then(|binary| binary.path);
        let command = chosen.or_else(|| worktree.which("aictx")).ok_or(MISSING)?;
        Ok(Command { command, args: vec!["lsp".into()], env: worktree.shell_env() })
    }

    fn language_server_initialization_options(
        &mut self,
        id: &LanguageServerId,
        worktree: &Worktree,
    ) -> Result<Option<Value>> {
        Ok(settings(id, worktree).settings)
    }

    fn language_server_workspace_configuration(
        &mut self,
        id: &LanguageServerId,
        worktree: &Worktree,
    ) -> Result<Option<Value>> {
        Ok(settings(id, worktree).settings)
    }
}

fn settings(id: &LanguageServerId, worktree: &Worktree) -> LspSettings {
    LspSettings::for_worktree(id.as_ref(), worktree).unwrap_or_default()
}

zed::register_extension!(Aictx);
