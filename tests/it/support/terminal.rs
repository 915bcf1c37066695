//! Running a command on a real pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};

use rustix::pty::{self, OpenptFlags};
use rustix::termios::{Winsize, tcsetwinsize};

use super::Repo;

impl Repo {
    /// All that it shows. `keys` are typed once it has asked which one.
    pub fn on_terminal(&self, line: &str, columns: u16, mut keys: &str) -> String {
        let ours = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        rustix::io::fcntl_setfd(&ours, rustix::io::FdFlags::CLOEXEC).unwrap();
        pty::grantpt(&ours).and(pty::unlockpt(&ours)).unwrap();
        tcsetwinsize(&ours, Winsize { ws_row: 40, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 })
            .unwrap();
        let name = pty::ptsname(&ours, Vec::new()).unwrap().into_string().unwrap();
        let theirs = || File::options().read(true).write(true).open(&name).unwrap();
        let mut child = self
            .env("TERM", "xterm")
            .aictx(line)
            .stdin(theirs())
            .stdout(theirs())
            .stderr(theirs())
            .spawn()
            .unwrap();
        let mut ours = File::from(ours);
        let mut shown = Vec::new();
        let mut buffer = [0; 4096];
        while let Ok(length @ 1..) = ours.read(&mut buffer) {
            shown.extend(&buffer[..length]);
            if String::from_utf8_lossy(&shown).contains("Which one?") {
                ours.write_all(std::mem::take(&mut keys).as_bytes()).unwrap();
            }
        }
        let shown = String::from_utf8(shown).unwrap().replace("\r\n", "\n");
        assert!(child.wait().unwrap().success(), "{shown}");
        // On a slow machine any command may show its progress first.
        shown.rsplit("\x1b[2K").next().unwrap().to_owned()
    }
}
