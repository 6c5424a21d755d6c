//! The XML report that valgrind writes for one process.

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::Event;

use crate::model::{Finding, Frame, Note};
use crate::util::text::shortened;

const MOST_FRAMES: usize = 50;
const MOST_NOTES: usize = 4;

#[derive(Debug, Default)]
pub struct Report {
    /// The program, as it was started.
    pub program: String,
    pub findings: Vec<Finding>,
    /// Valgrind saw the process end, searched for leaks, and closed the report.
    pub is_whole: bool,
}

/// A report that breaks off, or is damaged, gives the findings that come before that.
pub fn read(xml: &str) -> Report {
    let (mut reading, mut reader) = (Reading::default(), Reader::from_str(xml));
    // Valgrind does not escape every name that it quotes.
    (reader.config_mut().allow_dangling_amp, reader.config_mut().check_end_names) = (true, false);
    let _ = reading.take_all(reader);
    reading.report
}

#[derive(Default)]
struct Reading {
    report: Report,
    open: Option<Finding>,
    has_finished: bool,
    has_counts: bool,
}

impl Reading {
    fn take_all(&mut self, mut reader: Reader<&[u8]>) -> quick_xml::Result<()> {
        loop {
            match reader.read_event()? {
                Event::Start(tag) => match tag.name().as_ref() {
                    "valgrindoutput" | "args" | "argv" | "status" | "xwhat" | "xauxwhat" | "stack" => {}
                    "error" => self.open = Some(Finding { program: self.report.program.clone(), ..Finding::default() }),
                    "frame" => self.stack().into_iter().for_each(|stack| stack.push(Frame::default())),
                    name => self.take_text(name, &reader.read_text(tag.name())?),
                },
                Event::End(tag) => match tag.name().as_ref() {
                    "stack" => self.stack().into_iter().for_each(|stack| stack.truncate(MOST_FRAMES)),
                    "error" => self.report.findings.extend(self.open.take().map(finished)),
                    // Valgrind writes this tag as it crashes, too. The counts come only after its search for leaks.
                    "valgrindoutput" => self.report.is_whole = self.has_finished && self.has_counts,
                    _ => {}
                },
                Event::Eof => return Ok(()),
                _ => {}
            }
        }
    }

    fn stack(&mut self) -> Option<&mut Vec<Frame>> {
        let Finding { stack, notes, .. } = self.open.as_mut()?;
        Some(notes.last_mut().map_or(stack, |note| &mut note.stack))
    }

    fn take_text(&mut self, name: &str, escaped: &str) {
        let text = unescape(escaped).unwrap_or(escaped.into());
        let short = || shortened(text.trim().as_bytes());
        let frame = self.stack().and_then(|stack| stack.last_mut());
        match (name, frame) {
            ("fn", Some(frame)) => frame.function = Some(short()),
            ("file", Some(frame)) => frame.file = Some(short()),
            ("line", Some(frame)) => frame.line = text.parse().ok(),
            ("obj", Some(frame)) => frame.object = Some(text.chars().take(4096).collect()),
            _ => match (name, &mut self.open) {
                ("exe", None) => self.report.program = text.chars().take(4096).collect(),
                ("state", None) => self.has_finished = text == "FINISHED",
                ("errorcounts", None) => self.has_counts = true,
                ("kind", Some(finding)) => finding.kind = short(),
                ("leakedbytes", Some(finding)) => finding.bytes = text.parse().ok(),
                ("what" | "text", Some(finding)) if finding.what.is_empty() => finding.what = short(),
                ("auxwhat" | "text", Some(finding)) => finding.notes.push(Note { what: short(), stack: Vec::new() }),
                _ => {}
            },
        }
    }
}

fn finished(mut finding: Finding) -> Finding {
    // Its number among the blocks that were still in use says nothing about it.
    finding.what.truncate(finding.what.find(" in loss record ").unwrap_or(finding.what.len()));
    finding.bytes = finding.bytes.or_else(|| finding.what.rsplit_once(" of size ")?.1.parse().ok());
    finding.notes.truncate(MOST_NOTES);
    finding
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = "<?xml version=\"1.0\"?><valgrindoutput><preamble><line>Command: ./p</line></preamble>\
        <args><vargv><exe>valgrind</exe></vargv><argv><exe>./p</exe><arg>x</arg></argv></args>\
        <status><state>RUNNING</state></status>\
        <error><kind>InvalidRead</kind><what>Invalid read of size 8</what>\
        <stack><frame><obj>/p</obj><fn>at&lt;int&gt;(A&amp;)</fn><file>a&b.cc</file><line>3</line></frame></stack>\
        <auxwhat>Address 0x1 is inside a block free'd</auxwhat><stack><frame><fn>free</fn></frame></stack></error>\
        <fatal_signal><stack><frame><fn>other</fn></frame></stack></fatal_signal>\
        <status><state>FINISHED</state></status>\
        <error><kind>Leak_DefinitelyLost</kind><xwhat><text>1,024 bytes are lost in loss record 1 of 2</text>\
        <leakedbytes>1024</leakedbytes></xwhat><stack><frame><ip>0x1</ip></frame></stack></error>\
        <errorcounts></errorcounts></valgrindoutput>";

    #[test]
    fn a_finding_has_its_kind_its_bytes_and_its_stacks() {
        let Report { program, findings, is_whole } = read(SAMPLE);
        assert_eq!((&*program, is_whole), ("./p", true));
        let seen: Vec<_> = findings.iter().map(|finding| (&*finding.kind, &*finding.what, finding.bytes)).collect();
        let leak = ("Leak_DefinitelyLost", "1,024 bytes are lost", Some(1024));
        assert_eq!(seen, [("InvalidRead", "Invalid read of size 8", Some(8)), leak]);
        assert_eq!(findings[0].stack[0].to_string(), "at<int>(A&) (a&b.cc:3)");
        assert_eq!(findings[0].notes[0].stack[0].function.as_deref(), Some("free"));
    }

    #[test]
    fn a_report_cut_anywhere_is_not_whole_even_with_a_closing_tag() {
        for length in 0..SAMPLE.find("</errorcounts>").unwrap() {
            let cut = &SAMPLE[..length];
            assert!(!read(cut).is_whole && !read(&format!("{cut}</valgrindoutput>")).is_whole, "at {length}");
            assert_eq!(read(cut).findings.len(), cut.matches("</error>").count());
        }
    }

    #[test]
    fn a_deep_stack_keeps_its_innermost_frames() {
        let deep = SAMPLE.replacen("</frame>", &format!("</frame>{}", "<frame></frame>".repeat(MOST_FRAMES)), 1);
        let stack = read(&deep).findings.remove(0).stack;
        assert_eq!((stack.len(), stack[0].line), (MOST_FRAMES, Some(3)));
    }
}
