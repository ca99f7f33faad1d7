//! Finds the motion layers of two images: `cargo run --release --example layers [A B]`.

use std::path::PathBuf;

use plurifit::Runtime;
use plurifit::io::image::read_frame;
use plurifit::motion::{Settings, segment_images};

fn main() -> plurifit::Result<()> {
    let mut given = std::env::args_os().skip(1).map(PathBuf::from);
    let [a, b] =
        ["assets/stickers_a.jpg", "assets/stickers_b.jpg"].map(|name| given.next().unwrap_or(name.into()));

    // Pixels that are already in memory become a frame through `plurifit::data::Frame::new`.
    let (a, b, runtime) = (read_frame(&a)?, read_frame(&b)?, Runtime::default());
    let found = segment_images(&a, &b, &Settings::default(), &runtime)?;

    for (layer, number) in found.layers().iter().zip(1..) {
        let ([x, y], [to_x, to_y]) = (layer.centre, layer.motion.map(&[layer.centre])[0]);
        let share = 100.0 * layer.weight;
        println!(
            "layer {number} has {share:.1} % of the pixels, and moves from ({x:.1}, {y:.1}) to ({to_x:.1}, {to_y:.1})"
        );
    }
    let hidden = found.occluded(&runtime).values().iter().filter(|&&hidden| hidden).count();
    println!("{hidden} pixels of the first image do not show in the second");
    Ok(())
}
