//! A schedule as a Gantt chart.

mod canvas;
mod deadlines;
mod lanes;

use std::fmt;

use allotment::io::Batch;
use allotment::{Labels, Outcome, Status, Ticks};
use anyhow::Result;
use plotters::style::RGBColor;

use super::axis::Axis;
use super::{GREY, INK, MARGIN, MUTED, RED, RULE, WIDTH, label_width};
use crate::text::{batch_size, counted, percent_at_most};
use canvas::{Canvas, Lettering, Paint, Span};
use deadlines::{Deadlines, UNHURRIED};
use lanes::Row;

const MOST_ROWS: usize = 1000;
/// Rows shrink to fit this height, down to a pixel each.
const FULL_HEIGHT: f64 = 760.0;
const TALLEST_ROW: f64 = 40.0;
/// The chart runs on to show the line of a deadline up to this many makespans away.
const DEADLINE_REACH: f64 = 1.3;

struct Chart<'a> {
    batch: &'a Batch,
    outcome: &'a Outcome,
    rows: Vec<Row<'a>>,
    row_height: f64,
    deadlines: Deadlines,
    /// The last moment that must show.
    end: Ticks,
    axis: Axis,
    x: Span,
    y: Span,
}

pub(crate) fn gantt(batch: &Batch, outcome: &Outcome) -> Result<String> {
    let (chart, mut canvas) = (Chart::new(batch, outcome), Canvas::default());
    let title = chart.title();
    canvas.text((MARGIN, 28.0), Lettering::Title, INK, &title)?;
    canvas.text((MARGIN, 51.0), Lettering::Subtitle, MUTED, &chart.subtitle())?;
    chart.draw_axis(&mut canvas)?;
    chart.draw_rows(&mut canvas)?;
    chart.draw_limits(&mut canvas)?;
    let bottom = chart.draw_key(&mut canvas)?;
    Ok(canvas.finish(&title, bottom + MARGIN))
}

impl<'a> Chart<'a> {
    fn new(batch: &'a Batch, outcome: &'a Outcome) -> Self {
        let rows = lanes::rows(batch, outcome.schedule().placed(), MOST_ROWS);
        let row_height = (FULL_HEIGHT / rows.len() as f64).floor().clamp(1.0, TALLEST_ROW);
        let (deadlines, makespan) = (Deadlines::new(batch.problem()), outcome.makespan());
        let reach = if deadlines.are_few() { DEADLINE_REACH } else { 1.0 };
        let is_near = |due: &Ticks| *due as f64 <= reach * makespan as f64;
        let end = deadlines.all().iter().copied().take_while(is_near).fold(makespan, Ticks::max);
        let axis = Axis::linear(0.0, 1.02 * batch.time_scale().to_f64(end), 14);
        let labels = rows.iter().map(|row| label_width(&row.label)).fold(0.0, f64::max);
        let x = (MARGIN + labels + 10.0, f64::from(WIDTH) - MARGIN);
        let y = (96.0, 96.0 + row_height * rows.len() as f64);
        Self { batch, outcome, rows, row_height, deadlines, end, axis, x, y }
    }

    fn x_of(&self, time: Ticks) -> f64 {
        self.x_at(self.batch.time_scale().to_f64(time))
    }

    fn x_at(&self, time: f64) -> f64 {
        self.x.0 + (self.x.1 - self.x.0) * self.axis.share(time)
    }

    fn title(&self) -> String {
        let (outcome, problem) = (self.outcome, self.batch.problem());
        let on_time = outcome.schedule().placed().iter().filter(|entry| !entry.late).count();
        let verdict = match (outcome.status(), outcome.gap()) {
            (Status::Optimal, _) => ", proved optimal".to_owned(),
            (Status::Feasible, Some(gap)) => {
                format!(", within {} of optimal", percent_at_most(gap))
            }
            (Status::Feasible, None) => String::new(),
            _ => format!(", with {on_time} of {} on time", counted(problem.job_count(), "job")),
        };
        format!("Makespan {}{verdict}", self.batch.time(outcome.makespan()))
    }

    fn subtitle(&self) -> String {
        let problem = self.batch.problem();
        let mut text = batch_size(problem, self.outcome.schedule());
        if problem.has_deadlines() && self.outcome.schedule().is_complete() {
            text += ", all on time";
        }
        let slots: usize = problem.machines().iter().map(|machine| machine.slots()).sum();
        if slots > self.rows.len() {
            text += &format!("; the first {} of {slots} slots are drawn", self.rows.len());
        }
        text
    }

