//! Text as records of cells.
//!
//! Quoting is that of RFC 4180. Unlike the `csv` crate, this also takes a space before an opening quote
//! and columns aligned by spaces, and it can start at any record, so that blocks split in parallel.

use std::borrow::Cow;
use std::ops::Range;

use memchr::{memchr, memchr2, memrchr2};

const WINDOW: usize = u64::BITS as usize;

/// What stands between the cells of a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Separator {
    Byte(u8),
    /// A tab, or at least this many spaces.
    Gap(usize),
}

impl Separator {
    /// For a table of one column.
    pub(super) const NONE: Self = Self::Byte(b'\n');

    fn is_padding(self, byte: u8) -> bool {
        byte == b' ' || (byte == b'\t' && self != Self::Byte(b'\t'))
    }

    /// Whether a cell starts, but for padding, at the end of `before`.
    fn starts_cell(self, before: &[u8]) -> bool {
        let (rest, padding) =
            before.split_at(before.iter().rposition(|&b| !self.is_padding(b)).map_or(0, |at| at + 1));
        rest.last().is_none_or(|&last| match self {
            _ if is_line_end(last) => true,
            Self::Byte(separator) => last == separator,
            Self::Gap(spaces) => padding.len() >= spaces || padding.contains(&b'\t'),
        })
    }
}

/// Where a cell stands in its text, with its quotes and padding.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span(u32, u32);

impl Span {
    #[inline]
    pub(super) fn of(self, text: &str) -> &str {
        &text[self.range()]
    }

    #[inline]
    pub(super) fn range(self) -> Range<usize> {
        self.0 as usize..self.1 as usize
    }
}

/// A quote that opens on this line and has no proper end.
#[derive(Debug)]
pub(super) struct OpenQuote(pub usize);

pub(super) struct Records<'a> {
    bytes: &'a [u8],
    separator: Separator,
    /// Where the next record starts.
    pub offset: usize,
    pub line: usize,
    /// Which stretch of [`WINDOW`] bytes `ends` describes.
    window: usize,
    ends: u64,
}

impl<'a> Records<'a> {
    pub(super) fn new(text: &'a str, separator: Separator, line: usize) -> Self {
        Self { bytes: text.as_bytes(), separator, offset: 0, line, window: usize::MAX, ends: 0 }
    }

    pub(super) fn is_done(&self) -> bool {
        self.offset >= self.bytes.len()
    }

    /// Appends the cells of the next record: at least one.
    #[inline(always)]
    pub(super) fn read(&mut self, cells: &mut Vec<Span>) -> Result<(), OpenQuote> {
        let bytes = self.bytes;
        let mut start = self.offset;
        let end = loop {
            let mut end = match bytes.get(start) {
                Some(b'"' | b' ' | b'\t') => self.end_of_quoted(start)?,
                _ => self.end_of_cell(start),
            };
            cells.push(Span(start as u32, end as u32));
            if let Separator::Gap(_) = self.separator {
                end = self.skip_padding(end);
            }
            if bytes.get(end).is_none_or(|&byte| is_line_end(byte)) {
                break end;
            }
            start = end + usize::from(matches!(self.separator, Separator::Byte(_)));
        };
        self.offset = bytes.len().min(end + if bytes[end..].starts_with(b"\r\n") { 2 } else { 1 });
        self.line += 1;
        Ok(())
    }

    /// The end of a cell that may start with padding or a quote.
    fn end_of_quoted(&mut self, start: usize) -> Result<usize, OpenQuote> {
        let open = self.skip_padding(start);
        if self.bytes.get(open) != Some(&b'"') {
            return Ok(self.end_of_cell(open));
        }
        let close = closing_quote(self.bytes, open).ok_or(OpenQuote(self.line))?;
        let end = self.end_of_cell(close + 1);
        let inside = &self.bytes[open..close];
        let breaks = if inside.iter().copied().any(is_line_end) { count_lines(inside) } else { 0 };
        // Text after a quote on a later line means that a stray quote has swallowed rows.
        if breaks > 0 && self.skip_padding(close + 1) < end {
            return Err(OpenQuote(self.line));
        }
        self.line += breaks;
        Ok(end)
    }

    #[inline(always)]
    fn end_of_cell(&mut self, mut start: usize) -> usize {
        let separator = match self.separator {
            Separator::Byte(separator) => separator,
            Separator::Gap(spaces) => return self.start_of_gap(start, spaces),
        };
        loop {
            if start / WINDOW != self.window {
                self.window = start / WINDOW;
                self.ends = cell_ends(&self.bytes[self.window * WINDOW..], separator);
            }
            match self.ends >> (start % WINDOW) {
                0 => start = (self.window + 1) * WINDOW,
                ahead => return start + ahead.trailing_zeros() as usize,
            }
        }
    }

    fn start_of_gap(&self, start: usize, spaces: usize) -> usize {
        let is_gap = |&at: &usize| match self.bytes[at] {
            b' ' if spaces > 1 => self.bytes.get(at + 1).is_none_or(|next| b" \t\r\n".contains(next)),
            byte => matches!(byte, b' ' | b'\t' | b'\r' | b'\n'),
        };
        (start..self.bytes.len()).find(is_gap).unwrap_or(self.bytes.len())
    }

    fn skip_padding(&self, start: usize) -> usize {
        start + self.bytes[start..].iter().take_while(|&&byte| self.separator.is_padding(byte)).count()
    }
}

