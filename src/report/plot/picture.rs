//! A finished picture, and the files that it can become.

use std::path::Path;

use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{Options, Resolvers, Tree};

use super::draw::Inter;
use crate::{Error, Result};

/// A PNG has this many pixels to one of the SVG, so that it is sharp on a dense screen.
const PNG_SCALE: u32 = 2;

/// The kind of a picture's file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Vector graphics, whose text stays text.
    Svg,
    /// Pixels.
    Png,
}

impl Format {
    /// The format that a file's extension names, in either letter case.
    pub fn of(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        let known = [("svg", Self::Svg), ("png", Self::Png)];
        known.into_iter().find(|(name, _)| extension.eq_ignore_ascii_case(name)).map(|(_, format)| format)
    }
}

/// A picture that needs no other file, and holds no script.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture {
    svg: String,
}

impl Picture {
    pub(super) fn new(svg: String) -> Self {
        Self { svg }
    }

    /// An SVG document, which can also stand inside an HTML page.
    pub fn svg(&self) -> &str {
        &self.svg
    }

    /// A PNG file, twice as wide as the SVG.
    pub fn png(&self) -> Result<Vec<u8>> {
        let failed =
            |cause: &dyn std::fmt::Display| Error::Data(format!("the picture cannot be drawn: {cause}"));
        let resolvers = Resolvers { font: &Inter, ..Resolvers::default() };
        let tree =
            Tree::from_str(&self.svg, &Options::default(), &resolvers).map_err(|cause| failed(&cause))?;
        let size = tree.size().to_int_size();
        let mut pixels = Pixmap::new(PNG_SCALE * size.width(), PNG_SCALE * size.height())
            .ok_or_else(|| failed(&"it is too large"))?;
        resvg::render(&tree, Transform::from_scale(PNG_SCALE as f32, PNG_SCALE as f32), &mut pixels.as_mut());
        pixels.encode_png().map_err(|cause| failed(&cause))
    }

    /// The contents of a file.
    pub fn bytes(&self, format: Format) -> Result<Vec<u8>> {
        match format {
            Format::Svg => Ok(self.svg.clone().into_bytes()),
            Format::Png => self.png(),
        }
    }
}
