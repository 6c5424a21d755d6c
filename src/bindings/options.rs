//! Run options from Python's keyword arguments, and their table for the command line and the stub file.

use std::path::PathBuf;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use crate::model::{
    self, Cluster, ErrorMatch, NamedPath, Options, Repeat, Retries, SandboxMode, Seconds, Seed, Shard, Size, Slots,
};
use crate::util::problem::Problem;
use crate::util::text::suggest;

/// One row of the table of run options.
#[pyclass(frozen, get_all, module = "gantlet._core")]
pub struct RunOption {
    name: &'static str,
    group: &'static str,
    /// The flags, and then the name of their value if they take one.
    flags: &'static str,
    help: &'static str,
    /// What the command line makes of its words: `switch`, `text`, `integer`, `list` or `pairs`.
    kind: &'static str,
    /// The type of the keyword argument.
    annotation: &'static str,
}

/// A type that an option can have.
pub trait Value: Sized {
    const KIND: &str;
    const ANNOTATION: &str;
    fn read(given: &Bound<PyAny>) -> PyResult<Self>;
}

macro_rules! values {
    ($($type:ty, $kind:literal, $annotation:literal, $given:pat => $read:expr;)*) => {$(
        impl Value for $type {
            const KIND: &str = $kind;
            const ANNOTATION: &str = $annotation;
            fn read($given: &Bound<PyAny>) -> PyResult<Self> {
                Ok($read)
            }
        }
    )*};
}

values! {
    bool, "switch", "bool", given => given.extract()?;
    Option<String>, "text", "str | None", given => Some(text(given)?);
    Option<PathBuf>, "text", "str | PathLike[str] | None", given => Some(given.extract()?);
    Option<Seconds>, "text", "float | str | None", given => Some(text(given.str()?.as_any())?.parse()?);
    Option<Size>, "text", "int | str | None", given => Some(text(given.str()?.as_any())?.parse()?);
    Option<Shard>, "text", "str | None", given => Some(text(given)?.parse()?);
    Option<ErrorMatch>, "text", "str | None", given => Some(text(given)?.parse()?);
    Option<SandboxMode>, "text", "str | None", given => Some(text(given)?.parse()?);
    Option<Slots>, "integer", "int | None", given => Some(Slots(whole_number(given, "a number of jobs", 1, 4096)? as usize));
    Option<Retries>, "integer", "int | None", given => Some(Retries(whole_number(given, "the number of retries", 0, Retries::MOST.into())? as u32));
    Option<Repeat>, "integer", "int | None", given => Some(Repeat(whole_number(given, "the number of runs", 1, 1_000_000)? as u32));
    // Past this, a reader of JSON may round it.
    Option<Seed>, "integer", "int | None", given => Some(Seed(whole_number(given, "the seed", 0, (1 << 53) - 1)?));
    Option<Cluster>, "text", "object", _ => Some(Cluster);
    Vec<String>, "list", "str | Iterable[str]", given => match given.is_instance_of::<PyString>() {
        true => vec![text(given)?],
        false => given.try_iter()?.map(|one| text(&one?)).collect::<PyResult<_>>()?,
    };
    Vec<NamedPath>, "pairs", "str | Iterable[str] | Mapping[str, str | PathLike[str] | None]", given => {
        let path_of = |name: &str| if given.hasattr("items")? { given.get_item(name)?.extract() } else { Ok(None) };
        let names = <Vec<String>>::read(given)?;
        names.into_iter().map(|name| Ok((name.clone(), path_of(&name)?))).collect::<PyResult<_>>()?
    };
}

/// A word of a command line may hold bytes that are not UTF-8.
fn text(given: &Bound<PyAny>) -> PyResult<String> {
    Ok(given.cast::<PyString>()?.to_string_lossy().into_owned())
}

fn whole_number(given: &Bound<PyAny>, what: &str, least: u64, most: u64) -> PyResult<u64> {
    if given.lt(least)? || given.gt(most)? {
        let help = format!("give a whole number from {least} to {most}");
        return Err(Problem::error("bad-value", format!("{what} cannot be {given}"), help).into());
    }
    given.extract()
}

macro_rules! bind_options {
    ($($group:ident { $($name:ident: $type:ty, $flags:literal, $help:literal $(, $rerun:ident)?;)* })*) => {
        #[pyfunction]
        pub fn run_options() -> Vec<RunOption> {
            vec![$($(RunOption {
                name: stringify!($name),
                group: stringify!($group),
                flags: $flags,
                help: $help,
                kind: <$type>::KIND,
                annotation: <$type>::ANNOTATION,
            },)*)*]
        }

        /// None stands for an option's default.
        pub fn read(given: &Bound<PyDict>) -> PyResult<Options> {
            let mut options = Options::default();
            for (name, value) in given {
                match text(&name)?.as_str() {
                    $($(stringify!($name) => if !value.is_none() { options.$name = Value::read(&value)? },)*)*
                    name => {
                        let help = suggest(name, [$($(stringify!($name),)*)* "reporters", "progress"]);
                        return Err(PyTypeError::new_err(format!("unknown option `{name}`; {help}")));
                    }
                }
            }
            Ok(options)
        }
    };
}
model::run_options!(bind_options);

#[pyfunction]
pub fn seconds(text: &str) -> PyResult<f64> {
    Ok(text.parse::<Seconds>()?.get())
}
