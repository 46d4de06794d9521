//! A picture in SVG, in CSS pixels, and a plotters backend that draws on one.

use std::convert::Infallible;
use std::fmt::Write;

use plotters_backend::text_anchor::{HPos, VPos};
use plotters_backend::{
    BackendColor, BackendCoord, BackendStyle, BackendTextStyle, DrawingBackend, DrawingErrorKind,
    FontTransform,
};

/// Plotters has only whole coordinates, so it is given this many to a pixel.
pub const UNITS_TO_A_PIXEL: f64 = 4.0;

type Drawn = Result<(), DrawingErrorKind<Infallible>>;

pub struct Svg {
    pub size: (f64, f64),
    pub elements: String,
}

/// As text or as the value of an attribute. XML has no way to hold most control characters.
pub fn escaped(text: &str) -> String {
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;");
    text.replace(|letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}'), " ")
}

impl Svg {
    pub fn new(size: (f64, f64)) -> Self {
        Self { size, elements: String::new() }
    }

    pub fn rectangle(&mut self, (x, y): (f64, f64), (width, height): (f64, f64), colour: &str, opacity: f64) {
        let _ = writeln!(
            self.elements,
            r#"<rect x="{x:.2}" y="{y:.2}" width="{width:.2}" height="{height:.2}" fill="{colour}" fill-opacity="{opacity:.2}"/>"#
        );
    }

    /// `y` is that of the middle of the line. `more` holds any other attributes.
    pub fn text(&mut self, text: &str, (x, y): (f64, f64), size: f64, colour: &str, more: &str) {
        // Not every editor knows `dominant-baseline`.
        let (y, text) = (y + 0.35 * size, escaped(text));
        let _ = writeln!(
            self.elements,
            r#"<text x="{x:.2}" y="{y:.2}" font-size="{size}" fill="{colour}" {more}>{text}</text>"#
        );
    }
}

fn pixels((x, y): BackendCoord) -> (f64, f64) {
    (f64::from(x) / UNITS_TO_A_PIXEL, f64::from(y) / UNITS_TO_A_PIXEL)
}

fn points(path: impl IntoIterator<Item = BackendCoord>) -> String {
    path.into_iter().map(pixels).map(|(x, y)| format!("{x},{y} ")).collect()
}

fn hex(BackendColor { rgb: (red, green, blue), .. }: BackendColor) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

impl DrawingBackend for &mut Svg {
    type ErrorType = Infallible;

    fn get_size(&self) -> (u32, u32) {
        ((self.size.0 * UNITS_TO_A_PIXEL) as u32, (self.size.1 * UNITS_TO_A_PIXEL) as u32)
    }

    fn ensure_prepared(&mut self) -> Drawn {
        Ok(())
    }

    fn present(&mut self) -> Drawn {
        Ok(())
    }

    fn draw_pixel(&mut self, at: BackendCoord, colour: BackendColor) -> Drawn {
        self.rectangle(pixels(at), pixels((1, 1)), &hex(colour), colour.alpha);
        Ok(())
    }

    fn draw_line<S: BackendStyle>(&mut self, from: BackendCoord, to: BackendCoord, style: &S) -> Drawn {
        self.draw_path([from, to], style)
    }

    /// Charts draw only filled ones.
    fn draw_rect<S: BackendStyle>(
        &mut self,
        from: BackendCoord,
        to: BackendCoord,
        style: &S,
        _: bool,
    ) -> Drawn {
        let size = pixels((to.0 - from.0, to.1 - from.1));
        self.rectangle(pixels(from), size, &hex(style.color()), style.color().alpha);
        Ok(())
    }

    fn draw_path<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(
        &mut self,
        path: I,
        style: &S,
    ) -> Drawn {
        let (path, colour, width) =
            (points(path), hex(style.color()), f64::from(style.stroke_width()) / UNITS_TO_A_PIXEL);
        let _ = writeln!(
            self.elements,
            r#"<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="{width}"/>"#
        );
        Ok(())
    }

    fn fill_polygon<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(
        &mut self,
        path: I,
        style: &S,
    ) -> Drawn {
        let (path, colour, opacity) = (points(path), hex(style.color()), style.color().alpha);
        let _ =
            writeln!(self.elements, r#"<polygon points="{path}" fill="{colour}" fill-opacity="{opacity}"/>"#);
        Ok(())
    }

    fn draw_text<S: BackendTextStyle>(&mut self, text: &str, style: &S, at: BackendCoord) -> Drawn {
        let ((x, y), size) = (pixels(at), style.size() / UNITS_TO_A_PIXEL);
        let mut more = match style.anchor().h_pos {
            HPos::Left => "",
            HPos::Center => r#"text-anchor="middle""#,
            HPos::Right => r#"text-anchor="end""#,
        }
        .to_owned();
        if matches!(style.transform(), FontTransform::Rotate270) {
            more += &format!(r#" transform="rotate(-90 {x} {y})""#);
        }
        let down = match style.anchor().v_pos {
            VPos::Top => 0.5,
            VPos::Center => 0.0,
            VPos::Bottom => -0.5,
        };
        self.text(text, (x, y + down * size), size, &hex(style.color()), &more);
        Ok(())
    }
}
