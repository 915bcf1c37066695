//! Ending a program and every process that it started, through a job object.
//!
//! The crates for this are built on `windows`, whose errors link COM. Each start of aictx would then
//! load the libraries of the desktop.

use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle, RawHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command};
use std::ptr::null;
use std::sync::OnceLock;

use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_BREAKAWAY_OK,
    JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
    JobObjectExtendedLimitInformation, SetInformationJobObject, TerminateJobObject,
};
use windows_sys::Win32::System::Threading::{CREATE_SUSPENDED, GetCurrentProcess};

use super::checked;

#[link(name = "ntdll")]
unsafe extern "system" {
    fn NtResumeProcess(process: RawHandle) -> i32;
}

/// A child in a job object, which also holds every process that it starts.
pub struct Tree {
    pub child: Child,
    /// `None` if the system has refused one.
    job: Option<OwnedHandle>,
}

impl Tree {
    /// What a child that `is_attached` to our console leaves running may outlive us. All else ends
    /// when we do, even if we are killed.
    pub fn spawn(command: &mut Command, is_attached: bool) -> io::Result<Self> {
        // It must start nothing before it is in the job.
        let child = command.creation_flags(CREATE_SUSPENDED).spawn()?;
        let job = job_for(child.as_raw_handle(), !is_attached).ok();
        // SAFETY: the handle is open.
        unsafe { NtResumeProcess(child.as_raw_handle()) };
        Ok(Self { child, job })
    }

    /// Whether the child itself has ended.
    pub fn has_ended(&mut self) -> bool {
        !matches!(self.child.try_wait(), Ok(None))
    }

    /// Windows has no way to ask a program to end, so there is no grace period.
    pub fn end(&self, _mark: &str) {
        if let Some(job) = &self.job {
            // SAFETY: the handle is open.
            unsafe { TerminateJobObject(job.as_raw_handle(), 1) };
        }
    }
}

/// Nothing is left of a run whose owner was killed, since its job object ended with the owner.
pub fn end_marked(_mark: &str) {}

/// Puts this process in a job object, so that its children end when it does.
pub fn isolate(command: &mut Command) -> &mut Command {
    static OWN_JOB: OnceLock<Option<OwnedHandle>> = OnceLock::new();
    // SAFETY: the call takes no arguments.
    OWN_JOB.get_or_init(|| job_for(unsafe { GetCurrentProcess() }, true).ok());
    command
}

/// The children end with this process, which is about to exit.
pub fn kill_isolated(_id: u32) {}

/// A new job object with a process in it. A process that is started as detached may leave it.
fn job_for(process: RawHandle, ends_with_us: bool) -> io::Result<OwnedHandle> {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    let ending = if ends_with_us { JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE } else { 0 };
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_BREAKAWAY_OK | ending;
    // SAFETY: the new handle is ours once it is known not to be null, and `limits` is the structure
    // that this kind of information has.
    unsafe {
        let job = CreateJobObjectW(null(), null());
        checked((!job.is_null()).into())?;
        let job = OwnedHandle::from_raw_handle(job);
        checked(SetInformationJobObject(
            job.as_raw_handle(),
            JobObjectExtendedLimitInformation,
            (&raw const limits).cast(),
            size_of_val(&limits) as u32,
        ))?;
        checked(AssignProcessToJobObject(job.as_raw_handle(), process))?;
        Ok(job)
    }
}
