//! The check of the user's shell.

use super::check::{Check, Finding, Severity};
use crate::base::platform;
use crate::base::root::Root;
use crate::setup::Shell;

const NAME: &str = "shell_integration";

/// Whether the shell passes on its test runs. Doing without is a choice, so that is no warning.
pub fn integration(root: &Root) -> Check {
    if Shell::is_active() {
        return Check::ok(NAME, "test runs in this shell are seen");
    }
    let Some((shell, home)) = Shell::from_environment().zip(root.home.as_deref()) else {
        return Check::ok(NAME, "test runs are seen only in bash, zsh, fish and PowerShell");
    };
    if !shell.is_in_profile(home) {
        let mut check =
            Check::ok(NAME, format!("test runs in {shell} are not seen; {}", shell.advice(home)));
        check.recommended_action = shell.advice(home);
        return check;
    }
    let finding = platform::find_program("aictx").is_none().then(|| {
        let problem = format!("{} runs aictx, which is not on PATH", shell.shown_profile(home));
        Finding::new(problem, "add its folder to PATH above that line")
    });
    Check::new(NAME, Severity::Warning, format!("test runs are seen in each new {shell}"), finding)
}
