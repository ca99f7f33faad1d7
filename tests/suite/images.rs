//! Motion layers of two frames, against scenes that are painted from their true motions.

use plurifit::data::{Frame, Samples};
use plurifit::motion::{Layers, MotionKind, Settings, segment_images};
use plurifit::{Error, Runtime};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const SIZE: [usize; 2] = [320, 240];

type Point = [f64; 2];

/// A number from -1 to 1 that depends on nothing but its arguments.
fn hash(x: i64, y: i64, salt: u64) -> f64 {
    let mut bits = salt;
    for part in [x, y, 1] {
        bits = (bits ^ bits >> 29 ^ part as u64).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }
    (bits >> 11) as f64 / (1u64 << 52) as f64 - 1.0
}

/// Smooth noise at three scales, which can be read anywhere without interpolation error.
fn texture([x, y]: Point, salt: u64) -> f64 {
    let octave = |cell: f64| {
        let [(column, right), (row, down)] = [x, y].map(|at| {
            let share = (at / cell).rem_euclid(1.0);
            ((at / cell).floor() as i64, share * share * (3.0 - 2.0 * share))
        });
        let corner = |i: i64, j: i64| hash(column + i, row + j, 100 * salt + cell as u64);
        let line = |j: i64| corner(0, j) * (1.0 - right) + corner(1, j) * right;
        line(0) * (1.0 - down) + line(1) * down
    };
    (octave(4.3) + octave(9.7) + octave(23.0)) / 3.0
}

#[derive(Clone, Copy)]
enum Shape {
    Whole,
    Disc(f64),
    Fence,
}

/// A painted sheet that turns and grows about its centre, and shifts.
#[derive(Clone, Copy)]
struct Sheet {
    shape: Shape,
    centre: Point,
    shift: Point,
    degrees: f64,
    scale: f64,
    contrast: f64,
}

fn backdrop(shift: Point) -> Sheet {
    Sheet { shape: Shape::Whole, centre: [160.0, 120.0], shift, degrees: 0.0, scale: 1.0, contrast: 90.0 }
}

fn disc(centre: Point, radius: f64, shift: Point) -> Sheet {
    Sheet { shape: Shape::Disc(radius), centre, ..backdrop(shift) }
}

fn turned([x, y]: Point, degrees: f64, scale: f64) -> Point {
    let (sin, cos) = degrees.to_radians().sin_cos();
    [scale * (cos * x - sin * y), scale * (sin * x + cos * y)]
}

impl Sheet {
    fn forward(&self, point: Point) -> Point {
        let offset = turned([0, 1].map(|i| point[i] - self.centre[i]), self.degrees, self.scale);
        [0, 1].map(|i| self.centre[i] + self.shift[i] + offset[i])
    }

    fn backward(&self, point: Point) -> Point {
        let offset = turned(
            [0, 1].map(|i| point[i] - self.centre[i] - self.shift[i]),
            -self.degrees,
            1.0 / self.scale,
        );
        [0, 1].map(|i| self.centre[i] + offset[i])
    }

    fn covers(&self, [x, y]: Point) -> bool {
        match self.shape {
            Shape::Whole => true,
            Shape::Disc(radius) => (x - self.centre[0]).hypot(y - self.centre[1]) < radius,
            Shape::Fence => turned([x, y], 35.0, 1.0).iter().any(|at| at.rem_euclid(50.0) < 10.0),
        }
    }
}

/// From the back to the front.
struct Scene(Vec<Sheet>);

fn pixels() -> impl Iterator<Item = Point> {
    (0..SIZE[1]).flat_map(|y| (0..SIZE[0]).map(move |x| [x as f64, y as f64]))
}

impl Scene {
    /// The sheet that shows at a point of A or of B, and that point's place on it.
    fn seen(&self, point: Point, moved: bool) -> (usize, Point) {
        let places = self.0.iter().map(|sheet| if moved { sheet.backward(point) } else { point });
        places.enumerate().rfind(|&(index, place)| self.0[index].covers(place)).unwrap()
    }

