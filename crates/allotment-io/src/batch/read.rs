//! Picks the reader of a batch's file.

use std::io::Read;
use std::path::Path;

use super::formats::{etc, json, junit, psplib, shop, workflow};
use super::{Batch, InputFormat, ReadOptions, table};
use crate::error::Result;
use crate::input::source::{Markup, Source, open_input};
use crate::limits::{self, MAX_MACHINES};
use crate::table::Unit;

impl Batch {
    /// Reads a batch in any [`InputFormat`], plain or gzipped. The content tells which it is, except
    /// for flexible job shops. The input needs no buffer.
    ///
    /// # Errors
    /// If reading fails, or the content is malformed, ambiguous or past a limit.
    pub fn read(input: impl Read, options: &ReadOptions) -> Result<Self> {
        read(Source::open(input)?, options)
    }

    /// As [`read`](Self::read), from the file at this path, whose extension tells a job shop. `-` is
    /// standard input.
    ///
    /// # Errors
    /// As `read`, and if the file cannot be opened.
    pub fn open(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        let format = options.format.or_else(|| InputFormat::of_path(&path));
        Self::read(open_input(path)?, &options.clone().with_format(format))
    }
}

fn read(source: Source<'_>, options: &ReadOptions) -> Result<Batch> {
    limits::ensure(options.machines.unwrap_or(0), MAX_MACHINES, "machines")?;
    let source = source.filled("a batch of jobs")?;
    let format = options.format.map_or_else(|| format_of(&source), Ok)?;
    options.check(format)?;
    let mut draft = match format {
        InputFormat::Json => json::read(source),
        InputFormat::Csv => table::read(source, options),
        InputFormat::Etc => etc::read(source, options),
        InputFormat::Junit => junit::read(source),
        InputFormat::WfFormat => workflow::read(source, options),
        InputFormat::FlexibleJobShop => shop::read(source, true),
        InputFormat::JobShop => shop::read(source, false),
        InputFormat::Psplib => psplib::read(source),
    }?;
    draft.unit = draft.unit.or((format == InputFormat::Junit).then_some(Unit::SECOND));
    draft.objective = options.objective.unwrap_or(draft.objective);
    (draft.option_names, draft.start) = (options.names, options.start.or(draft.start));
    draft.settle_machines(options)?;
    draft.check_rows()?;
    draft.estimate(options.estimate.as_ref())?;
    draft.finish()
}

fn format_of(source: &Source<'_>) -> Result<InputFormat> {
    Ok(match source.markup() {
        _ if source.is_workbook() => InputFormat::Csv,
        Some(Markup::Json) if workflow::is_workflow(source) => InputFormat::WfFormat,
        Some(Markup::Json) => InputFormat::Json,
        Some(Markup::Xml) => InputFormat::Junit,
        None if shop::is_job_shop(source) => InputFormat::JobShop,
        None if etc::is_matrix(source)? => InputFormat::Etc,
        None if psplib::is_project(source) => InputFormat::Psplib,
        None => InputFormat::Csv,
    })
}
