//! JSON Lines (<https://jsonlines.org>): an object on each line. Nested objects give names such as `http.status`.

use std::fmt;
use std::ops::Range;

use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::cells::{Cell, instant};
use super::table::TableBuilder;
use super::{TABLE_NAME, session_of};
use crate::import::lines;
use crate::import::tally::Tally;
use crate::import::{File, ImportError, ImportOptions, Importer};
use crate::session::Session;

/// Every name repeats those of the objects around it, so long ones could multiply a line's size.
const MAX_NAME_BYTES: usize = 512;

pub struct JsonLines;

impl Importer for JsonLines {
    fn name(&self) -> &'static str {
        "jsonl"
    }

    fn recognises_file(&self, head: &[u8]) -> bool {
        let (text, mut record) = (lines::of_head(head), Record::default());
        let (mut objects, mut others) = (0, 0);
        for line in lines::split(&text).filter(|line| !is_filler(line)) {
            let has_cells = record.parse_line(line).is_some() && !record.fields.is_empty();
            *if has_cells { &mut objects } else { &mut others } += 1;
        }
        // Stack traces may come between the objects. The lines of one indented document are mostly no objects.
        objects > 0 && (objects >= others || text.starts_with("{\"") && objects * 20 >= others)
    }

    fn import_file(&self, file: File, options: &ImportOptions) -> Result<Session, ImportError> {
        let (mut table, mut record) = (TableBuilder::new(TABLE_NAME, options), Record::default());
        let (mut skipped, mut lists) = (Tally::default(), Tally::default());
        lines::for_each(file, |number, line| {
            let Some(stamp) = record.parse_line(line) else {
                if !is_filler(line) {
                    skipped.add(number, line);
                }
                return Ok(());
            };
            table.begin_row(number)?;
            for (name, value) in &record.fields {
                if matches!(value, Value::List) {
                    lists.add(number, &record.text[name.clone()]);
                }
            }
            record.cells().try_for_each(|(name, cell)| table.set_named(name, cell))?;
            stamp.map_or(Ok(()), |stamp| table.set_named("timestamp", Cell::Text(stamp)))
        })?;
        let warnings = [
            skipped.warning("line", "without a whole JSON object"),
            lists.warning("array", "because a column has one value a row"),
        ];
        session_of([table], warnings.into_iter().flatten(), options)
    }
}

fn is_filler(line: &str) -> bool {
    matches!(line.trim(), "" | "[" | "]")
}

enum Value {
    Number(f64),
    Text(Range<usize>),
    List,
}

/// One flattened object. It is read whole before any of it is used, so a broken line leaves nothing behind.
#[derive(Default)]
pub struct Record {
    /// The names and strings, which the ranges point into.
    text: String,
    fields: Vec<(Range<usize>, Value)>,
    path: String,
}

impl Record {
    pub fn parse(&mut self, object: &str) -> Option<()> {
        self.text.clear();
        self.fields.clear();
        self.path.clear();
        let mut json = serde_json::Deserializer::from_str(object);
        Field(self).deserialize(&mut json).and_then(|()| json.end()).ok()
    }

    /// Also takes an element of an array on a line of its own, and the timestamp that container runtimes put first.
    fn parse_line<'a>(&mut self, line: &'a str) -> Option<Option<&'a str>> {
        let (before, object) = line.split_at(memchr::memchr(b'{', line.as_bytes())?);
        let stamp = match before.trim_matches([' ', '\t', '[', ',']) {
            "" => None,
            before => Some(instant::prefix(before).filter(|_| !before.contains([',', ';', '=', '"']))?),
        };
        self.parse(object.trim_end_matches([' ', '\t', ',', ']'])).map(|()| stamp)
    }

    pub fn cells(&self) -> impl Iterator<Item = (&str, Cell<'_>)> {
        self.fields.iter().filter_map(|(name, value)| {
            let cell = match value {
                Value::Number(number) => Cell::Number(*number),
                Value::Text(text) => Cell::Text(&self.text[text.clone()]),
                Value::List => return None,
            };
            Some((&self.text[name.clone()], cell))
        })
    }

    fn add<E>(&mut self, value: Value) -> Result<(), E> {
        let start = self.text.len();
        self.text.push_str(&self.path);
        self.fields.push((start..self.text.len(), value));
        Ok(())
    }
}

/// Reads the value at the record's path.
struct Field<'a>(&'a mut Record);

impl<'de> DeserializeSeed<'de> for Field<'_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Field<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a value")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<(), E> {
        self.visit_str(if value { "true" } else { "false" })
    }

    fn visit_i64<E>(self, value: i64) -> Result<(), E> {
        self.0.add(Value::Number(value as f64))
    }

    fn visit_u64<E>(self, value: u64) -> Result<(), E> {
        self.0.add(Value::Number(value as f64))
    }

    fn visit_f64<E>(self, value: f64) -> Result<(), E> {
        self.0.add(Value::Number(value))
    }

    fn visit_str<E>(self, value: &str) -> Result<(), E> {
        let start = self.0.text.len();
        self.0.text.push_str(value.trim());
        self.0.add(Value::Text(start..self.0.text.len()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<(), A::Error> {
        IgnoredAny.visit_seq(list)?;
        self.0.add(Value::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<(), A::Error> {
        let outer = self.0.path.len();
        while object.next_key_seed(Name(&mut self.0.path))?.is_some() {
            object.next_value_seed(Field(self.0))?;
            self.0.path.truncate(outer);
            if self.0.text.len() > lines::MAX_LINE_BYTES {
                return Err(de::Error::custom("the object is too large"));
            }
        }
        Ok(())
    }
}

/// Appends a key to a path.
struct Name<'a>(&'a mut String);

impl<'de> DeserializeSeed<'de> for Name<'_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl Visitor<'_> for Name<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a key")
    }

    fn visit_str<E: de::Error>(self, key: &str) -> Result<(), E> {
        if !self.0.is_empty() {
            self.0.push('.');
        }
        self.0.push_str(if key.is_empty() { "_" } else { key });
        if self.0.len() > MAX_NAME_BYTES { Err(E::custom("the name is too long")) } else { Ok(()) }
    }
}
