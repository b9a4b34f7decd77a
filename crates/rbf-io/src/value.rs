use crate::Cause;
use crate::limits::MAX_NESTING;
use rbf_core::Error;
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use std::fmt;

/// What a person typed in YAML or JSON. Unlike a JSON value, it can hold NaN, to refuse it by name.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// `null`, `~` or nothing.
    Null,
    /// `true` or `false`.
    Flag(bool),
    /// A whole number.
    Integer(i128),
    /// Any other number.
    Number(f64),
    /// Any other word or phrase.
    Text(String),
    /// A list.
    List(Vec<Value>),
    /// Keys with their values, in the order typed.
    Map(Vec<(String, Value)>),
}

impl Value {
    /// Parses YAML, of which JSON is a part.
    pub fn parse(text: &str) -> Result<Self, Cause> {
        let options = serde_saphyr::options! {
            // `y`, `n` and `On` are column names, unless a flag is asked for.
            strict_booleans: true,
            non_finite_float_policy: serde_saphyr::NonFiniteFloatPolicy::PassThrough,
            with_snippet: false,
            budget: serde_saphyr::budget! { max_depth: MAX_NESTING, max_nodes: 2_000_000, max_events: 3_000_000 },
        };
        serde_saphyr::from_str_with_options(text, options)
            .map_err(|e| Cause::Malformed(e.to_string()))
    }

    /// Whether it is null, also as Python spells it.
    pub fn is_null(&self) -> bool {
        match self {
            Self::Text(text) => ["", "none", "null"].contains(&&*text.to_lowercase()),
            other => *other == Self::Null,
        }
    }

    /// The number that the key `name` must hold.
    pub fn number(&self, name: &'static str) -> Result<f64, Error> {
        match self {
            Self::Integer(whole) => Some(*whole as f64),
            Self::Number(number) => Some(*number),
            Self::Text(text) => text.trim().replace('−', "-").parse().ok(),
            _ => None,
        }
        .ok_or_else(|| Error::value(name, "a number", self))
    }

    /// The whole number, 0 or more, that the key `name` must hold.
    pub fn count<T: TryFrom<i128>>(&self, name: &'static str) -> Result<T, Error> {
        let whole = match self {
            Self::Integer(whole) => Some(*whole),
            other => other.number(name).ok().filter(|x| x.fract() == 0.0).map(|x| x as i128),
        };
        let count = whole.and_then(|whole| T::try_from(whole).ok());
        count.ok_or_else(|| Error::value(name, "a whole number, 0 or more", self))
    }

    /// The flag that the key `name` must hold, in any of YAML's spellings.
    pub fn flag(&self, name: &'static str) -> Result<bool, Error> {
        match &*self.word(name)?.to_lowercase() {
            "true" | "yes" | "on" | "y" | "1" => Ok(true),
            "false" | "no" | "off" | "n" | "0" => Ok(false),
            _ => Err(Error::value(name, "true or false", self)),
        }
    }

    /// The name that the key `name` must hold.
    pub fn word(&self, name: &'static str) -> Result<String, Error> {
        match self {
            Self::Text(text) => Ok(text.clone()),
            Self::Null | Self::List(_) | Self::Map(_) => {
                Err(Error::value(name, "a single value", self))
            }
            scalar => Ok(scalar.to_string()),
        }
    }

    /// `None` if it is null, or else what `read` makes of it.
    pub fn unless_null<T>(
        &self,
        read: impl FnOnce(&Self) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        (!self.is_null()).then(|| read(self)).transpose()
    }

    /// The items of a list. Anything else is a list of itself.
    pub fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { std::slice::from_ref(self) }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("empty"),
            Self::Flag(flag) => write!(f, "{flag}"),
            Self::Integer(whole) => write!(f, "{whole}"),
            Self::Number(number) => write!(f, "{number:?}"),
            Self::Text(text) => write!(f, "{:?}", text.chars().take(60).collect::<String>()),
            Self::List(_) => f.write_str("a list"),
            Self::Map(_) => f.write_str("a map"),
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ValueVisitor)
    }
}

struct ValueVisitor;

impl<'de> Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value, a list or a map")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(Value::Flag(flag))
    }

    fn visit_i64<E>(self, whole: i64) -> Result<Value, E> {
        Ok(Value::Integer(whole.into()))
    }

    fn visit_u64<E>(self, whole: u64) -> Result<Value, E> {
        Ok(Value::Integer(whole.into()))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(Value::Number(number))
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(Value::Text(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| list.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(Value::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut entries = Vec::new();
        while let Some((key, value)) = map.next_entry::<Value, Value>()? {
            entries.push((key.word("a key").map_err(de::Error::custom)?, value));
        }
        Ok(Value::Map(entries))
    }
}
