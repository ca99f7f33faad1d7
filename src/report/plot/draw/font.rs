//! The one font, which is part of the program so that a PNG has text on any machine.

use std::sync::LazyLock;

use resvg::usvg::{Font, FontData, FontKey, FontResolver};
use skrifa::instance::{LocationRef, Size};
use skrifa::{FontRef, MetadataProvider};

static FILE: &[u8] = ttf_inter::REGULAR;

/// Inter swaps glyphs by their neighbours, and would set "2 x1" as "2 ×1". The rasteriser has no switch
/// for that, so the table of substitutions gets a name that nothing reads.
static LITERAL: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut file = FILE.to_vec();
    if let Some(at) = memchr::memmem::find(FILE, b"GSUB") {
        file[at..at + 4].copy_from_slice(b"GSUA");
    }
    file
});

/// Inter, and the fonts that a viewer without it falls back on.
pub(super) const FAMILIES: &str = "Inter,'Segoe UI',Helvetica,Arial,sans-serif";

/// Answers every request of the rasteriser with Inter.
pub(crate) struct Inter;

impl FontResolver for Inter {
    fn select_font(&self, _: &Font) -> Option<FontKey> {
        Some(FontKey(0))
    }

    fn select_fallback(&self, _: char, _: &Font, _: &[FontKey]) -> Option<FontKey> {
        None
    }

    fn load(&self, _: FontKey) -> Option<FontData> {
        Some(FontData::new(LITERAL.as_slice(), 0))
    }
}

/// The width of each character. One that Inter lacks counts as a square, which suits Chinese and Japanese.
fn advances(text: &str, size: f64) -> impl Iterator<Item = f64> {
    let tables = FontRef::new(FILE)
        .map(|font| (font.charmap(), font.glyph_metrics(Size::new(size as f32), LocationRef::default())));
    text.chars().map(move |character| {
        let known =
            tables.as_ref().ok().and_then(|(map, metrics)| metrics.advance_width(map.map(character)?));
        known.map_or(size, f64::from)
    })
}

pub(super) fn width(text: &str, size: f64) -> f64 {
    advances(text, size).sum()
}

/// The text, cut short with an ellipsis if it is wider than `room`.
pub(super) fn fitted(text: &str, size: f64, room: f64) -> String {
    /// Accents take no room, so width alone would not bound the length.
    const MOST_CHARACTERS: usize = 400;
    let within = |room: f64| {
        let ends = advances(text, size).scan(0.0, |end, advance| {
            *end += advance;
            Some(*end)
        });
        // Half a pixel forgives the rounding in a room that was measured from this very text.
        ends.take_while(|&end| end <= room + 0.5).take(MOST_CHARACTERS).count()
    };
    if text.chars().nth(within(room)).is_none() {
        return text.to_owned();
    }
    text.chars().take(within(room - size)).chain(['…']).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_text_is_cut_to_its_room() {
        assert_eq!(fitted("dose", 12.0, width("dose", 12.0)), "dose");
        let cut = fitted(&"größe ".repeat(50), 12.0, 100.0);
        assert!(cut.ends_with('…') && (80.0..=101.0).contains(&width(&cut, 12.0)), "{cut}");
    }
}
