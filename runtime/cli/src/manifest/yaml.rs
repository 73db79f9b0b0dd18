//! YAML to the JSON that kubectl would send.

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde_json::{Number, Value};
use serde_yaml::Value as Yaml;

/// Each document in `text`.
pub fn documents(text: &str) -> Result<Vec<Value>> {
    serde_yaml::Deserializer::from_str(text)
        .map(|document| {
            let mut yaml = Yaml::deserialize(document)?;
            yaml.apply_merge()?;
            to_json(yaml)
        })
        .collect()
}

fn to_json(yaml: Yaml) -> Result<Value> {
    Ok(match yaml {
        Yaml::Null => Value::Null,
        Yaml::Bool(value) => value.into(),
        Yaml::String(text) => text.into(),
        Yaml::Number(number) => match number.as_f64().filter(|_| number.is_f64()) {
            // Go writes 1e3 and 1000.0 as 1000, which then counts as an integer.
            Some(value) if value.fract() == 0.0 && value.abs() < 9e18 => (value as i64).into(),
            Some(value) => Number::from_f64(value)
                .with_context(|| format!("{number} is not a number that JSON can hold"))?
                .into(),
            None => serde_json::to_value(number)?,
        },
        Yaml::Sequence(items) => items.into_iter().map(to_json).collect::<Result<_>>()?,
        Yaml::Mapping(fields) => fields
            .into_iter()
            .map(|(key, value)| match to_json(key)? {
                Value::String(key) => Ok((key, to_json(value)?)),
                key @ (Value::Bool(_) | Value::Number(_)) => Ok((key.to_string(), to_json(value)?)),
                key => bail!("{key} cannot be a key"),
            })
            .collect::<Result<_>>()?,
        Yaml::Tagged(tagged) => to_json(tagged.value)?,
    })
}

/// What `text` means in kubectl's YAML 1.1 but not in our parser's 1.2, for a field of this type.
pub fn older_meaning(text: &str, field_type: &str) -> Option<Value> {
    match (field_type, text.to_ascii_lowercase().as_str()) {
        ("boolean", "y" | "yes" | "on") => Some(true.into()),
        ("boolean", "n" | "no" | "off") => Some(false.into()),
        ("integer" | "number", _) if text.contains('_') => {
            text.replace('_', "").parse().ok().map(Value::Number)
        }
        _ => None,
    }
}
