//! The time of each stage from two PNG files to a label file: `cargo bench --bench images [THREADS]`.

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use image::imageops::FilterType;
use plurifit::Runtime;
use plurifit::io::image::{read_frame, write_labels};
use plurifit::motion::{Settings, segment_images};

const SIZES: [[u32; 2]; 3] = [[320, 240], [640, 480], [1920, 1080]];
const REPEATS: usize = 25;
/// The search for motions reports stages of its own, which count towards the one that it runs in.
const STAGES: [&str; 9] = [
    "reading images",
    "preparing frames",
    "matching patches",
    "proposing motions",
    "choosing layers",
    "labelling pixels",
    "refining motions",
    "finding occlusions",
    "writing results",
];

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// Milliseconds in each stage of one run.
fn run([a, b]: [&Path; 2], threads: usize) -> Outcome<[f64; STAGES.len()]> {
    let starts = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&starts);
    let runtime = Runtime::new(threads).with_monitor(move |progress| {
        let stage = STAGES.iter().position(|&name| name == progress.stage);
        log.lock().unwrap().extend(stage.map(|stage| (stage, Instant::now())));
        ControlFlow::Continue(())
    });
    runtime.checkpoint("reading images", None)?;
    let (a, b) = runtime.join(|| read_frame(a), || read_frame(b));
    let found = segment_images(&a?, &b?, &Settings::default(), &runtime)?;
    runtime.checkpoint("writing results", None)?;
    write_labels(found.labels(), &mut std::io::sink())?;
    runtime.checkpoint("writing results", None)?;

    let mut times = [0.0; STAGES.len()];
    for [(stage, start), (_, end)] in starts.lock().unwrap().array_windows() {
        times[*stage] += 1e3 * (*end - *start).as_secs_f64();
    }
    Ok(times)
}

fn main() -> Outcome<()> {
    let threads = std::env::args().find_map(|word| word.parse().ok()).unwrap_or(0);
    let folder = tempfile::tempdir()?;
    let paths = ["a", "b"].map(|frame| folder.path().join(format!("{frame}.png")));
    let mut columns = Vec::new();
    for [width, height] in SIZES {
        for (source, path) in ["assets/stickers_a.jpg", "assets/stickers_b.jpg"].iter().zip(&paths) {
            image::open(source)?.resize_exact(width, height, FilterType::CatmullRom).save(path)?;
        }
        let mut least = [f64::MAX; STAGES.len()];
        for _ in 0..REPEATS {
            let times = run([&paths[0], &paths[1]], threads)?;
            least = std::array::from_fn(|stage| least[stage].min(times[stage]));
        }
        columns.push([&least[..], &[least.iter().sum()]].concat());
    }
    let headings = SIZES.map(|[width, height]| format!("{:>10}", format!("{width}x{height}"))).concat();
    println!("{:<20}{headings}", format!("ms, least of {REPEATS}"));
    for (row, name) in STAGES.iter().chain(&["total"]).enumerate() {
        println!(
            "{name:<20}{}",
            columns.iter().map(|times| format!("{:>10.1}", times[row])).collect::<String>()
        );
    }
    Ok(())
}
