//! A diff's rows as text. Without colour, carets point at what changed.

use unicode_width::UnicodeWidthStr;

use super::diff::{Kind, Row, Style};

const RED: &str = "31";
const GREEN: &str = "32";
const DIM: &str = "2";

pub fn lay_out(rows: &[Row], colour: bool) -> String {
    let paint = |code: &str, text: &str| {
        if colour && !code.is_empty() { format!("\x1b[{code}m{text}\x1b[0m") } else { text.to_owned() }
    };
    let number_of = |row: &Row| row.actual_line.or(row.expected_line);
    let width = rows.iter().filter_map(number_of).max().unwrap_or(0).to_string().len();
    let mut lines = vec![format!("{}  {}", paint(RED, "- expected"), paint(GREEN, "+ actual"))];
    for row in rows {
        let (sign, code) = match row.kind {
            Kind::Same => (' ', ""),
            Kind::Expected => ('-', RED),
            Kind::Actual => ('+', GREEN),
            Kind::Note => {
                lines.push(paint(DIM, &format!("  {:width$} ({})", "", row.parts[0].1)));
                continue;
            }
        };
        let mut line = paint(code, &format!("{sign} {:width$} | ", number_of(row).unwrap_or(0)));
        let mut carets = format!("  {:width$}   ", "");
        for (style, text) in &row.parts {
            line += &match style {
                Style::Plain => paint(code, text),
                Style::Changed => paint(&format!("{code};7"), text),
                Style::Note => paint(DIM, text),
            };
            carets += &if *style == Style::Changed { "^" } else { " " }.repeat(text.width());
        }
        lines.push(line);
        let has = |wanted| row.parts.iter().any(|(style, _)| *style == wanted);
        if !colour && has(Style::Changed) && has(Style::Plain) {
            lines.push(carets.trim_end().into());
        }
    }
    lines.join("\n")
}
