//! Derived columns.

use std::cell::OnceCell;

use super::{Frame, Part, Source};
use crate::expr::{Columns, Expr, ExprError, Series};
use crate::table::{Rows, Table};
use crate::units::Unit;

/// An expression that is known to make sense on one table. It may use the formulas before it.
#[derive(Clone, Debug)]
pub struct Formula {
    pub name: String,
    expr: Expr,
    /// In place of the unit that the expression gives.
    unit: Option<Unit>,
    /// It reads a counter, and so has a value for each segment too.
    pub(super) is_per_segment: bool,
}

impl Formula {
    pub fn new(
        name: &str,
        expr: Expr,
        unit: Option<Unit>,
        table: &Table,
        earlier: &[Self],
    ) -> Result<Self, ExprError> {
        let frame = Frame::new(table, earlier).with_rows(Rows::all(0));
        expr.evaluate(&frame)?;
        let is_per_segment = expr.names().into_iter().any(|name| match frame.resolve(name) {
            Some(Source::Counter(_, Part::Whole)) => true,
            Some(Source::Formula(formula, Part::Whole)) => earlier[formula].is_per_segment,
            _ => false,
        });
        Ok(Self { name: name.to_owned(), expr, unit, is_per_segment })
    }
}

/// What one formula sees.
struct Inputs<'f, 'a> {
    /// Holds the earlier formulas only.
    frame: Frame<'a>,
    part: Part,
    /// The value of each formula, once needed. Without it, a chain that uses each link twice would never end.
    known: &'f [OnceCell<Series<'static>>],
}

impl Inputs<'_, '_> {
    fn evaluate(&self, position: usize) -> Series<'static> {
        let formula = &self.frame.formulas[position];
        let frame = Frame { formulas: &self.frame.formulas[..position], ..self.frame.clone() };
        // It was checked on the whole table, and fails only where these rows lack a segment that it names.
        match (formula.expr.evaluate(&Inputs { frame, ..*self }).unwrap_or(Series::Missing), &formula.unit) {
            (Series::Numbers(values, _), Some(unit)) => Series::Numbers(values, unit.clone()).into_owned(),
            (series, _) => series.into_owned(),
        }
    }
}

impl Columns for Inputs<'_, '_> {
    fn rows(&self) -> usize {
        self.frame.rows.len()
    }

    fn column(&self, name: &str) -> Result<Option<Series<'_>>, ExprError> {
        Ok(Some(match self.frame.resolve_over(name, self.part) {
            Some(Source::Formula(formula, part)) if part == self.part => {
                self.known[formula].get_or_init(|| self.evaluate(formula)).clone()
            }
            Some(source) => self.frame.series(source),
            None => Series::Missing,
        }))
    }

    fn names(&self) -> Vec<String> {
        self.frame.suggestions()
    }
}

impl Frame<'_> {
    pub(super) fn derived(&self, formula: usize, part: Part) -> Series<'static> {
        Inputs { frame: self.clone(), part, known: &vec![OnceCell::new(); formula] }.evaluate(formula)
    }
}
