//! Frames of any depth and size become 8-bit colour at a size that is quick to work on.

use crate::Runtime;
use crate::data::{Frame, Plane, Samples};
use crate::numeric::simd::{at_least, at_most, vectorized};

/// Red, green and blue in the three low bytes, so that one load fetches a pixel.
pub(crate) type Colour = u32;

/// Adding 1.5 * 2^23 rounds to a whole number and leaves it in the low bits.
const ROUND: f32 = 12_582_912.0;

/// The nearest whole number, for magnitudes below 2^22. Unlike a cast, it vectorises.
#[inline(always)]
pub(super) fn nearest(value: f32) -> i32 {
    (value + ROUND).to_bits().wrapping_sub(ROUND.to_bits()) as i32
}

#[inline(always)]
pub(crate) fn channel(colour: Colour, index: usize) -> i32 {
    (colour >> (8 * index) & 255) as i32
}

/// How frame pixels relate to working pixels, each of which is the mean of a square of them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reduction {
    pub factor: usize,
    /// The working size. Frame pixels that do not fill a square are left out.
    pub size: [usize; 2],
}

impl Reduction {
    /// The least side of a working image: enough patches to agree on a motion.
    pub const SHORTEST_SIDE: usize = 32;

    pub fn none(size: [usize; 2]) -> Self {
        Self { factor: 1, size }
    }

    /// The least reduction that leaves at most `pixels`.
    pub fn to_fit([width, height]: [usize; 2], pixels: usize) -> Self {
        let wanted = ((width * height) as f64 / pixels as f64).sqrt().ceil() as usize;
        let factor = wanted.min(width.min(height) / Self::SHORTEST_SIDE).max(1);
        Self { factor, size: [width / factor, height / factor] }
    }

    pub fn to_frame(self, point: [f32; 2]) -> [f64; 2] {
        point.map(|value| (f64::from(value) + 0.5) * self.factor as f64 - 0.5)
    }

    pub fn to_working(self, point: [f64; 2]) -> [f32; 2] {
        point.map(|value| ((value + 0.5) / self.factor as f64 - 0.5) as f32)
    }

    /// Frames at the working size, on one scale of brightness.
    pub fn apply<const N: usize>(self, frames: [&Frame; N], runtime: &Runtime) -> [Plane<Colour>; N] {
        let [low, high] = shared_range(&frames);
        frames.map(|frame| match frame.samples() {
            Samples::U8(values) => self.average(frame, values, 255.0, [low, high], runtime),
            Samples::U16(values) => self.average(frame, values, 65_535.0, [low, high], runtime),
            Samples::F32(values) => self.average(frame, values, 1.0, [low, high], runtime),
        })
    }

    fn average<T: Copy + Into<f32> + Sync>(
        self,
        frame: &Frame,
        values: &[T],
        white: f32,
        [low, high]: [f32; 2],
        runtime: &Runtime,
    ) -> Plane<Colour> {
        let (factor, channels) = (self.factor, frame.channels());
        let stride = frame.size()[0] * channels;
        let gain = 255.0 / (high - low) / white / (factor * factor) as f32;
        let offset = -255.0 * low / (high - low);
        Plane::from_rows(self.size, 2 * factor * factor, runtime, |y, row| {
            let mut sums = vec![0.0; stride];
            vectorized!({
                for line in values[y * factor * stride..].chunks_exact(stride).take(factor) {
                    if frame.has_alpha() {
                        add_over_black(&mut sums, line, channels, white);
                    } else {
                        sums.iter_mut().zip(line).for_each(|(sum, &value)| *sum += value.into());
                    }
                }
                let columns = sums.clone();
                for shifted in (1..factor).map(|step| &columns[step * channels..]) {
                    sums.iter_mut().zip(shifted).for_each(|(sum, value)| *sum += value);
                }
                let level = |sum: &f32| nearest(at_most(at_least(sum * gain + offset, 0.0), 255.0)) as u8;
                let mut bytes = vec![0; stride + size_of::<Colour>()];
                bytes.iter_mut().zip(&sums).for_each(|(byte, sum)| *byte = level(sum));
                for (pixel, four) in row.iter_mut().zip(bytes.array_windows().step_by(factor * channels)) {
                    let word = Colour::from_le_bytes(*four);
                    *pixel = if channels < 3 { (word & 255) * 0x01_0101 } else { word & 0xff_ffff };
                }
            });
        })
    }
}

