//! Image files: frames in; labels, masks, pictures and flow out.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, Write};
use std::path::Path;

use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{
    DynamicImage, ExtendedColorType, ImageDecoder, ImageEncoder, ImageError, ImageFormat, ImageReader, Limits,
};

use super::write_error;
use crate::data::{Frame, Plane, Samples};
use crate::{Error, Result};

/// The most bytes in a decoded frame, with four 32-bit channels; also the most read from a pipe.
const MOST_BYTES: u64 = 16 * Frame::MOST_PIXELS as u64;

/// Reads a PNG, JPEG, TIFF, BMP, PNM or WebP file, whatever its name, or standard input for `-`.
/// The frame is turned upright as its EXIF orientation asks.
pub fn read_frame(path: &Path) -> Result<Frame> {
    let failed = |source| Error::Io { path: path.to_owned(), source };
    let from_stream = |stream: &mut dyn Read| {
        let mut bytes = Vec::new();
        stream.take(MOST_BYTES).read_to_end(&mut bytes).map_err(failed)?;
        decode(Cursor::new(bytes), path)
    };
    if path == Path::new("-") {
        return from_stream(&mut io::stdin());
    }
    let mut file = File::open(path).map_err(failed)?;
    if path.is_file() { decode(BufReader::new(file), path) } else { from_stream(&mut file) }
}

/// Whether the name ends as that of an image does.
pub fn has_image_name(path: &Path) -> bool {
    ImageFormat::from_path(path).is_ok_and(|format| format.reading_enabled())
}

fn decode(mut source: impl BufRead + Seek, path: &Path) -> Result<Frame> {
    let refuse = |why: &str| Error::Data(format!("{}: {why}", path.display()));
    let damaged = |error: ImageError| match error {
        ImageError::Unsupported(why) => refuse(&format!("this kind of image cannot be read ({why})")),
        ImageError::Limits(why) => {
            Error::Limit(format!("{}: the image is too large ({why})", path.display()))
        }
        why => refuse(&format!("the image is truncated or damaged ({})", why.to_string().trim_end())),
    };
    let failed = |source| Error::Io { path: path.to_owned(), source };
    let format = image::guess_format(source.fill_buf().map_err(failed)?)
        .ok()
        .filter(|format| format.reading_enabled())
        .ok_or_else(|| refuse("this is not a PNG, JPEG, TIFF, BMP, PNM or WebP image"))?;
    // The JPEG decoder would paint what is missing grey.
    if format == ImageFormat::Jpeg && !jpeg_is_whole(&mut source).map_err(failed)? {
        return Err(refuse("the image is truncated or damaged (the JPEG data has no end)"));
    }

    let mut reader = ImageReader::with_format(source, format);
    let mut limits = Limits::default();
    limits.max_alloc = Some(2 * MOST_BYTES);
    reader.limits(limits);
    let mut decoder = reader.into_decoder().map_err(damaged)?;
    let named = |error: Error| match error {
        Error::Limit(why) => Error::Limit(format!("{}: {why}", path.display())),
        why => refuse(&why.to_string()),
    };
    let (width, height) = decoder.dimensions();
    Frame::check_size(width as usize, height as usize).map_err(named)?;
    let orientation = decoder.orientation().map_err(damaged)?;
    let mut image = DynamicImage::from_decoder(decoder).map_err(damaged)?;
    image.apply_orientation(orientation);

    let (width, height, channels) = (image.width(), image.height(), image.color().channel_count());
    let samples = match (image.as_flat_samples_u16(), image.as_flat_samples_f32()) {
        (Some(deep), _) => Samples::U16(deep.samples.to_vec()),
        (_, Some(real)) => Samples::F32(real.samples.to_vec()),
        _ => Samples::U8(image.into_bytes()),
    };
    Frame::new(width as usize, height as usize, channels.into(), samples).map_err(named)
}

/// Whether the end-of-image marker follows the segments at the start, which may hold whole thumbnails.
fn jpeg_is_whole(source: &mut (impl Read + Seek)) -> io::Result<bool> {
    const START_OF_SCAN: u8 = 0xda;
    const END_OF_IMAGE: [u8; 2] = [0xff, 0xd9];
    let mut bytes = Vec::new();
    source.read_to_end(&mut bytes)?;
    source.rewind()?;
    let mut rest = &bytes[2..];
    while let [0xff, marker, high, low, ..] = *rest
        && marker != START_OF_SCAN
    {
        // A marker may be padded with further bytes of 0xff.
        let length = if marker == 0xff { 1 } else { 2 + usize::from(u16::from_be_bytes([high, low])) };
        rest = rest.get(length..).unwrap_or_default();
    }
    Ok(memchr::memmem::find(rest, &END_OF_IMAGE).is_some())
}

/// Writes a grey PNG whose values are the labels.
pub fn write_labels(labels: &Plane<u8>, out: &mut dyn Write) -> Result<()> {
    write_png(labels.values(), labels.size(), ExtendedColorType::L8, out)
}

/// Writes a grey PNG that is white where the mask is true, and black elsewhere.
pub fn write_mask(mask: &Plane<bool>, out: &mut dyn Write) -> Result<()> {
    write_labels(&mask.map(|on| u8::MAX * u8::from(on)), out)
}

/// Writes a PNG of red, green and blue.
pub fn write_colours(image: &Plane<[u8; 3]>, out: &mut dyn Write) -> Result<()> {
    write_png(image.values().as_flattened(), image.size(), ExtendedColorType::Rgb8, out)
}

/// The contents of a JPEG file, good enough to look at.
pub(crate) fn jpeg_of(image: &Plane<[u8; 3]>) -> Result<Vec<u8>> {
    const QUALITY: u8 = 88;
    let (mut bytes, [width, height]) = (Vec::new(), image.size().map(|side| side as u32));
    JpegEncoder::new_with_quality(&mut bytes, QUALITY)
        .write_image(image.values().as_flattened(), width, height, ExtendedColorType::Rgb8)
        .map_err(|error| Error::Data(error.to_string()))?;
    Ok(bytes)
}

fn write_png(
    bytes: &[u8],
    [width, height]: [usize; 2],
    kind: ExtendedColorType,
    out: &mut dyn Write,
) -> Result<()> {
    let filter = if kind == ExtendedColorType::L8 { FilterType::Up } else { FilterType::Paeth };
    let encoder = PngEncoder::new_with_quality(out, CompressionType::Fast, filter);
    encoder.write_image(bytes, width as u32, height as u32, kind).map_err(|error| match error {
        ImageError::IoError(error) => write_error(error),
        other => Error::Data(other.to_string()),
    })
}

/// Writes a Middlebury `.flo` file: `PIEH`, the width and the height, then each pixel's shift right and down.
pub fn write_flow(flow: &Plane<[f32; 2]>, out: &mut dyn Write) -> Result<()> {
    let [width, height] = flow.size().map(|side| (side as u32).to_le_bytes());
    out.write_all([*b"PIEH", width, height].as_flattened()).map_err(write_error)?;
    for y in 0..flow.height() {
        let row: Vec<[u8; 4]> = flow.row(y).as_flattened().iter().map(|shift| shift.to_le_bytes()).collect();
        out.write_all(row.as_flattened()).map_err(write_error)?;
    }
    Ok(())
}
