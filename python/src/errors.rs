//! The library's errors as Python's exceptions.

use std::fmt::Display;

use allotment::io;
use pyo3::exceptions::PyOSError;
use pyo3::{PyErr, import_exception};

import_exception!(allotment._errors, AllotmentError);
import_exception!(allotment._errors, InputError);
import_exception!(allotment._errors, PlannerError);

pub(crate) fn bad_input(error: impl Display) -> PyErr {
    InputError::new_err(error.to_string())
}

/// For `map_err`: the value of this argument is wrong.
pub(crate) fn bad<E: Display>(argument: &str) -> impl Fn(E) -> PyErr {
    move |error| bad_input(format_args!("{argument}: {error}"))
}

/// Python picks the subclass, such as `FileNotFoundError`, by the number.
pub(crate) fn of_file(error: io::Error, path: Option<&std::path::Path>) -> PyErr {
    match error {
        io::Error::Content { line, message, .. } => InputError::new_err((message, line)),
        io::Error::Io(error) => match error.raw_os_error().zip(path) {
            Some((number, path)) => {
                let cause = error.to_string().replace(&format!(" (os error {number})"), "");
                PyOSError::new_err((number, cause, path.as_os_str().to_owned()))
            }
            None => bad_input(error),
        },
        other => bad_input(other),
    }
}

pub(crate) fn refused(error: allotment::PlannerError) -> PyErr {
    PlannerError::new_err(error.to_string())
}

pub(crate) fn of_solving(error: allotment::Error) -> PyErr {
    match error {
        allotment::Error::Unverified(_) => AllotmentError::new_err(error.to_string()),
        other => bad_input(other),
    }
}