    fn paint(&self, moved: bool, light: impl Fn(f64, usize) -> f64) -> Frame {
        let colour = |point: Point| {
            let (index, place) = self.seen(point, moved);
            let grey = self.0[index].contrast * texture(place, index as u64);
            [0, 1, 2].map(|channel| 128.0 + 35.0 * hash(index as i64, channel, 7) + grey)
        };
        let samples = pixels().flat_map(colour).enumerate().map(|(at, value)| light(value, at).round() as u8);
        Frame::new(SIZE[0], SIZE[1], 3, Samples::U8(samples.collect())).unwrap()
    }

    fn frames(&self) -> [Frame; 2] {
        [false, true].map(|moved| self.paint(moved, |value, _| value))
    }

    fn segment(&self, settings: &Settings) -> Layers {
        let [a, b] = self.frames();
        segment_images(&a, &b, settings, &Runtime::new(1)).unwrap()
    }

    /// Each sheet must be a layer with this intersection over union, and with its motion to `error` pixels.
    fn check(&self, found: &Layers, least_iou: f64, error: f64) {
        assert_eq!(found.layers().len(), self.0.len(), "{:#?}", found.layers());
        for (index, sheet) in self.0.iter().enumerate() {
            let truth: Vec<bool> = pixels().map(|point| self.seen(point, false).0 == index).collect();
            let overlaps = (1..).zip(found.layers()).map(|(number, layer)| {
                (iou(&truth, found.labels().map(|label| label == number).values()), layer)
            });
            let (overlap, layer) = overlaps.max_by(|one, other| one.0.total_cmp(&other.0)).unwrap();
            assert!(overlap >= least_iou, "sheet {index} has an IoU of {overlap}");
            let ([x, y], [true_x, true_y]) =
                (layer.motion.map(&[layer.centre])[0], sheet.forward(layer.centre));
            assert!((x - true_x).hypot(y - true_y) < error, "sheet {index}: {layer:?}");
        }
    }
}

fn iou(one: &[bool], other: &[bool]) -> f64 {
    let count =
        |rule: fn(bool, bool) -> bool| one.iter().zip(other).filter(|(p, q)| rule(**p, **q)).count() as f64;
    count(|p, q| p && q) / count(|p, q| p || q)
}

fn two_discs() -> Scene {
    Scene(vec![
        backdrop([-4.3, 1.6]),
        disc([90.0, 100.0], 50.0, [9.5, 6.2]),
        disc([230.0, 150.0], 40.0, [3.1, -11.4]),
    ])
}

fn with_models(count: usize) -> Settings {
    let mut settings = Settings::default();
    settings.search.models = count..=count;
    settings
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 6, max_shrink_iters: 0, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn an_object_is_told_from_any_pan(pan in [-12.0..12.0, -12.0..12.0], heading in 0.0..360.0, speed in 3.0..25.0, degrees in -8.0..8.0) {
        let own = turned([speed, 0.0], heading, 1.0);
        let object = Sheet { degrees, ..disc([150.0, 115.0], 48.0, [pan[0] + own[0], pan[1] + own[1]]) };
        let scene = Scene(vec![backdrop(pan), object]);
        scene.check(&scene.segment(&Settings::default()), 0.95, 0.1);
    }
}

#[test]
fn hard_motions_and_objects_are_found() {
    let centre = [120.0, 120.0];
    let cases = [
        ("below a pixel", backdrop([0.3, -0.2]), disc(centre, 50.0, [-0.4, 0.5])),
        ("100 pixels", backdrop([-20.0, 5.0]), disc(centre, 50.0, [100.0, -10.0])),
        (
            "turned",
            backdrop([2.0, 1.0]),
            Sheet { degrees: 30.0, scale: 1.2, ..disc(centre, 55.0, [8.0, 0.0]) },
        ),
        ("faint", backdrop([2.0, 1.0]), Sheet { contrast: 8.0, ..disc(centre, 50.0, [-5.0, 3.0]) }),
        ("2 % of the frame", backdrop([2.0, 1.0]), disc(centre, 22.0, [-3.0, 3.0])),
        ("fence", backdrop([3.0, -2.0]), Sheet { shape: Shape::Fence, ..backdrop([-4.0, 1.0]) }),
    ];
    for (name, back, front) in cases {
        println!("{name}");
        let scene = Scene(vec![back, front]);
        scene.check(&scene.segment(&Settings::default()), 0.9, 0.1);
    }
}

