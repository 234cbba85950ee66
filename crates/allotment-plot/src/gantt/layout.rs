//! Where each machine and each job lies from top to bottom, in pixels.

use allotment_core::{MachineId, ResourceId};
use allotment_io::Batch;

use super::packing::{Demand, Piece, pack};
use super::{Bar, Span};
use crate::text::{amount, counted};

/// The bands shrink to fit this height, down to a pixel each.
const USUAL_HEIGHT: f64 = 680.0;
const TALLEST_ROW: f64 = 34.0;
/// A bar of this height can hold its name.
const NAME_HEIGHT: f64 = 17.0;
/// A chart of up to so many bars grows to this height if their names need it...
const SMALL_CHART: (usize, f64) = (100, 1100.0);
/// ...and leaves off the unused part of its machines if they have more cores or slots than this.
const FEW_ROWS: f64 = 48.0;

#[derive(Debug)]
pub(super) struct Layout {
    /// By machine.
    pub(super) bands: Vec<Band>,
    /// Each bar has one or more, which follow each other.
    pub(super) pieces: Vec<(usize, Span)>,
}

/// A machine's part of the chart.
#[derive(Debug)]
pub(super) struct Band {
    pub(super) y: Span,
    /// What its height stands for, such as `8 cores`; empty for one slot.
    pub(super) size: String,
    rows: u64,
}

impl Band {
    pub(super) fn rows(&self) -> usize {
        self.rows as usize
    }

    pub(super) fn row(&self, row: usize) -> Span {
        (self.y_at(row as u64), self.y_at(row as u64 + 1))
    }

    fn y_at(&self, row: u64) -> f64 {
        self.y.0 + (self.y.1 - self.y.0) * row as f64 / self.rows as f64
    }
}

/// A machine's bars in rows, each of which is a slot or the least amount of cores.
struct Rows {
    pieces: Vec<Piece>,
    cores: Option<ResourceId>,
    /// The rows in one slot or one core.
    per_unit: u64,
    capacity: u64,
    used: u64,
}

