//! Measuring and stopping threads that run foreign code, and the size of the main thread's stack.

use std::os::unix::thread::JoinHandleExt;
use std::thread::JoinHandle;
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};

/// The processor time that this process has used.
pub fn processor_time() -> Duration {
    clock_gettime(ClockId::ProcessCPUTime).try_into().unwrap_or_default()
}

/// Makes a thread sleep until the process ends, wherever it is. It keeps its memory and any lock,
/// so this is only for a thread that is stuck in a loop.
pub fn suspend_for_good(thread: &JoinHandle<()>) {
    extern "C" fn sleep(_: libc::c_int) {
        loop {
            // SAFETY: `pause` takes no arguments, and may be called in a signal handler.
            unsafe { libc::pause() };
        }
    }
    // SAFETY: nothing else uses this signal, and the handle keeps the thread's id valid.
    unsafe {
        libc::signal(libc::SIGVTALRM, sleep as extern "C" fn(libc::c_int) as libc::sighandler_t);
        libc::pthread_kill(thread.as_pthread_t() as libc::pthread_t, libc::SIGVTALRM);
    }
}

/// Runs the program's work. The main thread's stack is large enough for it here.
pub fn with_full_stack<T>(work: fn() -> T) -> T {
    work()
}