/// What is transparent counts as black, whatever colour the file keeps there.
fn add_over_black<T: Copy + Into<f32>>(sums: &mut [f32], line: &[T], channels: usize, white: f32) {
    for (sums, pixel) in sums.chunks_exact_mut(channels).zip(line.chunks_exact(channels)) {
        let opacity = (pixel[channels - 1].into() / white).clamp(0.0, 1.0);
        sums.iter_mut().zip(pixel).for_each(|(sum, &value)| *sum += opacity * value.into());
    }
}

/// The samples that become black and white, as shares of the nominal white. Deep frames that use a
/// small part of their scale (12 bits in 16, say) or exceed it are stretched, so as to lose no detail.
fn shared_range(frames: &[&Frame]) -> [f32; 2] {
    const NOMINAL: [f32; 2] = [0.0, 1.0];
    const WORTH_STRETCHING: f32 = 0.25;
    fn widen<T: Copy + Into<f32>>(range: [f32; 2], frame: &Frame, values: &[T], white: f32) -> [f32; 2] {
        let colours = frame.channels() - usize::from(frame.has_alpha());
        let samples = values.chunks_exact(frame.channels()).flat_map(|pixel| &pixel[..colours]);
        samples.map(|&value| value.into() / white).fold(range, |[low, high], v| [low.min(v), high.max(v)])
    }
    let [low, high] = frames.iter().fold([f32::MAX, f32::MIN], |range, frame| match frame.samples() {
        Samples::U8(_) => [range[0].min(0.0), range[1].max(1.0)],
        Samples::U16(values) => widen(range, frame, values, 65_535.0),
        Samples::F32(values) => widen(range, frame, values, 1.0),
    });
    let stretch = high > low && (low < 0.0 || high > 1.0 || high - low < WORTH_STRETCHING);
    if stretch { [low, high] } else { NOMINAL }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reduced(frame: &Frame, factor: usize) -> Vec<Colour> {
        let reduction = Reduction { factor, size: frame.size().map(|side| side / factor) };
        let [plane] = reduction.apply([frame], &Runtime::new(1));
        plane.into_values()
    }

    #[test]
    fn a_working_pixel_is_the_mean_of_its_square_and_lies_at_its_centre() {
        let samples = [[10, 0, 4], [30, 0, 4], [99, 99, 99], [50, 0, 8], [70, 200, 8], [99, 99, 99]];
        let frame = Frame::new(3, 2, 3, Samples::U8(samples.concat())).unwrap();
        assert_eq!(reduced(&frame, 2), [u32::from_le_bytes([40, 50, 6, 0])]);
        let reduction = Reduction::to_fit([1920, 1080], 450_000);
        assert_eq!((reduction.size, reduction.to_frame([0.0, 2.0])), ([640, 360], [1.0, 7.0]));
        assert_eq!(reduction.to_working([1.0, 7.0]), [0.0, 2.0]);
    }

    #[test]
    fn every_depth_gives_the_same_greys() {
        let grey = |samples| reduced(&Frame::new(3, 1, 1, samples).unwrap(), 1);
        let expected = [0, 0x33_3333, 0xff_ffff];
        assert_eq!(grey(Samples::U8(vec![0, 51, 255])), expected);
        assert_eq!(grey(Samples::U16(vec![0, 51 * 257, 65_535])), expected);
        assert_eq!(grey(Samples::U16(vec![0, 819, 4095])), expected);
        assert_eq!(grey(Samples::F32(vec![0.0, 0.2, 1.0])), expected);
        assert_eq!(grey(Samples::F32(vec![-100.0, 100.0, 900.0])), expected);
    }

    #[test]
    fn transparent_pixels_are_black() {
        let frame = Frame::new(2, 1, 2, Samples::U8(vec![200, 0, 200, 255])).unwrap();
        assert_eq!(reduced(&frame, 1), [0, 0xc8_c8c8]);
    }
}
