//! The colour of each bar: by its kind, or else by its deadline.

use allotment_io::Batch;
use plotters::style::RGBColor;

use super::Bar;
use crate::Kinds;
use crate::style::{BLUE, GREEN, ORANGE, PURPLE, RED};
use crate::text::{Times, counted};

/// Up to this many deadlines each have a line, and a colour.
pub(super) const FEW_DEADLINES: usize = 6;
/// Light and dark colours take turns. Red is kept for what went wrong.
const COLOURS: [RGBColor; 12] = [
    BLUE,
    ORANGE,
    GREEN,
    RGBColor(0xe9, 0xc4, 0x46),
    PURPLE,
    RGBColor(0x8c, 0xc6, 0xec),
    RGBColor(0x8f, 0x6b, 0x4a),
    RGBColor(0xec, 0xa4, 0xcb),
    RGBColor(0x27, 0x42, 0x6b),
    RGBColor(0xa5, 0xd0, 0x7c),
    RGBColor(0x6d, 0x76, 0x1f),
    RGBColor(0xf5, 0xbd, 0x90),
];
const REST: RGBColor = RGBColor(0xb7, 0xc5, 0xd9);

#[derive(Debug)]
pub(super) struct Colours {
    /// An entry without a label needs no explanation.
    pub(super) key: Vec<(String, RGBColor)>,
    /// Each bar's entry in the key.
    pub(super) of_bar: Vec<usize>,
}

impl Colours {
    /// `bad` is the word for the bars that are red.
    pub(super) fn new(batch: &Batch, bars: &[Bar<'_>], times: Times<'_>, bad: &str) -> Self {
        let mut colours = match Kinds::of(batch) {
            Some(kinds) => Self::by_kind(batch, &kinds, bars),
            None => Self::by_deadline(bars, times),
        };
        if bars.iter().any(|bar| bar.is_bad) {
            let entries = colours.of_bar.iter_mut().zip(bars).filter(|(_, bar)| bar.is_bad);
            entries.for_each(|(entry, _)| *entry = colours.key.len());
            colours.key.push((bad.to_owned(), RED));
        }
        colours
    }

    /// The kinds that cover the most of the chart get a colour, in the order of their first starts.
    fn by_kind(batch: &Batch, kinds: &Kinds, bars: &[Bar<'_>]) -> Self {
        let (count, cores) = (kinds.names().len(), batch.resource_id("cores"));
        let (mut areas, mut starts) = (vec![0.0; count], vec![f64::INFINITY; count]);
        for bar in bars {
            let kind = kinds.of_job(bar.job);
            let height = bar.needs.iter().find(|need| Some(need.0) == cores).map_or(1, |it| it.1);
            areas[kind] += (bar.end - bar.start) * height as f64;
            starts[kind] = bar.start.min(starts[kind]);
        }
        let mut order = Vec::from_iter((0..count).filter(|&kind| starts[kind].is_finite()));
        order.sort_by(|&a, &b| f64::total_cmp(&areas[b], &areas[a]));
        let others = order.drain(COLOURS.len().min(order.len())..).len();
        order.sort_by(|&a, &b| starts[a].total_cmp(&starts[b]));
        let names = order.iter().map(|&kind| kinds.names()[kind].clone());
        let rest = (others > 0).then(|| (counted(others, "other kind"), REST));
        let entry = |bar: &Bar<'_>| order.iter().position(|&kind| kind == kinds.of_job(bar.job));
        Self {
            key: names.zip(COLOURS).chain(rest).collect(),
            of_bar: bars.iter().map(|bar| entry(bar).unwrap_or(order.len())).collect(),
        }
    }

    /// Many deadlines are sorted into a few classes.
    fn by_deadline(bars: &[Bar<'_>], times: Times<'_>) -> Self {
        let mut dues = Vec::from_iter(bars.iter().filter_map(|bar| bar.deadline));
        dues.sort_by(f64::total_cmp);
        dues.dedup();
        let classes = dues.chunks(dues.len().div_ceil(FEW_DEADLINES).max(1));
        let lasts = Vec::from_iter(classes.map(|class| class[class.len() - 1]));
        let labels = lasts.iter().map(|&due| format!("due by {}", times.moment(due)));
        let rest = if dues.is_empty() { ("", BLUE) } else { ("no deadline", REST) };
        let has_rest = bars.iter().any(|bar| bar.deadline.is_none());
        let rest = has_rest.then(|| (rest.0.to_owned(), rest.1));
        let entry = |due: f64| lasts.partition_point(|&last| last < due);
        Self {
            key: labels.zip(COLOURS).chain(rest).collect(),
            of_bar: bars.iter().map(|bar| bar.deadline.map_or(lasts.len(), entry)).collect(),
        }
    }

    pub(super) fn of(&self, bar: usize) -> RGBColor {
        self.key[self.of_bar[bar]].1
    }
}
