//! A config's values with their places in the text, whatever its syntax.

use std::ops::Range;
use std::sync::Arc;

use crate::util::problem::{Place, Problem, Source};

/// This is below the limits of both parsers, and of the parser that reads a job in a worker.
const DEEPEST: usize = 64;

/// The depth of what a list or a table holds, given its own depth and its offset in the text.
pub fn deeper(source: &Arc<Source>, depth: usize, offset: usize) -> Result<usize, Problem> {
    if depth < DEEPEST { Ok(depth + 1) } else { Err(too_deep(source, offset)) }
}

pub fn too_deep(source: &Arc<Source>, offset: usize) -> Problem {
    let message = format!("lists and tables are nested over {DEEPEST} deep, which is the limit");
    Problem::error("too-large", message, "close each bracket, or nest fewer").at(Place::at_byte(source, offset))
}

#[derive(Debug)]
pub struct Node {
    pub span: Range<usize>,
    pub value: Value,
}

#[derive(Debug)]
pub enum Value {
    Null,
    Flag(bool),
    Number(f64),
    /// A float would lose the last digits of a long one.
    Integer(i64),
    Text(String),
    List(Vec<Node>),
    Table(Vec<Entry>),
}

#[derive(Debug)]
pub struct Entry {
    pub key: String,
    pub span: Range<usize>,
    pub node: Node,
}

impl Value {
    pub fn as_number(&self) -> Option<f64> {
        match *self {
            Self::Number(number) => Some(number),
            Self::Integer(number) => Some(number as f64),
            _ => None,
        }
    }

    pub fn kind(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Flag(_) => "true or false",
            Self::Number(_) | Self::Integer(_) => "a number",
            Self::Text(_) => "text",
            Self::List(_) => "a list",
            Self::Table(_) => "a table",
        }
    }
}
