//! Renders a page from its template, with all text escaped.

use std::io::{self, Write};

use minijinja::value::Value;

use crate::util::text::printable;

pub const STYLE: &str = include_str!("page/style.css");

pub fn render(template: &str, values: Value, out: &mut dyn Write) -> io::Result<()> {
    let environment = minijinja::Environment::new();
    // The name's ending is what turns escaping on.
    let template = environment.template_from_named_str("page.html", template);
    let mut page = Printable { out, failure: None };
    let rendered =
        template.and_then(|template| template.render_captured_to(values, &mut page).map(drop));
    rendered.map_err(|error| page.failure.unwrap_or_else(|| io::Error::other(error)))
}

/// Replaces control characters on the way out. The template writes whole characters at a time.
struct Printable<'a> {
    out: &'a mut dyn Write,
    /// The error of a failed write, kept because the template engine would hide its cause.
    failure: Option<io::Error>,
}

impl Write for Printable<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.out.write_all(printable(&String::from_utf8_lossy(bytes)).as_bytes()) {
            Ok(()) => Ok(bytes.len()),
            Err(error) => {
                let kind = error.kind();
                self.failure = Some(error);
                Err(kind.into())
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
