use super::*;
use crate::config::{keys, load_data};
use crate::model::Project;
use crate::util::problem::RunError;

/// A config whose one step also has `more`. An error is given as its code.
fn with_step(more: &str, dialect: Dialect) -> Result<Project, String> {
    let text = format!(
        r#"{{"testDir": ".", "testedExecutablePaths": {{"mine": "sh"}}, "toolchains": {{"run": [{{"exe": "$EXE", {more}}}]}}}}"#
    );
    load_data(text, env!("CARGO_MANIFEST_DIR").as_ref(), dialect).map_err(|error| match error {
        RunError::Config(problems) => problems[0].code.clone(),
        other => panic!("{other:?}"),
    })
}

#[test]
fn what_gantlet_refuses_is_a_warning_to_dragon_runner() {
    for (more, code) in [
        (r#""allowErrors": true"#, "unknown-key"),
        (r#""allowError": "false""#, "bad-type"),
        (r#""allowError": false, "allowError": true"#, "duplicate-key"),
    ] {
        assert_eq!(with_step(more, Dialect::Gantlet).err().as_deref(), Some(code));
        assert_eq!(with_step(more, Dialect::DragonRunner).unwrap().warnings[0].code, code);
    }
}

#[test]
fn a_harmless_key_is_only_a_warning() {
    for more in [r#""_comment": "why""#, r#""name": "run""#] {
        assert_eq!(with_step(more, Dialect::Gantlet).unwrap().warnings[0].code, "unknown-key");
    }
}

#[test]
fn every_json_key_has_a_place_in_toml() {
    let known = keys::TOP.names();
    for key in format::top_keys().into_iter().filter(|key| !convert::RESHAPED.contains(key)) {
        assert!(known.contains(&convert::snake_case(key).as_str()), "`{key}` would not convert");
    }
    let converted = "stepName executablePath exe arguments args output allowError usesInStr usesRuntime";
    assert_eq!(format::STEP_KEYS.join(" "), converted, "`convert::step` must carry the new key over");
}
