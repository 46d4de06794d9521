//! The tables of `perfolio calls`, for a terminal.

use perfolio_shared::calls::Overview;

use super::Listing;
use crate::terminal::printable;

pub fn report(overview: &Overview, _threads: &[String], listings: &[Listing]) -> String {
    let metric = &overview.metrics[overview.chosen];
    let mut text =
        format!("{}: {}\n", printable(&metric.title), printable(&metric.unit.format(metric.total)));
    for Listing { title, table, .. } in listings {
        text.extend(table.headings.iter().map(|heading| format!("{:>12}  ", printable(&heading.title))));
        text += &format!("{}\n", printable(title));
        for row in &table.rows {
            let cells = table.headings.iter().zip(&row.cells);
            text.extend(
                cells.map(|(heading, &cell)| format!("{:>12}  ", printable(&heading.format(cell).0))),
            );
            text += &format!("{}{}\n", "  ".repeat(row.depth.min(40) as usize), printable(&row.label.name));
        }
    }
    text
}
