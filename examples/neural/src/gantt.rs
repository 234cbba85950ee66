//! A text Gantt chart for a batch of a few dozen ticks.

use allotment_core::{Problem, Schedule, Ticks};

const COLUMNS_PER_TICK: usize = 4;

/// A line for each lane, over a time axis. Dots mark the time before a lane opens.
pub fn gantt(problem: &Problem, schedule: &Schedule) -> String {
    let column = |time: Ticks| time as usize * COLUMNS_PER_TICK;
    let mut chart = String::new();
    for lane in problem.lanes() {
        let mut entries = schedule.placed().to_vec();
        entries.retain(|entry| (entry.machine, entry.slot) == (lane.machine, lane.slot));
        entries.sort_by_key(|entry| entry.start);
        let mut line = ".".repeat(column(lane.opens));
        for entry in entries {
            let (start, name) = (column(entry.start), format!("j{}", entry.job.index()));
            let inside = column(entry.end - entry.start).saturating_sub(2);
            line = format!("{line:start$}[{name:=^inside$}]");
        }
        chart += format!("  m{:<3}{line}", lane.machine.index()).trim_end();
        chart.push('\n');
    }
    let axis: String =
        (0..=schedule.makespan()).map(|time| format!("{time:<COLUMNS_PER_TICK$}")).collect();
    format!("{chart}      {}", axis.trim_end())
}
