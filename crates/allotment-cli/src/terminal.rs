//! Standard error and Ctrl-C.

use std::fmt::Display;
use std::io::{self, Write};
use std::time::Duration;

use allotment::CancelFlag;
use allotment::io::terminal_safe;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// The customary exit status after Ctrl-C.
pub(crate) const INTERRUPTED: u8 = 130;

pub(crate) fn tell(kind: &str, message: impl Display) {
    // With standard error closed there is nobody left to tell.
    let _ = writeln!(io::stderr(), "{kind}: {}", terminal_safe(&message.to_string()));
}

pub(crate) fn warn(message: impl Display) {
    tell("warning", message);
}

/// A flag that Ctrl-C sets. Once it is set, Ctrl-C ends the program.
pub(crate) fn cancel_on_ctrl_c() -> CancelFlag {
    let flag = CancelFlag::new();
    let shared = flag.clone();
    let handler = move || {
        if shared.is_cancelled() {
            std::process::exit(INTERRUPTED.into());
        }
        shared.cancel();
    };
    if let Err(error) = ctrlc::set_handler(handler) {
        warn(format_args!("Ctrl-C will end the program at once: {error}"));
    }
    flag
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
