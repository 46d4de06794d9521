//! A named formula.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A column or metric that is computed for each row. As text it is `NAME = FORMULA`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Derived {
    pub name: String,
    pub formula: String,
}

impl FromStr for Derived {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts =
            text.split_once('=').map(|(name, formula)| (name.trim().trim_matches('`'), formula.trim()));
        match parts {
            Some((name, formula)) if !name.is_empty() && !formula.is_empty() && !formula.starts_with('=') => {
                Ok(Self { name: name.to_owned(), formula: formula.to_owned() })
            }
            _ => Err(format!("`{text}` needs a name and a formula, as in 'ipc = instructions / cycles'")),
        }
    }
}

impl fmt::Display for Derived {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} = {}", self.name, self.formula)
    }
}
