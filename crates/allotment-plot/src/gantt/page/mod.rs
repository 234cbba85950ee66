//! A Gantt chart as one HTML page: the chart as JSON, and the scripts that draw it on a canvas.

use std::collections::BTreeMap;

use allotment_core::{JobId, ResourceId};
use allotment_io::{Batch, terminal_safe};
use serde::Serialize;
use serde_json::json;

use super::waits::Cause;
use super::{Bar, Gantt, Span};
use crate::Kinds;
use crate::style::{hex, ink_on};
use crate::text::amount;

/// A bar as the scripts know it.
#[derive(Serialize)]
struct Entry {
    job: usize,
    machine: usize,
    /// When it is ready, starts and ends.
    times: [f64; 3],
    colour: usize,
    #[serde(rename = "isBad", skip_serializing_if = "std::ops::Not::not")]
    is_bad: bool,
    pieces: Vec<(f32, f32)>,
    /// Its position among the page's texts.
    needs: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    due: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    after: Option<usize>,
    /// The text of what it then waited for, and the job that held that.
    #[serde(skip_serializing_if = "Option::is_none")]
    cause: Option<(usize, Option<usize>)>,
}

/// Texts that many bars share, each with its number.
#[derive(Default)]
struct Texts(BTreeMap<String, usize>);

impl Texts {
    fn number(&mut self, text: String) -> usize {
        let next = self.0.len();
        *self.0.entry(text).or_insert(next)
    }

    fn in_order(&self) -> Vec<String> {
        let mut texts = vec![String::new(); self.0.len()];
        self.0.iter().for_each(|(text, &at)| texts[at] = terminal_safe(text).into_owned());
        texts
    }
}

pub(super) fn write(chart: &Gantt<'_>) -> String {
    let (batch, problem, mut texts) = (chart.batch, chart.batch.problem(), Texts::default());
    let entries =
        chart.layout.bars().map(|(at, pieces)| (at, entry(chart, at, &pieces, &mut texts)));
    let entries = Vec::from_iter(BTreeMap::from_iter(entries).into_values());
    let bands = problem.machine_ids().zip(&chart.layout.bands).map(|(id, band)| {
        json!({"name": terminal_safe(batch.machine_name(id)), "size": band.size, "y": band.y})
    });
    let key = chart.colours.key.iter().map(|(label, colour)| {
        json!({"label": terminal_safe(label), "fill": hex(*colour), "ink": hex(ink_on(*colour))})
    });
    let kinds = Kinds::of(batch);
    let jobs = problem.job_ids().map(|job| {
        let after = Vec::from_iter(problem.predecessors(job).iter().map(|link| link.job.index()));
        let kind = kinds.as_ref().map(|kinds| kinds.names()[kinds.of_job(job)].clone());
        (terminal_safe(batch.job_name(job)), kind.map(|kind| texts.number(kind)), after)
    });
    let jobs = Vec::from_iter(jobs);
    let facts = json!({
        "title": terminal_safe(&chart.title),
        "subtitle": chart.subtitle,
        "end": chart.end,
        "unit": chart.times.unit(),
        "clock": chart.times.clock(0.0),
        "bands": Vec::from_iter(bands),
        "key": Vec::from_iter(key),
        "downtimeKinds": Vec::from_iter(chart.downtime_kinds().map(|kind| (kind, kind.label()))),
        "limits": chart.limits,
        "path": chart.path,
        "leftOut": Vec::from_iter(chart.left_out.iter().map(|(job, reason)| (job.index(), reason))),
        "texts": texts.in_order(),
    });
    let data = serde_json::to_string(&(facts, jobs, entries, &chart.downtimes, &chart.strips));
    format!(
        include_str!("page.html"),
        style = include_str!("page.css"),
        // Without a `<`, no name can end the element or open a comment.
        data = data.expect("the chart has no map, so it is always JSON").replace('<', "\\u003c"),
        script = concat!(
            include_str!("chart.js"),
            include_str!("draw.js"),
            include_str!("details.js"),
            include_str!("controls.js")
        ),
    )
}

fn entry(chart: &Gantt<'_>, at: usize, pieces: &[Span], texts: &mut Texts) -> Entry {
    let Bar { job, machine, needs, ready, start, end, deadline, after, cause, .. } = chart.bars[at];
    let need = |&(id, count): &(ResourceId, u64)| {
        format!("{} {}", chart.batch.resource_name(id), amount(chart.batch, id, count))
    };
    let cause = cause.map(|cause| describe(chart.batch, cause));
    Entry {
        job: job.index(),
        machine: machine.index(),
        times: [ready, start, end],
        colour: chart.colours.of_bar[at],
        is_bad: chart.bars[at].is_bad,
        pieces: pieces.iter().map(|y| (y.0 as f32, y.1 as f32)).collect(),
        needs: texts.number(Vec::from_iter(needs.iter().map(need)).join(", ")),
        due: deadline,
        after: after.map(JobId::index),
        cause: cause.map(|(text, job)| (texts.number(text), job.map(JobId::index))),
    }
}

/// The words that follow the length of a wait, and the job whose name follows them.
fn describe(batch: &Batch, cause: Cause) -> (String, Option<JobId>) {
    match cause {
        Cause::Room(job) => ("for room on its machine, until the end of".to_owned(), Some(job)),
        Cause::Shared(job, resource) => {
            (format!("for {}, until the end of", batch.resource_name(resource)), Some(job))
        }
        Cause::Setup(None) => ("for the set-up of its slot".to_owned(), None),
        Cause::Setup(before) => ("for its slot, and the set-up after".to_owned(), before),
        Cause::FixedStart => ("for its fixed start".to_owned(), None),
        Cause::Machine => ("for its machine, which was away or still busy".to_owned(), None),
        Cause::Turn => ("for its turn".to_owned(), None),
        Cause::Queue => ("in the queue".to_owned(), None),
    }
}
