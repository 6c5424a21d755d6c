//! TOML text to a tree.

use std::sync::Arc;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::tree::{Entry, Node, Value, deeper, too_deep};
use crate::util::problem::{Place, Problem, Source};
use crate::util::text::is_unseen;

pub fn parse(source: &Arc<Source>) -> Result<Node, Problem> {
    let top = DeTable::parse(&source.text).map_err(|error| {
        let start = error.span().map_or(0, |span| span.start);
        if error.message().contains("recursion") {
            return too_deep(source, start);
        }
        let place = Place::at_byte(source, start);
        let line = source.text.lines().nth(place.line() - 1).unwrap_or_default();
        let help = match () {
            _ if line.contains('\r') => "save the file with LF or CRLF line endings",
            _ if line.contains(is_unseen) => {
                "this line holds an invisible character, such as a no-break space; retype it"
            }
            _ if line.contains("glob(") => r#"write the patterns as a list, such as ["tests/*.c"]"#,
            _ if line.contains('\\') => "put text that holds a backslash in single quotes",
            _ if error.message().contains("duplicate") => "remove or rename one of the two",
            _ => "TOML has `key = value` lines under `[table]` headings, with text in straight quotes",
        };
        Problem::error("syntax", format!("this is not valid TOML: {}", error.message()), help).at(place)
    })?;
    Ok(Node { span: 0..0, value: table(top.into_inner(), source, 1)? })
}

fn table(table: DeTable, source: &Arc<Source>, depth: usize) -> Result<Value, Problem> {
    let entry = |(key, value): (Spanned<_>, _)| {
        Ok(Entry { span: key.span(), key: String::from(key.into_inner()), node: convert(value, source, depth)? })
    };
    table.into_iter().map(entry).collect::<Result<_, _>>().map(Value::Table)
}

fn convert(value: Spanned<DeValue>, source: &Arc<Source>, depth: usize) -> Result<Node, Problem> {
    let span = value.span();
    let value = match value.into_inner() {
        DeValue::String(text) => Value::Text(text.into_owned()),
        DeValue::Datetime(moment) => Value::Text(moment.to_string()),
        DeValue::Boolean(flag) => Value::Flag(flag),
        DeValue::Integer(number) => {
            i64::from_str_radix(number.as_str(), number.radix()).map_or(Value::Number(f64::NAN), Value::Integer)
        }
        DeValue::Float(number) => Value::Number(number.as_str().parse().unwrap_or(f64::NAN)),
        DeValue::Array(items) => {
            let depth = deeper(source, depth, span.start)?;
            Value::List(items.into_iter().map(|item| convert(item, source, depth)).collect::<Result<_, _>>()?)
        }
        DeValue::Table(entries) => table(entries, source, deeper(source, depth, span.start)?)?,
    };
    Ok(Node { span, value })
}
