//! Measuring and stopping threads that run foreign code, and the size of the main thread's stack.

use std::os::windows::io::AsRawHandle;
use std::thread::JoinHandle;
use std::time::Duration;

use windows_sys::Win32::Foundation::FILETIME;
use windows_sys::Win32::System::Threading::{GetCurrentProcess, GetProcessTimes, SuspendThread};

use crate::base::limits;

/// The processor time that this process has used.
pub fn processor_time() -> Duration {
    let [mut created, mut ended, mut kernel, mut user] = [FILETIME::default(); 4];
    // SAFETY: the handle is always valid, and the four times are ours to fill.
    unsafe {
        GetProcessTimes(GetCurrentProcess(), &mut created, &mut ended, &mut kernel, &mut user)
    };
    let steps =
        |time: FILETIME| u64::from(time.dwHighDateTime) << 32 | u64::from(time.dwLowDateTime);
    Duration::from_nanos((steps(kernel) + steps(user)) * 100)
}

/// Makes a thread sleep until the process ends, wherever it is. It keeps its memory and any lock,
/// so this is only for a thread that is stuck in a loop.
pub fn suspend_for_good(thread: &JoinHandle<()>) {
    // SAFETY: the handle is open for as long as it is borrowed.
    unsafe { SuspendThread(thread.as_raw_handle()) };
}

/// Runs the program's work on another thread, since the main one has only 1 MiB of stack.
pub fn with_full_stack<T: Send + 'static>(work: fn() -> T) -> T {
    match std::thread::Builder::new().stack_size(limits::STACK).spawn(work) {
        Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        Err(_) => work(),
    }
}