/// One bit for each of the first [`WINDOW`] bytes, set where a cell ends. Cells are too short to pay for a
/// search each.
fn cell_ends(bytes: &[u8], separator: u8) -> u64 {
    /// Multiplying by this gathers the low bits of eight bytes in the top byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let window = bytes.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [b'\n'; WINDOW];
        padded[..bytes.len()].copy_from_slice(bytes);
        padded
    });
    let mut is_end = [0; WINDOW];
    for (is_end, byte) in is_end.iter_mut().zip(window) {
        *is_end = u8::from((byte == separator) | (byte == b'\n') | (byte == b'\r'));
    }
    let eights = is_end.as_chunks().0.iter().rev();
    eights.fold(0, |bits, eight| bits << 8 | u64::from_le_bytes(*eight).wrapping_mul(GATHER) >> 56)
}

fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

fn closing_quote(bytes: &[u8], open: usize) -> Option<usize> {
    let mut at = open + 1;
    loop {
        at += memchr(b'"', &bytes[at..])?;
        if bytes.get(at + 1) != Some(&b'"') {
            return Some(at);
        }
        at += 2;
    }
}

/// The number of line ends: LF, CR LF or a lone CR.
pub(super) fn count_lines(bytes: &[u8]) -> usize {
    if memchr(b'\r', bytes).is_none() {
        return memchr::memchr_iter(b'\n', bytes).count();
    }
    let ends =
        bytes.iter().zip(&bytes[1..]).map(|(&a, &b)| u32::from((a == b'\n') | ((a == b'\r') & (b != b'\n'))));
    ends.sum::<u32>() as usize + usize::from(bytes.last().is_some_and(|&last| is_line_end(last)))
}

/// The length of the whole records at the start of `bytes`, given that more bytes follow.
pub(super) fn whole_records(bytes: &[u8], separator: Separator) -> usize {
    // A last CR may be half of a line end.
    let bytes = bytes.strip_suffix(b"\r").unwrap_or(bytes);
    let (mut whole, mut at) = (0, 0);
    loop {
        let quote = memchr(b'"', &bytes[at..]).map_or(bytes.len(), |found| at + found);
        whole = memrchr2(b'\n', b'\r', &bytes[at..quote]).map_or(whole, |found| at + found + 1);
        if quote == bytes.len() {
            return whole;
        }
        match if separator.starts_cell(&bytes[..quote]) { closing_quote(bytes, quote) } else { Some(quote) } {
            Some(close) => at = close + 1,
            None => return whole,
        }
    }
}

/// The length of the first line with its end.
pub(super) fn first_line(bytes: &[u8]) -> usize {
    memchr2(b'\n', b'\r', bytes)
        .map_or(bytes.len(), |end| end + if bytes[end..].starts_with(b"\r\n") { 2 } else { 1 })
}

/// What a cell says, without its padding and quotes.
#[inline]
pub(super) fn content(cell: &str) -> Cow<'_, str> {
    let is_bare = |byte: &u8| byte.is_ascii_graphic() && *byte != b'"';
    if cell.as_bytes().first().is_some_and(is_bare) && cell.as_bytes().last().is_some_and(is_bare) {
        return cell.into();
    }
    let cell = cell.trim_matches(|c: char| c.is_whitespace() || c == '\0');
    match cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inside) if inside.contains('"') => inside.trim().replace("\"\"", "\"").into(),
        Some(inside) => inside.trim().into(),
        None => cell.into(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Each record's end, the line after it, and its cells.
    fn split(text: &str, separator: Separator) -> Vec<(usize, usize, Vec<String>)> {
        let mut records = Records::new(text, separator, 0);
        let next = || {
            let mut cells = Vec::new();
            (!records.is_done() && records.read(&mut cells).is_ok()).then(|| {
                (
                    records.offset,
                    records.line,
                    cells.iter().map(|cell| content(cell.of(text)).into()).collect(),
                )
            })
        };
        std::iter::from_fn(next).collect()
    }

    #[test]
    fn quotes_hold_separators_quotes_and_line_ends() {
        let records = split("a, \"b,\"\"c\"\"\nd\" ,5\" pipe\r\n,\r", Separator::Byte(b','));
        assert_eq!(records[0].2, ["a", "b,\"c\"\nd", "5\" pipe"]);
        assert_eq!((records[0].1, records[1].2.len(), records.len()), (2, 2, 2));
        assert_eq!(split("  a b\t \"c d\"  \n", Separator::Gap(1))[0].2, ["a", "b", "c d"]);
        assert_eq!(split("  a b   c d \n", Separator::Gap(2))[0].2, ["a b", "c d"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), ..ProptestConfig::default() })]

        #[test]
        fn a_block_is_cut_where_a_record_ends(text in "[a,\" \t\r\n]{0,40}", cut in 0..40usize, kind in 0..4usize) {
            let separator = [Separator::Byte(b','), Separator::Byte(b'\t'), Separator::Gap(1), Separator::Gap(2)][kind];
            let records = split(&text, separator);
            let whole = whole_records(&text.as_bytes()[..cut.min(text.len().saturating_sub(1))], separator);
            if whole > 0 && records.last().is_some_and(|last| whole <= last.0) {
                let lines = count_lines(&text.as_bytes()[..whole]);
                prop_assert!(records.iter().any(|record| (record.0, record.1) == (whole, lines)));
            }
        }
    }
}
