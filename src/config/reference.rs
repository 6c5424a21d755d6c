//! Makes the JSON Schema and the reference page from the keys, and checks that the manual's copies are fresh.

use std::fmt::Write;
use std::path::Path;

use serde_json::{Map, Value, json};

use super::keys::{Kind, Section, TOP};

fn schema(kind: &Kind) -> Value {
    match kind {
        Kind::Text => json!({"type": "string"}),
        Kind::Flag => json!({"type": "boolean"}),
        Kind::Number => json!({"type": "number"}),
        Kind::Choice(words) => json!({"enum": words}),
        Kind::List(item) => json!({"type": "array", "items": schema(item)}),
        Kind::Named(item) => json!({"type": "object", "additionalProperties": schema(item)}),
        Kind::Either(kinds) => json!({"anyOf": kinds.iter().map(schema).collect::<Vec<_>>()}),
        Kind::Table(section) => {
            let property = |(name, kind, about): &(&str, Kind, &str)| {
                let mut property = schema(kind);
                property["description"] = json!(about);
                (name.to_string(), property)
            };
            let properties: Map<_, _> = section.keys.iter().map(property).collect();
            json!({"type": "object", "properties": properties, "required": section.required, "additionalProperties": false})
        }
    }
}

/// The kind in words. The sections that it leads to are added to `sections`.
fn described(kind: &Kind, sections: &mut Vec<&'static Section>) -> String {
    match kind {
        Kind::Text => "text".into(),
        Kind::Flag => "boolean".into(),
        Kind::Number => "number".into(),
        Kind::Choice(words) => words.iter().map(|word| format!("`{word}`")).collect::<Vec<_>>().join(", "),
        Kind::List(item) => format!("list of ({})", described(item, sections)),
        Kind::Named(item) => format!("table of ({})", described(item, sections)),
        Kind::Either(kinds) => kinds.iter().map(|kind| described(kind, sections)).collect::<Vec<_>>().join(" or "),
        Kind::Table(section) => {
            if !sections.iter().any(|known| known.title == section.title) {
                sections.push(section);
            }
            let title = section.title.to_lowercase();
            format!("[{title}](#{})", title.replace(' ', "-"))
        }
    }
}

fn page() -> String {
    let mut page = String::from(
        "<!-- Made from src/config/keys/ by `GANTLET_BLESS=1 cargo test`. -->\n\n# The keys of gantlet.toml\n\n\
         Relative paths start from the config's folder. An unknown key is an error. For completion in an editor, use\n\
         [the JSON Schema](gantlet.schema.json).\n",
    );
    let (mut sections, mut done) = (vec![&TOP], 0);
    while let Some(section) = sections.get(done).copied() {
        let _ = write!(page, "\n## {}\n\n| Key | Value | Meaning |\n|---|---|---|\n", section.title);
        for (name, kind, about) in section.keys {
            let value = described(kind, &mut sections).replace("(text)", "text").replace("(number)", "numbers");
            let required = if section.required.contains(name) { ". Required" } else { "" };
            let _ = writeln!(page, "| `{name}` | {value} | {about}{required} |");
        }
        done += 1;
    }
    page
}

#[test]
fn the_schema_and_the_reference_page_are_fresh() {
    let mut whole = schema(&Kind::Table(&TOP));
    whole["$schema"] = json!("http://json-schema.org/draft-07/schema#");
    whole["title"] = json!("gantlet.toml");
    for (name, text) in [("gantlet.schema.json", format!("{whole:#}\n")), ("toml-keys.md", page())] {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs").join(name);
        if std::env::var_os("GANTLET_BLESS").is_some() {
            std::fs::write(&path, &text).unwrap();
        }
        assert!(std::fs::read_to_string(path).unwrap() == text, "{name} is stale: run `GANTLET_BLESS=1 cargo test`");
    }
}
