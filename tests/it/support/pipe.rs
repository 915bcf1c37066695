//! `~/pipe`, which a script opens to say that it runs, and which closes when the last of its processes
//! has ended. Windows' shells know no named pipe, so there it is a file that is looked at in turns.

use std::path::PathBuf;

use super::Repo;

pub struct Pipe(pub PathBuf);

#[cfg(unix)]
pub struct OpenPipe(std::io::BufReader<std::fs::File>);
#[cfg(windows)]
pub struct OpenPipe(PathBuf);

#[cfg(unix)]
mod unix {
    use std::io::{BufRead, BufReader, Read};

    use super::*;

    impl Repo {
        pub fn pipe(&self) -> Pipe {
            let path = self.home.join("pipe");
            assert!(self.program("mkfifo").arg(&path).status().unwrap().success());
            Pipe(path)
        }
    }

    impl Pipe {
        pub fn wait_for_writer(self) -> OpenPipe {
            OpenPipe(BufReader::new(std::fs::File::open(self.0).unwrap()))
        }
    }

    impl OpenPipe {
        pub fn first_line(&mut self) -> String {
            self.0.by_ref().lines().next().unwrap().unwrap()
        }

        pub fn wait_until_closed(mut self) {
            assert_eq!(self.0.read(&mut [0]).unwrap(), 0);
        }
    }
}

#[cfg(windows)]
mod windows {
    use std::os::windows::fs::OpenOptionsExt;

    use super::*;
    use crate::support::wait_for;

    impl Repo {
        pub fn pipe(&self) -> Pipe {
            Pipe(self.home.join("pipe"))
        }
    }

    impl Pipe {
        pub fn wait_for_writer(self) -> OpenPipe {
            wait_for(|| self.0.exists().then_some(()));
            OpenPipe(self.0)
        }
    }

    impl OpenPipe {
        pub fn first_line(&mut self) -> String {
            wait_for(|| Some(std::fs::read_to_string(&self.0).ok()?.split_once('\n')?.0.to_owned()))
        }

        pub fn wait_until_closed(self) {
            wait_for(|| std::fs::File::options().write(true).share_mode(0).open(&self.0).ok());
        }
    }
}
