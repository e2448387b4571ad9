//! The panics of reference code, which are results and not failures of the test.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

/// One panic.
#[derive(Clone, Debug)]
pub struct Panic {
    /// Its message.
    pub message: String,
    /// The line that it names.
    pub line: u32,
}

thread_local! {
    static IS_CATCHING: Cell<bool> = const { Cell::new(false) };
    static LINE: Cell<u32> = const { Cell::new(0) };
}

/// Keeps the panics inside [`catch`] from being printed.
///
/// Making a `Threads` wraps the hook too, and one of two such changes at the same moment could be lost. So call
/// this before that.
pub fn install_panic_hook() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if IS_CATCHING.get() {
                LINE.set(info.location().map_or(0, |location| location.line()));
            } else {
                previous(info);
            }
        }));
    });
}

/// Runs `code`, and gives its value or its panic.
pub fn catch<T>(code: impl FnOnce() -> T) -> Result<T, Panic> {
    install_panic_hook();
    let was_catching = IS_CATCHING.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(code));
    IS_CATCHING.set(was_catching);
    outcome.map_err(|payload| {
        let message = match payload.downcast::<String>() {
            Ok(text) => *text,
            Err(payload) => payload
                .downcast::<&str>()
                .expect("a panic has a message")
                .to_string(),
        };
        Panic {
            message,
            line: LINE.get(),
        }
    })
}
