//! Standard error, and Ctrl-C and its like.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::time::Duration;

use allotment::CancelFlag;
use allotment::io::terminal_safe;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// The number of the signal that Ctrl-C sends.
const SIGINT: i32 = 2;

/// The last signal heard; 0 before the first.
static SIGNAL: AtomicI32 = AtomicI32::new(0);

pub(crate) fn tell(kind: &str, message: impl Display) {
    // With standard error closed there is nobody left to tell.
    let _ = writeln!(io::stderr(), "{kind}: {}", terminal_safe(&message.to_string()));
}

pub(crate) fn warn(message: impl Display) {
    tell("warning", message);
}

/// Runs work that Ctrl-C, SIGTERM or SIGHUP stops by a flag. With no such work left to stop, the
/// signal ends the program.
pub(crate) fn stoppable<T>(work: impl FnOnce(&CancelFlag) -> T) -> T {
    static HANDLER: Once = Once::new();
    let flag = CancelFlag::new();
    running().push(flag.clone());
    HANDLER.call_once(|| {
        if let Err(error) = listen() {
            warn(format_args!("Ctrl-C will end the program at once: {error}"));
        }
    });
    let result = work(&flag);
    running().pop();
    result
}

fn running() -> MutexGuard<'static, Vec<CancelFlag>> {
    static FLAGS: Mutex<Vec<CancelFlag>> = Mutex::new(Vec::new());
    FLAGS.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(unix)]
fn listen() -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGTERM};
    // Under `nohup` a hang-up must stay ignored, and only Linux tells without unsafe code.
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let ignored = ignored.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok());
    let hang_up = ignored.filter(|mask| mask >> (SIGHUP - 1) & 1 == 0).map(|_| SIGHUP);
    let mut signals =
        signal_hook::iterator::Signals::new(hang_up.into_iter().chain([SIGTERM, SIGINT]))?;
    std::thread::Builder::new().spawn(move || signals.forever().for_each(on_signal)).map(drop)
}

#[cfg(not(unix))]
fn listen() -> Result<(), ctrlc::Error> {
    ctrlc::set_handler(|| on_signal(SIGINT))
}

fn on_signal(signal: i32) {
    // Only a person insists. `timeout` sends its signal twice, to the program and to its group.
    if SIGNAL.swap(signal, Ordering::Relaxed) != 0 && signal != SIGINT {
        return;
    }
    let flags = running();
    if flags.iter().all(CancelFlag::is_cancelled) {
        exit_interrupted();
    }
    flags.iter().for_each(CancelFlag::cancel);
}

/// Whether the last signal told that the terminal is gone.
#[cfg(unix)]
pub(crate) fn has_hung_up() -> bool {
    SIGNAL.load(Ordering::Relaxed) == signal_hook::consts::SIGHUP
}

/// Ends with the customary status: 130 after Ctrl-C, and 143 after SIGTERM.
pub(crate) fn exit_interrupted() -> ! {
    std::process::exit(128 + SIGNAL.load(Ordering::Relaxed))
}

/// A line of progress that shows on a terminal only, and leaves no trace.
pub(crate) fn progress(template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template);
    let bar = ProgressBar::new_spinner()
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()))
        .with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    bar
}
