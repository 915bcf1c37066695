//! Passing a program's output through pipes. The child keeps our standard input and console, so
//! prompts and Ctrl-C need no help.

use std::io;
use std::io::{IsTerminal, PipeWriter, Read, Write};
use std::os::windows::io::AsRawHandle;
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, SyncSender};

use windows_sys::Win32::Foundation::{CompareObjectHandles, ERROR_BAD_EXE_FORMAT};

use super::process::set_on_interrupt;
use crate::base::platform::tee::{
    CHUNK, CHUNKS_AFTER_EXIT, Ended, LineBuffer, Listener, PAUSE_AFTER_EXIT,
};

/// What starting a file gives that is no program.
pub const NOT_A_PROGRAM: i32 = ERROR_BAD_EXE_FORMAT as i32;

enum Event {
    /// Bytes from the pipe with this index.
    Output(usize, Vec<u8>),
    Exited(io::Result<ExitStatus>),
}

/// One of our own streams.
struct Stream {
    to: Box<dyn Write>,
    /// A console takes only whole characters.
    for_console: Option<encoding_rs::Decoder>,
    lines: LineBuffer,
    /// Tells the pipe's reader to close it, which gives the child the broken pipe that it would have
    /// met without us.
    is_closed: Arc<AtomicBool>,
}

/// Runs the command to its end, forwarding its output.
pub fn run(mut command: Command, listener: Listener) -> io::Result<Ended> {
    let (stdout, stderr) = (io::stdout(), io::stderr());
    // Python writes any character to a console, but in a pipe fails on one that its code page lacks.
    // Naming another encoding would change what a test reads from its own children.
    if stdout.is_terminal() && std::env::var_os("PYTHONIOENCODING").is_none() {
        command.env("PYTHONIOENCODING", ":backslashreplace");
    }
    // SAFETY: the call only compares the handles, and accepts ones that are not valid.
    let is_one_object =
        unsafe { CompareObjectHandles(stdout.as_raw_handle(), stderr.as_raw_handle()) != 0 };
    let is_one_place = is_one_object || (stdout.is_terminal() && stderr.is_terminal());
    let (sender, events) = mpsc::sync_channel(4);
    let mut streams = vec![Stream::new(stdout)];
    let output = streams[0].pipe(0, sender.clone())?;
    // Two streams that end up in one place share a pipe, which keeps their order.
    if is_one_place {
        command.stderr(output.try_clone()?);
    } else {
        streams.push(Stream::new(stderr));
        command.stderr(streams[1].pipe(1, sender.clone())?);
    }
    let was_interrupted = Arc::default();
    set_on_interrupt(&was_interrupted);
    let mut child = command.stdout(output).spawn()?;
    drop(command);
    std::thread::spawn(move || sender.send(Event::Exited(child.wait())));

    let mut lost_output = None;
    let mut take = |event: Event| match event {
        Event::Output(index, bytes) => {
            if let Err(cause) = streams[index].write(&bytes, listener) {
                lost_output.get_or_insert(cause);
            }
            None
        }
        Event::Exited(status) => Some(status),
    };
    let status = events.iter().find_map(&mut take).unwrap_or(Err(io::ErrorKind::Other.into()));
    let late = std::iter::from_fn(|| events.recv_timeout(PAUSE_AFTER_EXIT).ok());
    for event in late.take(CHUNKS_AFTER_EXIT) {
        take(event);
    }
    for stream in streams {
        stream.lines.finish(listener);
    }
    let was_interrupted = was_interrupted.load(Ordering::SeqCst);
    Ok(Ended { status: status?, was_interrupted, lost_output })
}

impl Stream {
    fn new(to: impl Write + IsTerminal + 'static) -> Self {
        Self {
            for_console: to.is_terminal().then(|| encoding_rs::UTF_8.new_decoder()),
            to: Box::new(to),
            lines: LineBuffer::default(),
            is_closed: Arc::default(),
        }
    }

    /// The child's end of a new pipe, which a thread of its own reads.
    fn pipe(&self, index: usize, sender: SyncSender<Event>) -> io::Result<PipeWriter> {
        let (mut from, to) = io::pipe()?;
        let is_closed = self.is_closed.clone();
        std::thread::spawn(move || {
            let mut buffer = vec![0; CHUNK];
            while let Ok(length @ 1..) = from.read(&mut buffer)
                && !is_closed.load(Ordering::SeqCst)
                && sender.send(Event::Output(index, buffer[..length].to_vec())).is_ok()
            {
            }
        });
        Ok(to)
    }

    fn write(&mut self, bytes: &[u8], listener: Listener) -> io::Result<()> {
        let mut text = String::new();
        let shown = match &mut self.for_console {
            Some(decoder) => {
                text.reserve(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
                let _ = decoder.decode_to_string(bytes, &mut text, false);
                text.as_bytes()
            }
            None => bytes,
        };
        let written = self.to.write_all(shown).and_then(|()| self.to.flush());
        self.is_closed.fetch_or(written.is_err(), Ordering::SeqCst);
        written.map(|()| self.lines.push(bytes, listener))
    }
}

/// Exits with the child's code if that is more than the byte that `main` can return, as those of a
/// crash and of Ctrl-C are.
pub fn end_like(status: ExitStatus) {
    if let Some(code) = status.code().filter(|code| u8::try_from(*code).is_err()) {
        std::process::exit(code);
    }
}

/// There is no signal to tell Ctrl-C from a crash by.
pub use self::end_like as end_like_if_interrupted;