impl Layout {
    pub(super) fn new(batch: &Batch, bars: &[Bar<'_>]) -> Self {
        let problem = batch.problem();
        let mut on_machine = vec![Vec::new(); problem.machine_count()];
        bars.iter().zip(0..).for_each(|(bar, at)| on_machine[bar.machine.index()].push((at, bar)));
        let machines = problem.machine_ids().zip(&on_machine);
        let machines = Vec::from_iter(machines.map(|(id, bars)| Rows::new(batch, id, bars)));

        let is_small = bars.len() <= SMALL_CHART.0;
        let is_crowded = machines.iter().map(|it| it.units(it.capacity)).sum::<f64>() > FEW_ROWS;
        let drawn = |it: &Rows| match it.used <= it.capacity / if is_small { 2 } else { 16 } {
            true if is_crowded => it.used.max(1),
            _ => it.used.max(it.capacity).max(1),
        };
        let units: f64 = machines.iter().map(|it| it.units(drawn(it))).sum();
        let mut scale = (USUAL_HEIGHT / units).min(TALLEST_ROW);
        if is_small {
            let heights = machines
                .iter()
                .flat_map(|it| it.pieces.iter().map(|(_, rows)| it.units(rows.end - rows.start)));
            let lowest = heights.fold(f64::INFINITY, f64::min).max(1.0);
            scale = scale.max((NAME_HEIGHT / lowest).min(SMALL_CHART.1 / units));
        }
        let share = USUAL_HEIGHT / machines.len() as f64;
        let (gap, lowest) = ((share / 8.0).floor().min(8.0), share.floor().clamp(1.0, NAME_HEIGHT));

        let (mut layout, mut top) = (Self { bands: Vec::new(), pieces: Vec::new() }, 0.0);
        for machine in &machines {
            let rows = drawn(machine);
            let y = (top, top + (scale * machine.units(rows)).round().max(lowest));
            let band = Band { y, size: machine.size(batch, rows), rows };
            let place = |(bar, rows): &Piece| (*bar, (band.y_at(rows.start), band.y_at(rows.end)));
            layout.pieces.extend(machine.pieces.iter().map(place));
            layout.bands.push(band);
            top = y.1 + gap;
        }
        layout
    }

    /// The pieces of each bar, with the highest one first.
    pub(super) fn bars(&self) -> impl Iterator<Item = (usize, Vec<Span>)> {
        self.pieces.chunk_by(|a, b| a.0 == b.0).map(|pieces| {
            let mut spans = Vec::from_iter(pieces.iter().map(|piece| piece.1));
            spans.sort_by(|a, b| (b.1 - b.0).total_cmp(&(a.1 - a.0)));
            (pieces[0].0, spans)
        })
    }
}

impl Rows {
    /// The rows are cores, unless the machine's slots are fuller or have a state of their own.
    fn new(batch: &Batch, id: MachineId, bars: &[(usize, &Bar<'_>)]) -> Self {
        let (problem, machine) = (batch.problem(), &batch.problem().machines()[id.index()]);
        let need = |bar: &Bar<'_>, resource| {
            bar.needs.iter().find(|need| need.0 == resource).map_or(0, |need| need.1)
        };
        let load = |share: &dyn Fn(&Bar<'_>) -> f64| -> f64 {
            bars.iter().map(|(_, bar)| share(bar) * (bar.end - bar.start)).sum()
        };
        let slots = machine.slot_limit();
        let has_state =
            problem.setups(id).is_some() || machine.busy_times().iter().any(|&until| until > 0);
        let cores = batch.resource_id("cores").filter(|&cores| {
            let all = problem.capacity(id, cores) as f64;
            let of_slots = slots.map_or(0.0, |slots| load(&|_| 1.0 / slots as f64));
            all > 0.0 && !has_state && load(&|bar| need(bar, cores) as f64 / all) >= of_slots
        });
        let per_unit = cores.map_or(1, |it| 10_u64.pow(batch.resource_scale(it).decimals()));
        let capacity = cores.map_or(slots.unwrap_or(0) as u64, |it| problem.capacity(id, it));

        let (mut pieces, mut inside, mut below) = (Vec::new(), Vec::new(), Vec::new());
        for &(at, bar) in bars {
            let demand = |rows| Demand { bar: at, start: bar.start, end: bar.end, rows };
            match (cores.map(|cores| need(bar, cores)), slots.and(bar.slot)) {
                (None, Some(slot)) => pieces.push((at, slot as u64..slot as u64 + 1)),
                (None, None) => inside.push(demand(1)),
                (Some(0), _) => below.push(demand(per_unit)),
                (Some(rows), _) => inside.push(demand(rows)),
            }
        }
        pieces.extend(pack(inside, capacity));
        let end = |pieces: &[Piece]| pieces.iter().map(|it| it.1.end).max().unwrap_or(0);
        // Jobs that take no core lie below those that do.
        let first = end(&pieces).max(capacity);
        let lowered = |row: u64| row.saturating_add(first);
        let below = pack(below, 0).into_iter();
        pieces.extend(below.map(|(bar, rows)| (bar, lowered(rows.start)..lowered(rows.end))));
        Self { used: end(&pieces), pieces, cores, per_unit, capacity }
    }

    fn units(&self, rows: u64) -> f64 {
        rows as f64 / self.per_unit as f64
    }

    fn size(&self, batch: &Batch, drawn: u64) -> String {
        let count = |rows: u64| self.cores.map_or(rows.to_string(), |it| amount(batch, it, rows));
        let all = match self.cores {
            Some(_) if self.capacity == self.per_unit => "1 core".to_owned(),
            Some(_) => format!("{} cores", count(self.capacity)),
            None if self.capacity > 1 => counted(self.capacity as usize, "slot"),
            None => return String::new(),
        };
        if drawn < self.capacity { format!("{} of {all}", count(drawn)) } else { all }
    }
}
