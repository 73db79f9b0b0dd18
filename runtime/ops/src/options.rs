//! An operation's named settings.

use crate::{Dims, Error, Result};

/// The value of one option.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(String),
    List(Vec<Value>),
}

/// Options by name. Each getter gives `None` for one that is not set.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options(pub Vec<(String, Value)>);

impl Value {
    fn int(&self) -> Option<i64> {
        if let Self::Int(value) = self { Some(*value) } else { None }
    }

    fn float(&self) -> Option<f64> {
        if let Self::Float(value) = self { Some(*value) } else { self.int().map(|n| n as f64) }
    }

    /// A single value counts as a list of one.
    fn each<T>(&self, item: fn(&Self) -> Option<T>) -> Option<Dims<T>> {
        match self {
            Self::List(values) => values.iter().map(item).collect(),
            single => item(single).map(|value| Dims::from_iter([value])),
        }
    }
}

impl Options {
    /// These options and one more.
    pub fn with(mut self, name: &str, value: Value) -> Self {
        self.0.push((name.into(), value));
        self
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.iter().find(|(key, _)| key == name).map(|(_, value)| value)
    }

    fn read<'a, T>(
        &'a self,
        name: &str,
        wanted: &str,
        convert: impl Fn(&'a Value) -> Option<T>,
    ) -> Result<Option<T>> {
        let wrong = || Error::Type(format!("{name} must be {wanted}"));
        self.get(name).map(|value| convert(value).ok_or_else(wrong)).transpose()
    }

    pub fn bool(&self, name: &str) -> Result<Option<bool>> {
        self.read(name, "true or false", |v| if let Value::Bool(b) = v { Some(*b) } else { None })
    }

    pub fn int(&self, name: &str) -> Result<Option<i64>> {
        self.read(name, "an integer", Value::int)
    }

    pub fn float(&self, name: &str) -> Result<Option<f64>> {
        self.read(name, "a number", Value::float)
    }

    pub fn text(&self, name: &str) -> Result<Option<&str>> {
        self.read(name, "text", |v| if let Value::Text(text) = v { Some(&**text) } else { None })
    }

    pub fn ints(&self, name: &str) -> Result<Option<Dims<i64>>> {
        self.read(name, "an integer or a list of them", |value| value.each(Value::int))
    }

    pub fn floats(&self, name: &str) -> Result<Option<Dims<f64>>> {
        self.read(name, "a number or a list of them", |value| value.each(Value::float))
    }

    /// For `ok_or_else`, where an option has no default.
    pub fn missing(name: &str) -> impl FnOnce() -> Error {
        move || Error::Type(format!("{name} must be given"))
    }
}
