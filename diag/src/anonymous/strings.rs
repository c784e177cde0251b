//! Rewriting every string in a value, whatever its type, so that no new field can be forgotten.
//!
//! The value is turned into JSON and read back. While it is read, its type says which strings are
//! data, keys of maps included, and which are only the names of fields and variants.

use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, IntoDeserializer, Visitor};
use serde::{Deserializer, Serialize};
use serde_json::{Error, Map, Value};
use std::cell::RefCell;

/// What a string holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// An `OsText`: a path, a list of paths, or a variable's name or value.
    FromSystem,
    /// Any other text, which may mention paths and names.
    Prose,
}

/// A copy of `value` in which each string is what `rewrite` makes of it.
pub fn rewritten<T: Serialize + DeserializeOwned>(
    value: &T,
    rewrite: impl FnMut(&str, Kind) -> String,
) -> Result<T, Error> {
    let rewrite = RefCell::new(rewrite);
    let rewrite = |text: &str, kind| rewrite.borrow_mut()(text, kind);
    T::deserialize(Reader {
        value: serde_json::to_value(value)?,
        kind: Kind::Prose,
        rewrite: &rewrite,
    })
}

type Rewrite<'r> = &'r dyn Fn(&str, Kind) -> String;

/// Reads one JSON value, and rewrites it if it is asked for as a string.
struct Reader<'r> {
    value: Value,
    kind: Kind,
    rewrite: Rewrite<'r>,
}

impl<'r> Reader<'r> {
    fn new(value: Value, rewrite: Rewrite<'r>) -> Self {
        Self { value, kind: Kind::Prose, rewrite }
    }

    fn members(
        map: Map<String, Value>,
        rewrite: Rewrite<'r>,
    ) -> impl Iterator<Item = (Self, Self)> {
        let read = move |value| Self::new(value, rewrite);
        map.into_iter().map(move |(key, value)| (read(key.into()), read(value)))
    }
}

impl<'de> Deserializer<'de> for Reader<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.value {
            Value::Array(items) => {
                let items = items.into_iter().map(|item| Self::new(item, self.rewrite));
                visitor.visit_seq(SeqDeserializer::new(items))
            }
            Value::Object(map) => {
                visitor.visit_map(MapDeserializer::new(Self::members(map, self.rewrite)))
            }
            scalar => scalar.deserialize_any(visitor),
        }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.value {
            Value::String(text) => visitor.visit_string((self.rewrite)(&text, self.kind)),
            other => other.deserialize_string(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.value.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        let kind = if name == "OsText" { Kind::FromSystem } else { Kind::Prose };
        visitor.visit_newtype_struct(Self { kind, ..self })
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        match self.value {
            Value::Object(map) => {
                let variant = MapDeserializer::new(Self::members(map, self.rewrite));
                visitor.visit_enum(MapAccessDeserializer::new(variant))
            }
            plain => plain.deserialize_enum(name, variants, visitor),
        }
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str bytes byte_buf unit
        unit_struct seq tuple tuple_struct map struct identifier ignored_any
    }
}

impl IntoDeserializer<'_, Error> for Reader<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
