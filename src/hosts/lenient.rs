//! Reads a payload into a struct without ever failing, since one odd field must not cost the
//! whole call. A field that is missing or of the wrong type reads as empty, and is reported, so
//! that a host's change of format shows in the log.
//!
//! | Type of the field | If the payload lacks it |
//! |---|---|
//! | `&str`, `Vec`, a struct | Empty, and reported |
//! | `Value` | `Null`, and reported |
//! | `Option` | `None`: use it for what a host may leave out |
//! | `bool` | `false`: hosts leave out flags that are not set |
//!
//! Read a number as a `Value`, so that a missing exit code cannot turn into 0.

use std::cell::RefCell;

use serde::Deserialize;
use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{Deserializer, IntoDeserializer, Visitor};
use serde_json::{Error, Value};

/// Adds the names of the fields that could not be read to `missing`.
pub fn read<'a, T>(payload: &'a Value, missing: &RefCell<Vec<String>>) -> T
where
    T: Deserialize<'a> + Default,
{
    let root = Field { name: "object", value: Some(payload), missing: Some(missing) };
    T::deserialize(root).unwrap_or_default()
}

#[derive(Clone, Copy)]
struct Field<'a, 'report> {
    name: &'static str,
    value: Option<&'a Value>,
    /// `None` inside an object that has itself been reported.
    missing: Option<&'report RefCell<Vec<String>>>,
}

impl Field<'_, '_> {
    fn report(self) {
        let Some(missing) = self.missing else { return };
        let mut missing = missing.borrow_mut();
        if !missing.iter().any(|name| name == self.name) {
            missing.push(self.name.into());
        }
    }
}

impl<'a> Deserializer<'a> for Field<'a, '_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        let Some(value) = self.value else {
            self.report();
            return visitor.visit_unit();
        };
        value.deserialize_any(visitor)
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.value {
            None | Some(Value::Null) => visitor.visit_none(),
            Some(_) => visitor.visit_some(self),
        }
    }

    fn deserialize_bool<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_bool(self.value == Some(&Value::Bool(true)))
    }

    fn deserialize_str<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        let text = self.value.and_then(Value::as_str);
        if text.is_none() {
            self.report();
        }
        visitor.visit_borrowed_str(text.unwrap_or_default())
    }

    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        let items = self.value.and_then(Value::as_array);
        if items.is_none() {
            self.report();
        }
        let items = items.into_iter().flatten().map(|item| Self { value: Some(item), ..self });
        visitor.visit_seq(SeqDeserializer::new(items))
    }

    fn deserialize_struct<V: Visitor<'a>>(
        mut self,
        _name: &'static str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let object = self.value.and_then(Value::as_object);
        if object.is_none() {
            self.report();
            self.missing = None;
        }
        let fields = names.iter().map(|&name| {
            let value = object.and_then(|object| object.get(name));
            (name, Self { name, value, ..self })
        });
        visitor.visit_map(MapDeserializer::new(fields))
    }

    serde::forward_to_deserialize_any! {
        <V: Visitor<'a>>
        i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char string bytes byte_buf unit unit_struct
        newtype_struct tuple tuple_struct map enum identifier ignored_any
    }
}

impl<'a> IntoDeserializer<'a, Error> for Field<'a, '_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[derive(Debug, Default, Deserialize, PartialEq)]
    struct Sample<'a> {
        name: &'a str,
        nickname: Option<&'a str>,
        flag: bool,
        input: Value,
        items: Vec<Item<'a>>,
        inner: Item<'a>,
    }

    #[derive(Debug, Default, Deserialize, PartialEq)]
    struct Item<'a> {
        id: &'a str,
    }

    #[test]
    fn a_whole_payload_is_read_and_nothing_is_reported() {
        let payload = json!({
            "name": "a", "flag": true, "input": null, "items": [{"id": "b"}], "inner": {"id": "c"},
            "unknown": 1,
        });
        let missing = RefCell::default();
        let expected = Sample {
            name: "a",
            flag: true,
            items: vec![Item { id: "b" }],
            inner: Item { id: "c" },
            ..Sample::default()
        };
        assert_eq!(read::<Sample>(&payload, &missing), expected);
        assert!(missing.take().is_empty());
    }

    #[test]
    fn a_bad_field_costs_only_itself_and_is_reported_once() {
        let payload = json!({"name": 7, "nickname": "n", "flag": "yes", "items": [{}, {}]});
        let missing = RefCell::default();
        let sample: Sample = read(&payload, &missing);
        assert_eq!((sample.name, sample.nickname, sample.flag), ("", Some("n"), false));
        assert_eq!(missing.take(), ["name", "input", "id", "inner"]);
    }
}
