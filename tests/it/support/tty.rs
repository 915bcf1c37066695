//! A program that has a pseudo-terminal for its own, and a person who types into it.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use rustix::pty::{self, OpenptFlags};
use rustix::termios::{Winsize, tcsetwinsize};

const PATIENCE: Duration = Duration::from_secs(60);

pub struct Tty {
    child: Child,
    keyboard: File,
    output: Receiver<Vec<u8>>,
    unread: Vec<u8>,
}

impl Tty {
    pub fn start(mut command: Command) -> Self {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY;
        // Only Linux can open it so that no other test's child inherits it in between.
        #[cfg(target_os = "linux")]
        let flags = flags | OpenptFlags::CLOEXEC;
        let ours = pty::openpt(flags).unwrap();
        rustix::io::fcntl_setfd(&ours, rustix::io::FdFlags::CLOEXEC).unwrap();
        pty::grantpt(&ours).and(pty::unlockpt(&ours)).unwrap();
        tcsetwinsize(&ours, Winsize { ws_row: 40, ws_col: 120, ws_xpixel: 0, ws_ypixel: 0 })
            .unwrap();
        let name = pty::ptsname(&ours, Vec::new()).unwrap().into_string().unwrap();
        let theirs = || File::options().read(true).write(true).open(&name).unwrap();
        command.env("TERM", "xterm").env("LANG", "C.UTF-8");
        command.stdin(theirs()).stdout(theirs()).stderr(theirs());
        let take_terminal = || {
            rustix::process::setsid()?;
            // SAFETY: both calls are safe between fork and exec.
            unsafe {
                libc::ioctl(0, libc::TIOCSCTTY as _, 0);
                // A test that runs in the background ignores these, and a terminal's shell does not.
                for signal in [libc::SIGINT, libc::SIGQUIT, libc::SIGTSTP, libc::SIGHUP] {
                    libc::signal(signal, libc::SIG_DFL);
                }
            }
            Ok(())
        };
        // SAFETY: the closure allocates nothing and takes no lock.
        let child = unsafe { command.pre_exec(take_terminal) }.spawn().unwrap();
        let keyboard = File::from(ours);
        let mut screen = keyboard.try_clone().unwrap();
        let (sender, output) = channel();
        std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = screen.read(&mut buffer) {
                // fish waits for the terminal to say what kind it is.
                for _ in buffer[..length].windows(4).filter(|bytes| bytes == b"\x1b[0c") {
                    let _ = screen.write_all(b"\x1b[?62c");
                }
                // PowerShell waits to be told where the cursor is.
                for _ in buffer[..length].windows(4).filter(|bytes| bytes == b"\x1b[6n") {
                    let _ = screen.write_all(b"\x1b[1;1R");
                }
                let _ = sender.send(buffer[..length].to_vec());
            }
        });
        Self { child, keyboard, output, unread: Vec::new() }
    }

    pub fn press(&mut self, keys: &str) {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
    }

    /// Waits for a text, colours included, and gives all that was shown before it.
    #[track_caller]
    pub fn expect(&mut self, text: &str) -> String {
        loop {
            if let Some(at) = memchr::memmem::find(&self.unread, text.as_bytes()) {
                let before = String::from_utf8_lossy(&self.unread[..at]).into_owned();
                self.unread.drain(..at + text.len());
                return before;
            }
            match self.output.recv_timeout(PATIENCE) {
                Ok(bytes) => self.unread.extend(bytes),
                Err(_) => panic!("no {text:?} in {:?}", String::from_utf8_lossy(&self.unread)),
            }
        }
    }
}

/// The end of the session's first process hangs up on the others.
impl Drop for Tty {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
