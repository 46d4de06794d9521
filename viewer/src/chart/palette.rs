//! The colours and the font of a chart, taken from the stylesheet so that they follow its light and dark themes.

use plotters::style::RGBColor;
use web_sys::{CssStyleDeclaration, Element};

use crate::components::{RUN_COLOURS, run_colour};

pub struct Palette {
    pub ink: RGBColor,
    pub text: RGBColor,
    pub grid: RGBColor,
    pub axis: RGBColor,
    pub font: String,
    runs: [RGBColor; RUN_COLOURS],
}

/// A custom property of the stylesheet, which gives it as `#rrggbb`.
pub fn colour_of(style: &CssStyleDeclaration, name: &str) -> RGBColor {
    let hex = style.get_property_value(name).unwrap_or_default();
    let [_, red, green, blue] =
        u32::from_str_radix(hex.trim().trim_start_matches('#'), 16).unwrap_or_default().to_be_bytes();
    RGBColor(red, green, blue)
}

impl Palette {
    pub fn of(element: &Element) -> Option<Self> {
        let style = leptos::prelude::window().get_computed_style(element).ok()??;
        let colour = |name: &str| colour_of(&style, name);
        Some(Self {
            ink: colour("--ink"),
            text: colour("--muted"),
            grid: colour("--hairline"),
            axis: colour("--rule"),
            font: style.get_property_value("font-family").ok()?,
            runs: std::array::from_fn(|run| colour(&format!("--run-{run}"))),
        })
    }

    pub fn run(&self, run: usize) -> RGBColor {
        self.runs[run_colour(run)]
    }
}
