//! JSON text to a tree.

use std::sync::Arc;

use jsonc_parser::common::Ranged;
use jsonc_parser::errors::ParseErrorKind;
use jsonc_parser::{CollectOptions, ParseOptions, ast, parse_to_ast};

use super::tree::{Entry, Node, Value, deeper, too_deep};
use crate::util::problem::{Place, Problem, Source};

/// Plain JSON only, so that a config that works here also works in dragon-runner.
const STRICT: ParseOptions = ParseOptions {
    allow_comments: false,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub fn parse(source: &Arc<Source>) -> Result<Node, Problem> {
    let problem = |message: &str, help, at| Problem::error("syntax", message, help).at(Place::at_byte(source, at));
    match parse_to_ast(&source.text, &CollectOptions::default(), &STRICT) {
        Ok(parsed) => parsed.value.map(|value| convert(value, source, 0)).unwrap_or_else(|| {
            Err(problem("the config is empty", "it needs `testDir`, `testedExecutablePaths` and `toolchains`", 0))
        }),
        Err(error) if matches!(error.kind(), ParseErrorKind::NestingDepthExceeded) => {
            Err(too_deep(source, error.range().start))
        }
        Err(error) => {
            let help =
                "JSON needs straight double quotes, commas between items but not after the last, and no comments";
            Err(problem(&format!("this is not valid JSON: {}", error.kind()), help, error.range().start))
        }
    }
}

fn convert(value: ast::Value, source: &Arc<Source>, depth: usize) -> Result<Node, Problem> {
    let span = value.start()..value.end();
    let value = match value {
        ast::Value::NullKeyword(_) => Value::Null,
        ast::Value::BooleanLit(flag) => Value::Flag(flag.value),
        ast::Value::NumberLit(number) => Value::Number(number.value.parse().unwrap_or(f64::NAN)),
        ast::Value::StringLit(text) => Value::Text(text.value.into_owned()),
        ast::Value::Array(list) => {
            let depth = deeper(source, depth, span.start)?;
            Value::List(list.elements.into_iter().map(|item| convert(item, source, depth)).collect::<Result<_, _>>()?)
        }
        ast::Value::Object(table) => {
            let depth = deeper(source, depth, span.start)?;
            let entry = |property: ast::ObjectProp| {
                Ok(Entry {
                    span: property.name.start()..property.name.end(),
                    key: property.name.into_string(),
                    node: convert(property.value, source, depth)?,
                })
            };
            Value::Table(table.properties.into_iter().map(entry).collect::<Result<_, Problem>>()?)
        }
    };
    Ok(Node { span, value })
}