#[test]
fn noise_and_a_change_of_light_do_no_harm() {
    let scene = two_discs();
    let a = scene.paint(false, |value, at| value + 7.0 * hash(at as i64, 0, 1));
    let b = scene.paint(true, |value, at| 0.75 * value + 15.0 + 7.0 * hash(at as i64, 0, 2));
    scene.check(&segment_images(&a, &b, &Settings::default(), &Runtime::new(1)).unwrap(), 0.93, 0.15);
}

#[test]
fn flow_masks_and_the_warped_frame_follow_the_truth() {
    let (scene, runtime) = (two_discs(), Runtime::new(1));
    let found = scene.segment(&Settings::default());
    let sheets: Vec<usize> = pixels().map(|point| scene.seen(point, false).0).collect();
    let targets: Vec<Point> =
        pixels().zip(&sheets).map(|(point, &sheet)| scene.0[sheet].forward(point)).collect();

    let flow = found.flow(&runtime).into_values();
    let miss = |((from, to), shift): ((Point, &Point), [f32; 2])| {
        (from[0] + f64::from(shift[0]) - to[0]).hypot(from[1] + f64::from(shift[1]) - to[1])
    };
    assert!(pixels().zip(&targets).zip(flow).map(miss).sum::<f64>() < 0.1 * sheets.len() as f64);

    let is_hidden = |(&target, &sheet): (&Point, &usize)| {
        (0..2).any(|i| target[i] < -0.5 || target[i] > SIZE[i] as f64 - 0.5)
            || scene.seen(target, true).0 != sheet
    };
    let hidden: Vec<bool> = targets.iter().zip(&sheets).map(is_hidden).collect();
    assert!(iou(&hidden, found.occluded(&runtime).values()) > 0.85);
    assert!(iou(&sheets.iter().map(|&sheet| sheet > 0).collect::<Vec<_>>(), found.moving().values()) > 0.97);

    let [a, b] = scene.frames();
    let (Samples::U8(colours), warped) = (a.samples(), found.warped(&b, &runtime).unwrap()) else {
        unreachable!()
    };
    let shown = (0..sheets.len()).filter(|&pixel| sheets[pixel] == 0 && !hidden[pixel]);
    let errors: Vec<u8> = shown.map(|pixel| colours[3 * pixel].abs_diff(warped.values()[pixel][0])).collect();
    assert!(errors.iter().filter(|&&error| error > 4).count() < errors.len() / 50);
}

#[test]
fn two_layers_are_the_background_and_all_objects() {
    let scene = two_discs();
    let found = scene.segment(&with_models(2));
    let objects: Vec<bool> = pixels().map(|point| scene.seen(point, false).0 > 0).collect();
    assert_eq!(found.layers().len(), 2);
    assert!(iou(&objects, found.labels().map(|label| label == 2).values()) > 0.97);
}

#[test]
fn one_layer_has_the_dominant_motion() {
    let found = two_discs().segment(&with_models(1));
    let [layer] = found.layers() else { panic!("{:?}", found.layers()) };
    let [x, y] = layer.motion.map(&[[0.0, 0.0]])[0];
    assert!((x + 4.3).hypot(y - 1.6) < 0.05 && layer.weight == 1.0, "{layer:?}");
}

#[test]
fn every_kind_of_motion_finds_shifted_discs() {
    let scene = two_discs();
    for kind in MotionKind::ALL.map(Some).into_iter().chain([None]) {
        let found = scene.segment(&Settings { kind, ..Settings::default() });
        assert!(found.layers().iter().all(|layer| kind.is_none_or(|kind| layer.motion.kind == kind)));
        // Shifts of flat sheets leave a fundamental matrix undetermined.
        if kind != Some(MotionKind::Fundamental) {
            scene.check(&found, 0.95, 0.1);
        }
    }
}

#[test]
fn the_model_gives_points_the_layer_that_they_follow() {
    let scene = two_discs();
    let found = scene.segment(&Settings::default());
    let follow = |(sheet, from): (&Sheet, Point)| [from, sheet.forward(from)].concat().try_into().unwrap();
    let mut matches: Vec<_> =
        scene.0.iter().zip([[200.0, 40.0], [90.0, 100.0], [230.0, 150.0]]).map(follow).collect();
    matches.push([10.0, 10.0, 250.0, 200.0]);
    assert_eq!(found.model().unwrap().labels(&matches).unwrap(), [1, 2, 3, 0]);
}

