//! `plurifit motion A B`, and the image files that it reads and writes.

use std::fs;
use std::path::{Path, PathBuf};

use assert_cmd::cargo::cargo_bin_cmd;
use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, ImageEncoder};
use serde_json::Value;
use tempfile::{TempDir, tempdir};

/// Where `assets/make_pairs.py` puts a point of each layer of the stickers, in A and in B.
const STICKERS: [[f64; 4]; 4] = [
    [280.0, 180.0, 271.0, 182.0],
    [130.0, 130.0, 164.0, 142.0],
    [430.0, 235.0, 408.0, 205.0],
    [400.0, 72.0, 428.0, 77.0],
];

fn asset(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("assets").join(name)
}

/// A folder with the stickers as `a.jpg` and `b.jpg`.
fn stickers() -> TempDir {
    let folder = tempdir().unwrap();
    for frame in ["a", "b"] {
        fs::copy(asset(&format!("stickers_{frame}.jpg")), folder.path().join(format!("{frame}.jpg")))
            .unwrap();
    }
    folder
}

/// Checks the exit status, and returns standard output or, after a failure, standard error.
fn run(folder: &TempDir, words: &str, status: i32) -> String {
    let output = cargo_bin_cmd!("plurifit").current_dir(folder).args(words.split(' ')).output().unwrap();
    assert_eq!(output.status.code(), Some(status), "{words}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(if status == 0 { output.stdout } else { output.stderr }).unwrap()
}

fn check_stickers(folder: &TempDir, files: &str) {
    let summary: Value = serde_json::from_str(&run(folder, &format!("motion {files} --json"), 0)).unwrap();
    assert_eq!(summary["models"].as_array().unwrap().len(), STICKERS.len(), "{files}");
    for (layer, [x, y, to @ ..]) in STICKERS.iter().enumerate() {
        let matrix: [[f64; 3]; 3] =
            serde_json::from_value(summary["models"][layer]["matrix"].clone()).unwrap();
        assert!(
            matrix.iter().zip(to).all(|(row, to)| (row[0] * x + row[1] * y + row[2] - to).abs() < 0.2),
            "{files}"
        );
    }
}

#[test]
fn every_output_shows_the_stickers() {
    let folder = stickers();
    let images =
        "--labels labels.png --moving moving.png --occluded hidden.png --warped warped.png --plot plot.png";
    let others = "--flow flow.flo --matches matches.csv --save model.json --report page.html";
    let summary = run(&folder, &format!("motion a.jpg b.jpg {images} {others}"), 0);
    assert!(
        summary.starts_with("4 motion layers in 560x360 pixels") && summary.contains("shift (-9.0, 2.0)")
    );

    let open = |name: &str| image::open(folder.path().join(name)).unwrap();
    let [labels, moving, hidden] =
        ["labels.png", "moving.png", "hidden.png"].map(|name| open(name).as_luma8().unwrap().clone());
    let flow = fs::read(folder.path().join("flow.flo")).unwrap();
    let words = flow.as_chunks::<4>().0;
    assert_eq!(
        (words.len(), &words[..3]),
        (3 + 2 * 560 * 360, &[*b"PIEH", 560u32.to_le_bytes(), 360u32.to_le_bytes()][..])
    );
    for (number, [x, y, to_x, to_y]) in (1..).zip(STICKERS) {
        let (at, index) = ((x as u32, y as u32), 3 + 2 * (y as usize * 560 + x as usize));
        assert_eq!(
            [labels[at][0], moving[at][0], hidden[at][0]],
            [number, if number > 1 { 255 } else { 0 }, 0]
        );
        let [right, down] = [index, index + 1].map(|index| f64::from(f32::from_le_bytes(words[index])));
        assert!((x + right - to_x).hypot(y + down - to_y) < 0.2);
    }
    // The pan takes the leftmost nine columns out of the frame.
    let (warped, b) = (open("warped.png").into_rgb8(), open("b.jpg").into_rgb8());
    assert_eq!((hidden[(3, 50)][0], warped[(3, 50)].0), (255, [0; 3]));
    assert!(warped[(280, 180)][0].abs_diff(b[(271, 182)][0]) <= 2);

    assert_eq!(open("plot.png").width(), 1680);
    let page = fs::read_to_string(folder.path().join("page.html")).unwrap();
    assert!(page.contains("data:image/jpeg") && page.contains("Moving and occluded"));
    assert!(run(&folder, "motion matches.csv --models 4", 0).starts_with("4 motions"));
    assert!(run(&folder, "assign model.json matches.csv", 0).lines().next().unwrap().ends_with(".p4"));
}

#[test]
fn every_format_and_depth_is_read() {
    let folder = stickers();
    let [a, b] = ["a.jpg", "b.jpg"].map(|name| image::open(folder.path().join(name)).unwrap());
    let pairs: [[(&str, DynamicImage); 2]; 4] = [
        [("a.bmp", a.clone()), ("b.webp", b.to_rgba8().into())],
        [("a.ppm", a.clone()), ("b.tif", b.to_rgb16().into())],
        [("a.pgm", a.to_luma8().into()), ("b.png", b.to_luma_alpha16().into())],
        [("a.png", a.to_rgba16().into()), ("b.tiff", b.to_rgb32f().into())],
    ];
    for pair in pairs {
        pair.iter().for_each(|(name, image)| image.save(folder.path().join(name)).unwrap());
        check_stickers(&folder, &format!("{} {}", pair[0].0, pair[1].0));
    }
}

#[test]
fn a_jpeg_is_turned_as_its_exif_asks() {
    // One entry in a little-endian TIFF directory: orientation 6, which is a quarter turn clockwise.
    const EXIF: &[u8] = b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0";
    let folder = stickers();
    let mut encoder =
        JpegEncoder::new_with_quality(fs::File::create(folder.path().join("lying.jpg")).unwrap(), 95);
    encoder.set_exif_metadata(EXIF.to_vec()).unwrap();
    image::open(folder.path().join("b.jpg")).unwrap().rotate270().write_with_encoder(encoder).unwrap();
    check_stickers(&folder, "a.jpg lying.jpg");
}

#[test]
fn unrelated_photographs_are_a_result_and_no_error() {
    let folder = stickers();
    let other = image::open(asset("fence_a.jpg")).unwrap().flipv();
    other.save(folder.path().join("other.png")).unwrap();
    let summary =
        run(&folder, "motion a.jpg other.png --plot plot.svg --report page.html --save model.json", 0);
    assert!(summary.contains("No motion could be found"), "{summary}");
}

#[test]
fn unusable_files_are_named_with_their_fault() {
    let folder = stickers();
    let write = |name: &str, bytes: &[u8]| fs::write(folder.path().join(name), bytes).unwrap();
    let b = image::open(folder.path().join("b.jpg")).unwrap();
    for ending in ["jpg", "png", "tif", "bmp", "ppm", "webp"] {
        let name = format!("cut.{ending}");
        b.save(folder.path().join(&name)).unwrap();
        let bytes = fs::read(folder.path().join(&name)).unwrap();
        write(&name, &bytes[..bytes.len() / 2]);
        let message = run(&folder, &format!("motion a.jpg {name}"), 1);
        assert!(message.contains(&name) && message.contains("truncated"), "{message}");
    }
    b.crop_imm(0, 0, 300, 200).save(folder.path().join("small.png")).unwrap();
    write("text.png", b"x1,y1,x2,y2\n");
    write("empty.png", b"");
    write("vast.pgm", b"P5 20000 20000 255\n");
    let faults = [
        ("small.png", "560x360 and 300x200"),
        ("text.png", "not a PNG"),
        ("empty.png", "not a PNG"),
        ("vast.pgm", "100 megapixels"),
        ("missing.png", "missing.png"),
    ];
    for (name, fault) in faults {
        assert!(run(&folder, &format!("motion a.jpg {name} --labels out.png"), 1).contains(fault), "{name}");
        assert!(!folder.path().join("out.png").exists());
    }
}

#[test]
fn wrong_calls_are_explained() {
    let folder = stickers();
    let calls = [
        ("a.jpg", "two images"),
        ("- -", "standard input"),
        ("a.jpg b.jpg --labels labels.jpg", "must end in .png"),
        ("a.jpg b.jpg --flow b.jpg", "is an input"),
        ("a.jpg b.jpg --assignments rows.csv", "--assignments"),
        ("matches.csv --labels labels.png", "<B>"),
    ];
    for (words, reason) in calls {
        assert!(run(&folder, &format!("motion {words}"), 2).contains(reason), "{words}");
    }
}
