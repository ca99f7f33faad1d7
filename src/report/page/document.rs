//! The HTML of a report.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::report::plot::{Picture, escape};

const STYLE: &str = include_str!("style.css");
/// Forbids scripts and every request.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";

/// A page of sections, from the top down. All text that it is given stays text.
#[derive(Clone, Debug)]
#[must_use]
pub struct Page {
    title: String,
    sections: String,
}

impl Page {
    /// A page with no sections yet.
    pub fn new(title: &str) -> Self {
        Self { title: escape(title), sections: String::new() }
    }

    /// Adds the text that a terminal would show, with its columns kept.
    pub fn summary(self, text: &str) -> Self {
        let lines: Vec<String> = text.trim_end().lines().map(escape).collect();
        self.section(&format!("<h2>Summary</h2><pre>{}</pre>", lines.join("\n")))
    }

    /// Adds a picture, which has its own title.
    pub fn picture(self, picture: &Picture) -> Self {
        self.section(picture.svg())
    }

    /// Adds the pictures that there are.
    pub fn pictures(self, pictures: impl IntoIterator<Item = Picture>) -> Self {
        pictures.into_iter().fold(self, |page, picture| page.picture(&picture))
    }

    /// Adds the contents of a PNG file under a heading.
    pub fn image(self, heading: &str, png: &[u8]) -> Self {
        let (heading, data) = (escape(heading), BASE64_STANDARD.encode(png));
        self.section(&format!(
            r#"<h2>{heading}</h2><img alt="{heading}" src="data:image/png;base64,{data}">"#
        ))
    }

    fn section(mut self, markup: &str) -> Self {
        self.sections += &format!("<section>{markup}</section>\n");
        self
    }

    /// The whole document.
    pub fn html(&self) -> String {
        let (Self { title, sections }, version) = (self, env!("CARGO_PKG_VERSION"));
        format!(
            r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<title>{title}</title>
<style>{STYLE}</style>
</head>
<body>
<header><h1>{title}</h1><p>plurifit {version}</p></header>
<main>
{sections}</main>
</body>
</html>
"#
        )
    }
}
