//! Signals in a program that takes turns at working and at waiting for a person.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook::consts::SIGINT;
use signal_hook::flag;

use super::system::process::{END_SIGNALS, set_on_interrupt};

/// While there is work, every signal only cancels it. At other times a signal ends the process.
pub struct Interrupts {
    is_waiting: Arc<AtomicBool>,
    is_cancelled: Arc<AtomicBool>,
    must_end: Arc<AtomicBool>,
}

impl Interrupts {
    /// With `survives_ctrl_c`, Ctrl-C never ends the process.
    pub fn catch(survives_ctrl_c: bool) -> Self {
        let is_waiting = Arc::new(AtomicBool::new(true));
        let (is_cancelled, must_end) = (Arc::default(), Arc::<AtomicBool>::default());
        for signal in END_SIGNALS.iter().copied().chain((!survives_ctrl_c).then_some(SIGINT)) {
            let _ = flag::register_conditional_default(signal, is_waiting.clone());
            let _ = flag::register(signal, must_end.clone());
        }
        set_on_interrupt(&is_cancelled);
        Self { is_waiting, is_cancelled, must_end }
    }

    /// Runs `work`, which gets the flag that a signal sets.
    pub fn during<T>(&self, work: impl FnOnce(&Arc<AtomicBool>) -> T) -> T {
        self.is_cancelled.store(false, Ordering::SeqCst);
        self.is_waiting.store(false, Ordering::SeqCst);
        let result = work(&self.is_cancelled);
        self.is_waiting.store(true, Ordering::SeqCst);
        result
    }

    /// Whether a signal that came during work would have ended the process at another time.
    pub fn must_end(&self) -> bool {
        self.must_end.load(Ordering::SeqCst)
    }
}
