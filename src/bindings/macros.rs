//! Shorthand for the methods of a Python class.

/// A `#[pymethods]` block. Each `name: Type = value;` under `getters` becomes a read-only property.
macro_rules! python_methods {
    (
        class $class:ident;
        getters($this:ident) { $($(#[$($doc:tt)*])* $name:ident: $type:ty = $value:expr;)* }
        $($methods:tt)*
    ) => {
        #[pymethods]
        impl $class {
            $($(#[$($doc)*])* #[getter] fn $name(&$this) -> $type { $value })*
            $($methods)*
        }
    };
    (class $class:ident; $($methods:tt)*) => {
        #[pymethods]
        impl $class { $($methods)* }
    };
}

/// Like `python_methods`, and the class can be pickled, by way of JSON.
macro_rules! picklable_methods {
    ($($body:tt)*) => {
        $crate::bindings::macros::python_methods! {
            $($body)*

            #[staticmethod]
            fn _restore(state: &str) -> PyResult<Self> {
                serde_json::from_str(state).map_err(|error| pyo3::exceptions::PyValueError::new_err(error.to_string()))
            }

            fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<(Bound<'py, PyAny>, (String,))> {
                Ok((this.get_type().getattr("_restore")?, (crate::util::text::json(this.get()),)))
            }
        }
    };
}

pub(crate) use {picklable_methods, python_methods};
