//! The one program for all of the Rust targets. `run.py` builds and starts it.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| gantlet::fuzzing::run(input));
