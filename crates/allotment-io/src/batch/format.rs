//! The formats of a batch, by name.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use crate::error::{Error, Result};
use crate::output::text::{listed, quoted};

/// A format in which a batch can be read. It is shown and parsed by a short name, such as `csv`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum InputFormat {
    /// Problem JSON.
    Json,
    /// A table with a row for each job, as text or as a workbook.
    Csv,
    /// An ETC matrix.
    Etc,
    /// A JUnit report.
    Junit,
    /// A workflow in WfFormat 1.5.
    WfFormat,
    /// A flexible job shop, as in `.fjs` files.
    FlexibleJobShop,
    /// A job shop, as in `.jsp` files.
    JobShop,
    /// A single-mode project of PSPLIB, as in `.sm` files.
    Psplib,
}

impl InputFormat {
    /// Every format.
    pub const ALL: &[Self] = &[
        Self::Json,
        Self::Csv,
        Self::Etc,
        Self::Junit,
        Self::WfFormat,
        Self::FlexibleJobShop,
        Self::JobShop,
        Self::Psplib,
    ];

    /// The format that goes by this file's extension: `.fjs`, `.jsp` or `.sm`, perhaps before `.gz`.
    /// The other formats are told by their content.
    pub fn of_path(path: impl AsRef<Path>) -> Option<Self> {
        let name = path.as_ref().file_name()?.to_string_lossy().to_ascii_lowercase();
        let format = name.trim_end_matches(".gz").rsplit_once('.')?.1.parse().ok();
        format.filter(|it| matches!(it, Self::FlexibleJobShop | Self::JobShop | Self::Psplib))
    }

    fn name(self) -> &'static str {
        match self {
            Self::Json => "json",
            Self::Csv => "csv",
            Self::Etc => "etc",
            Self::Junit => "junit",
            Self::WfFormat => "wfformat",
            Self::FlexibleJobShop => "fjs",
            Self::JobShop => "jsp",
            Self::Psplib => "sm",
        }
    }
}

impl fmt::Display for InputFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for InputFormat {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::ALL.iter().copied().find(|format| format.name() == text).ok_or_else(|| {
            let names = listed(Self::ALL.iter().map(|format| format.name()));
            Error::new(format!("expected one of the formats {names}, found {}", quoted(text)))
        })
    }
}
