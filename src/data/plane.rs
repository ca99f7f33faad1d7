//! Images in memory: a plane of values, and a frame as a camera or a file gives it.

use crate::{Error, Result, Runtime};

/// Rows that one job fills.
const BAND: usize = 16;

/// One value for each pixel, row by row from the top left.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plane<T> {
    width: usize,
    height: usize,
    values: Vec<T>,
}

impl<T: Copy> Plane<T> {
    pub(crate) fn filled(width: usize, height: usize, value: T) -> Self {
        Self { width, height, values: vec![value; width * height] }
    }

    /// A plane whose rows `fill` writes, side by side. `nanoseconds` is a rough cost of one pixel.
    pub(crate) fn from_rows(
        [width, height]: [usize; 2],
        nanoseconds: usize,
        runtime: &Runtime,
        fill: impl Fn(usize, &mut [T]) + Send + Sync,
    ) -> Self
    where
        T: Default + Send,
    {
        let mut plane = Self::filled(width, height, T::default());
        let bands = plane.values.chunks_mut(BAND * width).enumerate();
        runtime.map(bands, BAND * width * nanoseconds, |(band, rows)| {
            rows.chunks_exact_mut(width).enumerate().for_each(|(y, row)| fill(band * BAND + y, row));
        });
        plane
    }

    /// The plane of each value's image under `change`.
    pub fn map<U>(&self, change: impl Fn(T) -> U) -> Plane<U> {
        Plane {
            width: self.width,
            height: self.height,
            values: self.values.iter().map(|&value| change(value)).collect(),
        }
    }

    /// Pixels in a row.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.height
    }

    /// Width and height.
    pub fn size(&self) -> [usize; 2] {
        [self.width, self.height]
    }

    /// The value in column `x` of row `y`.
    #[inline(always)]
    pub fn at(&self, x: usize, y: usize) -> T {
        self.values[y * self.width + x]
    }

    /// Row `y`, from the left.
    #[inline(always)]
    pub fn row(&self, y: usize) -> &[T] {
        &self.values[y * self.width..][..self.width]
    }

    /// Rows `y - 1`, `y` and `y + 1`, the first and last rows standing in for those beyond them.
    #[inline(always)]
    pub(crate) fn rows_around(&self, y: usize) -> [&[T]; 3] {
        [self.row(y.saturating_sub(1)), self.row(y), self.row((y + 1).min(self.height - 1))]
    }

    #[inline(always)]
    pub(crate) fn row_mut(&mut self, y: usize) -> &mut [T] {
        &mut self.values[y * self.width..][..self.width]
    }

    /// All rows, one after another.
    #[inline(always)]
    pub fn values(&self) -> &[T] {
        &self.values
    }

    #[inline(always)]
    pub(crate) fn values_mut(&mut self) -> &mut [T] {
        &mut self.values
    }

    /// All rows, one after another.
    pub fn into_values(self) -> Vec<T> {
        self.values
    }
}

/// The samples of a frame: row by row, with the channels of a pixel side by side.
#[derive(Clone, Debug, PartialEq)]
pub enum Samples {
    /// From 0 to 255.
    U8(Vec<u8>),
    /// From 0 to 65,535.
    U16(Vec<u16>),
    /// Usually from 0 to 1, but any finite range will do.
    F32(Vec<f32>),
}

/// A photograph or a video frame.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    size: [usize; 2],
    channels: usize,
    samples: Samples,
}

impl Frame {
    /// The most pixels in a frame.
    pub const MOST_PIXELS: usize = 100_000_000;
    /// The most pixels along a side.
    pub const LONGEST_SIDE: usize = 65_535;

    /// A frame with 1 channel (grey), 2 (grey, alpha), 3 (red, green, blue) or 4 (those and alpha).
    pub fn new(width: usize, height: usize, channels: usize, samples: Samples) -> Result<Self> {
        Self::check_size(width, height)?;
        if !(1..=4).contains(&channels) {
            return Err(Error::Data(format!("an image has 1 to 4 channels, not {channels}")));
        }
        let (given, finite) = match &samples {
            Samples::U8(values) => (values.len(), true),
            Samples::U16(values) => (values.len(), true),
            Samples::F32(values) => (values.len(), values.iter().all(|value| value.is_finite())),
        };
        let needed = width * height * channels;
        if given != needed {
            return Err(Error::Data(format!(
                "a {width}x{height} image with {channels} channels has {needed} samples, not {given}"
            )));
        }
        if !finite {
            return Err(Error::Data("the image holds NaN or infinite samples".into()));
        }
        Ok(Self { size: [width, height], channels, samples })
    }

    /// Fails for a size that no frame may have, so that a reader can stop at a file's header.
    pub(crate) fn check_size(width: usize, height: usize) -> Result<()> {
        if width == 0 || height == 0 {
            return Err(Error::Data(format!("the image is empty ({width}x{height})")));
        }
        if width.max(height) > Self::LONGEST_SIDE || width * height > Self::MOST_PIXELS {
            return Err(Error::Limit(format!(
                "the image is {width}x{height}; the limit is {} megapixels and {} pixels a side",
                Self::MOST_PIXELS / 1_000_000,
                Self::LONGEST_SIDE
            )));
        }
        Ok(())
    }

    /// Width and height.
    pub fn size(&self) -> [usize; 2] {
        self.size
    }

    /// Samples in a pixel.
    pub fn channels(&self) -> usize {
        self.channels
    }

    /// The samples as they were given.
    pub fn samples(&self) -> &Samples {
        &self.samples
    }

    /// Whether the last channel is opacity.
    pub(crate) fn has_alpha(&self) -> bool {
        self.channels.is_multiple_of(2)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_are_filled_in_place_on_any_number_of_threads() {
        let plane = Plane::from_rows([7, 50], 100_000, &Runtime::new(3), |y, row| {
            row.iter_mut().enumerate().for_each(|(x, value)| *value = 7 * y + x);
        });
        assert_eq!(plane.into_values(), (0..350).collect::<Vec<_>>());
    }

    #[test]
    fn frames_that_contradict_themselves_are_refused() {
        let message = |frame: Result<Frame>| frame.unwrap_err().to_string();
        assert!(message(Frame::new(2, 2, 3, Samples::U8(vec![0; 4]))).contains("12 samples, not 4"));
        assert!(message(Frame::new(1, 1, 5, Samples::U16(vec![0; 5]))).contains("1 to 4 channels"));
        assert!(message(Frame::new(1, 1, 1, Samples::F32(vec![f32::NAN]))).contains("NaN"));
        assert!(message(Frame::new(0, 9, 1, Samples::U8(vec![]))).contains("empty"));
        assert!(message(Frame::new(20_000, 20_000, 1, Samples::U8(vec![]))).contains("100 megapixels"));
    }
}
