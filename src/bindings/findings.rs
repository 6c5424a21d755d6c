//! What valgrind found.

use pyo3::prelude::*;

use super::macros::picklable_methods;
pub use crate::model::{Finding, Memcheck};

picklable_methods! {
    class Finding;

    getters(self) {
        kind: &str = &self.kind;
        what: &str = &self.what;
        bytes: Option<u64> = self.bytes;
        step: &str = &self.step;
        function: Option<&str> = self.place()?.function.as_deref();
        file: Option<&str> = self.place()?.file.as_deref();
        line: Option<u64> = self.place()?.line;
        stack: Vec<String> = self.stack.iter().map(ToString::to_string).collect();
    }

    fn __str__(&self) -> String {
        self.to_string()
    }

    fn __repr__(&self) -> String {
        format!("<Finding {}>", crate::util::text::visible(self.what.as_bytes()))
    }
}