#[test]
fn threads_change_nothing() {
    let [a, b] = two_discs().frames();
    let [one, three] =
        [1, 3].map(|threads| segment_images(&a, &b, &Settings::default(), &Runtime::new(threads)).unwrap());
    assert!(one.labels() == three.labels());
    assert!(one.layers().iter().zip(three.layers()).all(|(one, three)| one.motion == three.motion));
}

fn grey([width, height]: [usize; 2], shade: impl Fn(Point) -> f64) -> Frame {
    let samples = (0..width * height).map(|at| shade([(at % width) as f64, (at / width) as f64]) as f32);
    Frame::new(width, height, 1, Samples::F32(samples.collect())).unwrap()
}

#[test]
fn identical_frames_of_any_shape_are_one_still_layer() {
    for size in [[32, 32], [33, 900], [1500, 35], [201, 157]] {
        let (frame, runtime) = (grey(size, |point| 0.5 + 0.4 * texture(point, 1)), Runtime::new(1));
        let found = segment_images(&frame, &frame, &Settings::default(), &runtime).unwrap();
        assert_eq!(found.layers().len(), 1, "{size:?}");
        assert!(
            found.flow(&runtime).values().as_flattened().iter().all(|shift| shift.abs() < 0.01),
            "{size:?}"
        );
        assert!(
            !found.occluded(&runtime).values().contains(&true) && !found.moving().values().contains(&true)
        );
    }
}

#[test]
fn asking_for_more_layers_leaves_identical_frames_still() {
    let (frame, runtime) = (grey(SIZE, |point| 0.5 + 0.4 * texture(point, 1)), Runtime::new(1));
    for count in [3, 6] {
        let found = segment_images(&frame, &frame, &with_models(count), &runtime).unwrap();
        assert!((1..=count).contains(&found.layers().len()) && !found.moving().values().contains(&true));
    }
}

#[test]
fn a_large_frame_has_its_motion_in_its_own_pixels() {
    let shade = |shift: f64| move |[x, y]: Point| 0.5 + 0.4 * texture([(x - shift) / 2.0, y / 2.0], 1);
    let [a, b] = [0.0, 13.3].map(|shift| grey([1001, 603], shade(shift)));
    let found = segment_images(&a, &b, &Settings::default(), &Runtime::new(1)).unwrap();
    let [x, y] = found.layers()[0].motion.map(&[[700.0, 400.0]])[0];
    assert!(found.labels().size() == [1001, 603] && (x - 713.3).hypot(y - 400.0) < 0.05, "({x}, {y})");
}

#[test]
fn blank_and_unrelated_frames_have_no_layers() {
    let [one, other] = [1, 2].map(|salt| grey(SIZE, |point| 0.5 + 0.4 * texture(point, salt)));
    let (blank, runtime) = (grey(SIZE, |_| 0.3), Runtime::new(1));
    for [a, b] in [[&blank, &blank], [&one, &blank], [&blank, &one], [&one, &other]] {
        for settings in [Settings::default(), with_models(2)] {
            let found = segment_images(a, b, &settings, &runtime).unwrap();
            assert!(found.layers().is_empty() && found.labels().values().iter().all(|&label| label == 0));
            assert!(found.model().unwrap().motions().is_empty());
        }
    }
}

#[test]
fn unusable_sizes_and_counts_are_refused() {
    let attempt = |a, b, settings| {
        segment_images(&grey(a, |_| 0.0), &grey(b, |_| 0.0), &settings, &Runtime::new(1)).err()
    };
    assert!(
        matches!(attempt([64, 48], [48, 64], Settings::default()), Some(Error::Data(why)) if why.contains("64x48 and 48x64"))
    );
    assert!(
        matches!(attempt([31, 64], [31, 64], Settings::default()), Some(Error::Data(why)) if why.contains("32x32"))
    );
    assert!(
        matches!(attempt(SIZE, SIZE, with_models(16)), Some(Error::Settings(why)) if why.contains("15 layers"))
    );
    assert!(matches!(attempt(SIZE, SIZE, with_models(0)), Some(Error::Settings(_))));
}
