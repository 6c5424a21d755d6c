//! TOML text to a tree.

use std::sync::Arc;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::tree::{Entry, Node, Value};
use crate::diagnostic::{Diagnostic, Place, Source};

pub fn parse(source: &Arc<Source>) -> Result<Node, Diagnostic> {
    let top = DeTable::parse(&source.text).map_err(|error| {
        let start = error.span().map_or(0, |span| span.start);
        let place = Place::at_byte(source, start);
        let line = source.text.lines().nth(place.line() - 1).unwrap_or_default();
        let help = match () {
            _ if line.contains("glob(") => r#"write the patterns as a list, such as ["tests/*.c"]"#,
            _ if line.contains('\\') => "put text that holds a backslash in single quotes",
            _ if error.message().contains("duplicate") => "remove or rename one of the two",
            _ => "TOML has `key = value` lines under `[table]` headings, with text in straight quotes",
        };
        Diagnostic::error("syntax", format!("this is not valid TOML: {}", error.message()), help).at(place)
    })?;
    Ok(Node { span: 0..0, value: table(top.into_inner()) })
}

fn table(table: DeTable) -> Value {
    let entry = |(key, value): (Spanned<_>, _)| Entry {
        span: key.span(),
        key: String::from(key.into_inner()),
        node: convert(value),
    };
    Value::Table(table.into_iter().map(entry).collect())
}

fn convert(value: Spanned<DeValue>) -> Node {
    let span = value.span();
    let value = match value.into_inner() {
        DeValue::String(text) => Value::Text(text.into_owned()),
        DeValue::Datetime(moment) => Value::Text(moment.to_string()),
        DeValue::Boolean(flag) => Value::Flag(flag),
        DeValue::Integer(number) => {
            Value::Number(i64::from_str_radix(number.as_str(), number.radix()).map_or(f64::NAN, |number| number as f64))
        }
        DeValue::Float(number) => Value::Number(number.as_str().parse().unwrap_or(f64::NAN)),
        DeValue::Array(items) => Value::List(items.into_iter().map(convert).collect()),
        DeValue::Table(entries) => table(entries),
    };
    Node { span, value }
}
