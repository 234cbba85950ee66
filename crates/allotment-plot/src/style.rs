//! The sizes, colours and lettering that all pictures share.

use allotment_io::terminal_safe;
use plotters::style::{RGBColor, WHITE};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

pub(crate) const WIDTH: u32 = 1100;
pub(crate) const MARGIN: f64 = 24.0;
pub(crate) const FONT: &str = "Helvetica, Arial, sans-serif";

pub(crate) const INK: RGBColor = RGBColor(0x1f, 0x29, 0x37);
pub(crate) const MUTED: RGBColor = RGBColor(0x5f, 0x68, 0x76);
pub(crate) const RULE: RGBColor = RGBColor(0xe5, 0xe7, 0xeb);
pub(crate) const GROUND: RGBColor = RGBColor(0xf3, 0xf4, 0xf6);
pub(crate) const GREY: RGBColor = RGBColor(0xb4, 0xbb, 0xc6);
pub(crate) const BLUE: RGBColor = RGBColor(0x33, 0x6f, 0xb5);
pub(crate) const ORANGE: RGBColor = RGBColor(0xd0, 0x6f, 0x14);
pub(crate) const GREEN: RGBColor = RGBColor(0x1f, 0x93, 0x7c);
pub(crate) const PURPLE: RGBColor = RGBColor(0x86, 0x5c, 0xb8);
pub(crate) const RED: RGBColor = RGBColor(0xcf, 0x36, 0x44);

/// The name with its control characters spelled out, cut to this many letters' width.
pub(crate) fn shortened(name: &str, letters: usize) -> String {
    let name = terminal_safe(name);
    if name.width() <= letters {
        return name.into_owned();
    }
    // Long names tend to share their start, so more of the end is kept.
    let (head, room) = (letters / 3, letters.saturating_sub(1));
    let tail = Vec::from_iter(fitting(name.chars().rev(), room - head));
    fitting(name.chars(), head).chain(['…']).chain(tail.into_iter().rev()).collect()
}

fn fitting(letters: impl Iterator<Item = char>, room: usize) -> impl Iterator<Item = char> {
    let mut width = 0;
    letters.take_while(move |letter| {
        width += letter.width().unwrap_or(0);
        width <= room
    })
}

/// The name, [`shortened`] to this many pixels of a 12-pixel label.
pub(crate) fn fitted(name: &str, room: f64) -> String {
    // No letter is narrower than three pixels.
    let mut cuts = (1..=(room / 3.0) as usize).rev().map(|letters| shortened(name, letters));
    cuts.find(|cut| label_width(cut) <= room).unwrap_or_else(|| "…".to_owned())
}

/// The width of a 12-pixel label in DejaVu Sans, the widest font that renderers fall back to.
pub(crate) fn label_width(label: &str) -> f64 {
    let ems = label.chars().map(|letter| match letter {
        'i' | 'j' | 'l' | 'I' | '.' | ',' | ':' | ';' | '\'' | '/' | ' ' => 0.34,
        'f' | 'r' | 't' | '-' | '(' | ')' | '[' | ']' => 0.42,
        'm' | 'w' | 'M' | 'W' | '@' | '%' | '…' => 1.0,
        'a'..='z' | '0'..='9' | '_' => 0.64,
        _ if letter.width() == Some(2) => 1.25,
        _ => 0.8,
    });
    12.0 * ems.sum::<f64>()
}

pub(crate) fn hex(RGBColor(red, green, blue): RGBColor) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// The colour of text that can be read on this one.
pub(crate) fn ink_on(RGBColor(red, green, blue): RGBColor) -> RGBColor {
    let luma = 0.299 * f64::from(red) + 0.587 * f64::from(green) + 0.114 * f64::from(blue);
    if luma > 140.0 { INK } else { WHITE }
}

/// The colour this far from `from` to `to`.
pub(crate) fn blend(from: RGBColor, to: RGBColor, share: f64) -> RGBColor {
    let mix = |from: u8, to: u8| (f64::from(from) * (1.0 - share) + f64::from(to) * share) as u8;
    RGBColor(mix(from.0, to.0), mix(from.1, to.1), mix(from.2, to.2))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_name_keeps_both_ends() {
        let cut = [0, 1, 9, 14].map(|letters| shortened("worker-west-17", letters));
        assert_eq!(cut, ["…", "…", "wor…st-17", "worker-west-17"]);
        assert_eq!(shortened("日本語のマシン", 8), "日…シン");
    }
}
