//! Values on their way into the store's statements, and out of its rows.

use serde::de::DeserializeOwned;

use crate::base::refusal::{Code, Refusal, Result};
use crate::world::Cell;

/// A statement's parameters.
macro_rules! cells {
    ($($value:expr),* $(,)?) => { vec![$(crate::base::store::Parameter::cell(&$value)),*] };
}
pub(crate) use cells;

pub trait Parameter {
    fn cell(&self) -> Cell;
}

impl Parameter for str {
    fn cell(&self) -> Cell {
        Cell::Text(self.into())
    }
}

impl Parameter for String {
    fn cell(&self) -> Cell {
        self.as_str().cell()
    }
}

impl Parameter for u64 {
    fn cell(&self) -> Cell {
        Cell::Integer((*self).try_into().unwrap_or(i64::MAX))
    }
}

impl Parameter for bool {
    fn cell(&self) -> Cell {
        Cell::Integer((*self).into())
    }
}

impl<T: Parameter + ?Sized> Parameter for &T {
    fn cell(&self) -> Cell {
        T::cell(self)
    }
}

impl<T: Parameter> Parameter for Option<T> {
    fn cell(&self) -> Cell {
        self.as_ref().map_or(Cell::Null, T::cell)
    }
}

pub struct Row(pub(super) Vec<Cell>);

impl Row {
    pub fn optional(&self, column: usize) -> Option<String> {
        if let Some(Cell::Text(text)) = self.0.get(column) { Some(text.clone()) } else { None }
    }

    pub fn text(&self, column: usize) -> String {
        self.optional(column).unwrap_or_default()
    }

    pub fn number(&self, column: usize) -> u64 {
        match self.0.get(column) {
            Some(Cell::Integer(number)) => number.unsigned_abs(),
            // PostgreSQL gives every value as text.
            Some(Cell::Text(digits)) => digits.parse().unwrap_or(0),
            _ => 0,
        }
    }

    pub fn json<T: DeserializeOwned>(&self, column: usize) -> Result<T> {
        serde_json::from_str(&self.text(column)).map_err(damaged)
    }

    /// An enum, stored by its name.
    pub fn choice<T: DeserializeOwned>(&self, column: usize) -> Result<T> {
        serde_json::from_value(self.text(column).into()).map_err(damaged)
    }
}

fn damaged(error: serde_json::Error) -> Refusal {
    Code::Io.refuse(format!("a row of the store is damaged: {error}"))
}

pub fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}
