//! Standard error and Ctrl-C.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::time::Duration;

use allotment::CancelFlag;
use allotment::io::terminal_safe;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// The customary exit status after Ctrl-C.
const INTERRUPTED: i32 = 130;

pub(crate) fn tell(kind: &str, message: impl Display) {
    // With standard error closed there is nobody left to tell.
    let _ = writeln!(io::stderr(), "{kind}: {}", terminal_safe(&message.to_string()));
}

pub(crate) fn warn(message: impl Display) {
    tell("warning", message);
}

/// Runs work that Ctrl-C stops by a flag. With no such work left to stop, it ends the program.
pub(crate) fn stoppable<T>(work: impl FnOnce(&CancelFlag) -> T) -> T {
    static HANDLER: Once = Once::new();
    let flag = CancelFlag::new();
    running().push(flag.clone());
    HANDLER.call_once(|| {
        if let Err(error) = ctrlc::set_handler(on_ctrl_c) {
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

fn on_ctrl_c() {
    let flags = running();
    if flags.iter().all(CancelFlag::is_cancelled) {
        exit_interrupted();
    }
    flags.iter().for_each(CancelFlag::cancel);
}

pub(crate) fn exit_interrupted() -> ! {
    std::process::exit(INTERRUPTED)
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
