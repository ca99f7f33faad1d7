//! How the light changed between the frames, and how much noise is left beside that.

use super::candidate::{BLOCK, Block, Candidate, median, thinned};
use super::pyramid::inside;
use super::reduce::channel;
use super::scene::Scene;
use super::warp::{Warp, colours_at};

/// Pixels sampled to measure tone and noise.
const SAMPLES: usize = 400;
/// Noise is never taken to be less than rounding and interpolation leave.
const LEAST_NOISE: Noise = Noise { floor: 1.0, slope: 0.1 };

/// The change of lighting: `A = gain * B + offset` for each channel.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tone {
    pub gain: f32,
    offsets: [f32; 3],
}

/// A pixel's activity, and its colour less the colour of its place in B.
type Difference = (u8, [f32; 3]);

impl Tone {
    pub const SAME: Self = Self { gain: 1.0, offsets: [0.0; 3] };

    /// The tone with this gain that suits most of the blocks.
    pub fn with_gain(gain: f32, warp: &Warp, blocks: &[Block], scene: &Scene) -> Self {
        let differences = Self { gain, ..Self::SAME }.differences(warp, blocks, scene);
        // The middle of the shortest half is not drawn aside by the pixels of other layers.
        let offset = |index: usize| {
            let mut gaps: Vec<f32> = differences.iter().map(|(_, gaps)| gaps[index]).collect();
            gaps.sort_unstable_by(f32::total_cmp);
            let halves = gaps.windows(gaps.len() / 2 + 1);
            let length = |half: &[f32]| half[half.len() - 1] - half[0];
            halves.min_by(|p, q| length(p).total_cmp(&length(q))).map_or(0.0, |half| half[half.len() / 2])
        };
        Self { gain, offsets: [0, 1, 2].map(offset) }
    }

    /// The median colour error on these blocks.
    fn error(&self, warp: &Warp, blocks: &[Block], scene: &Scene) -> f32 {
        median(
            self.differences(warp, blocks, scene)
                .iter()
                .map(|(_, gaps)| gaps.iter().map(|gap| gap.abs()).sum()),
        )
    }

    fn differences(&self, warp: &Warp, blocks: &[Block], scene: &Scene) -> Vec<Difference> {
        let target = |block: Block| {
            let pixel = block.map(|corner| corner + BLOCK / 2);
            let target = warp.at(pixel.map(|at| at as f32));
            inside(target, scene.size(), 0.0).then_some((pixel, target))
        };
        let visible: Vec<_> = thinned(blocks, SAMPLES).into_iter().filter_map(target).collect();
        let seen = colours_at(
            &scene.b,
            &[0, 1].map(|axis| visible.iter().map(|(_, target)| target[axis]).collect()),
        );
        let difference = |(i, &([x, y], _)): (usize, &(Block, _))| {
            (
                scene.activity.at(x, y),
                [0, 1, 2].map(|index| self.gap(scene.a.at(x, y), seen[index][i], index)),
            )
        };
        visible.iter().enumerate().map(difference).collect()
    }

    #[inline(always)]
    pub fn gap(&self, own: u32, seen: f32, index: usize) -> f32 {
        channel(own, index) as f32 - (self.gain * seen + self.offsets[index])
    }
}

/// The light usually stays as it was, or changes alike everywhere, which the first and largest
/// motion measures best. A motion keeps a tone of its own only if that is clearly better for it.
pub(super) fn share_tone(candidates: &mut [Candidate], blocks: &[Vec<Block>], scene: &Scene) {
    /// The share of the error, less what rounding could explain, that counts as clearly better.
    const CLEARLY: f32 = 0.8;
    const ROUNDING: f32 = 0.3;
    let mut shared = Tone::SAME;
    for (index, (candidate, blocks)) in candidates.iter_mut().zip(blocks).enumerate() {
        let error = |tone: Tone| tone.error(&candidate.warp, blocks, scene);
        if error(candidate.tone) >= CLEARLY * error(shared) - ROUNDING {
            candidate.tone = shared;
        } else if index == 0 {
            shared = candidate.tone;
        }
    }
}

/// The median colour error of a pixel that does match: `floor + slope * activity`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Noise {
    pub floor: f32,
    pub slope: f32,
}

impl Noise {
    /// A line through the medians of the calmest and the most active thirds of the layers' pixels.
    pub fn measure(candidates: &[Candidate], blocks: &[Vec<Block>], scene: &Scene) -> Self {
        let mut errors: Vec<(u8, f32)> = candidates
            .iter()
            .zip(blocks)
            .flat_map(|(layer, blocks)| layer.tone.differences(&layer.warp, blocks, scene))
            .map(|(activity, gaps)| (activity, gaps.iter().map(|gap| gap.abs()).sum()))
            .collect();
        errors.sort_by_key(|&(activity, _)| activity);
        let third = errors.len() / 3;
        let [calm, active] = [&errors[..third], &errors[errors.len() - third..]].map(|part| {
            [median(part.iter().map(|error| f32::from(error.0))), median(part.iter().map(|error| error.1))]
        });
        let slope = ((active[1] - calm[1]) / (active[0] - calm[0]).max(1.0)).max(LEAST_NOISE.slope);
        Self { floor: (calm[1] - slope * calm[0]).max(LEAST_NOISE.floor), slope }
    }
}