    fn draw_axis(&self, canvas: &mut Canvas) -> fmt::Result {
        self.axis.ticks.iter().try_for_each(|(time, label)| {
            let x = self.x_at(*time);
            canvas.upright(x, (self.y.0 - 4.0, self.y.1 + 6.0), RULE, false)?;
            canvas.text((x, self.y.1 + 17.0), Lettering::Middle, MUTED, label)
        })
    }

    /// The bound, and the deadlines if they are few: lines, with labels as far as those fit.
    fn draw_limits(&self, canvas: &mut Canvas) -> fmt::Result {
        let bound = self.outcome.lower_bound().map(|bound| ("lower bound", bound, INK));
        let all = self.deadlines.all().iter();
        let drawn = all.filter(|&&due| self.deadlines.are_few() && due <= self.end);
        let dues = drawn.map(|&due| ("due", due, self.deadlines.colour(due)));
        let mut taken: Vec<(Span, f64)> = Vec::new();
        for (name, time, colour) in bound.into_iter().chain(dues) {
            let (x, label) = (self.x_of(time), format!("{name} {}", self.batch.time(time)));
            let half = label_width(&label) / 2.0;
            let middle = x.min(f64::from(WIDTH) - 8.0 - half).max(8.0 + half);
            let span = (middle - half, middle + half);
            let is_free = |y: &f64| {
                taken.iter().all(|(other, at)| at != y || other.1 < span.0 || span.1 < other.0)
            };
            if let Some(y) = [self.y.0 - 16.0, self.y.0 - 30.0].into_iter().find(is_free) {
                canvas.text((middle, y), Lettering::Middle, colour, &label)?;
                taken.push((span, y));
            }
            canvas.upright(x, (self.y.0 - 7.0, self.y.1 + 6.0), colour, true)?;
        }
        Ok(())
    }

    fn key(&self) -> Vec<(Vec<Paint>, String)> {
        let (batch, dues) = (self.batch, self.deadlines.all());
        let solid = |colour: RGBColor, label: &str| (vec![Paint::Solid(colour)], label.to_owned());
        let mut key = Vec::new();
        if self.deadlines.are_few() {
            let label = |due| format!("due by {}", batch.time(due));
            key.extend(dues.iter().map(|&due| solid(self.deadlines.colour(due), &label(due))));
        } else {
            let steps = (0..=8).map(|step| Paint::Solid(deadlines::ramp(f64::from(step) / 8.0)));
            let [first, last] = [dues[0], dues[dues.len() - 1]].map(|due| batch.time(due));
            let pointers = if self.points_at_deadlines() { ", each at its ▼" } else { "" };
            key.push((steps.collect(), format!("due from {first} to {last}{pointers}")));
        }
        let jobs = || self.rows.iter().flat_map(|row| &row.jobs);
        if !dues.is_empty() && jobs().any(|entry| batch.problem().deadline(entry.job).is_none()) {
            key.push(solid(UNHURRIED, "no deadline"));
        }
        if jobs().any(|entry| entry.late) {
            key.push(solid(RED, "late"));
        }
        if self.rows.iter().any(|row| self.busy_until(row) > 0) {
            key.push(solid(GREY, "still busy"));
        }
        if self.rows.iter().any(|row| !self.absences(row).is_empty()) {
            key.push((vec![Paint::Hatched], "machine away".to_owned()));
        }
        key
    }

    /// Returns where the picture ends.
    fn draw_key(&self, canvas: &mut Canvas) -> Result<f64, fmt::Error> {
        let (mut x, mut y) = (f64::INFINITY, self.y.1 + 20.0);
        for (paints, label) in self.key() {
            let swatch = if paints.len() == 1 { 14.0 } else { 7.0 };
            let width = swatch * paints.len() as f64 + 6.0 + 0.9 * label_width(&label);
            if x + width > self.x.1 {
                (x, y) = (self.x.0, y + 26.0);
            }
            let mut left = x;
            for paint in paints {
                canvas.rect((left, left + swatch), (y - 7.0, y + 7.0), paint, "")?;
                left += swatch;
            }
            canvas.text((left + 6.0, y), Lettering::Start, INK, &label)?;
            x += width + 22.0;
        }
        Ok(y)
    }
}
