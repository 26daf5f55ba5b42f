//! JUnit XML: a suite for each run, and a case for each cell.

use super::named_cells;
use crate::Report;
use crate::run::Run;
use crate::section::gate;
use itertools::Itertools;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use std::io;
use tidbench_results::text::printable;
use tidbench_results::{Cell, Conclusion, Status, Verdict};

pub fn export(report: &Report) -> String {
    let mut xml = Writer::new_with_indent(Vec::new(), b' ', 0);
    write(report, &mut xml).expect("memory takes any write");
    String::from_utf8_lossy(&xml.into_inner()).into_owned() + "\n"
}

fn write(report: &Report, xml: &mut Writer<Vec<u8>>) -> io::Result<()> {
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites").write_inner_content(|xml| {
        for (place, (run, cells)) in (1..).zip(report.current().zip(named_cells(report))) {
            let mut cases = Vec::from_iter(cells.iter().map(|(name, cell)| case(run, name, cell)));
            cases.extend(whole_run(run, place));
            let count = |tag| cases.iter().filter(|case| case.tag == Some(tag)).count().to_string();
            let attributes = [
                ("name", printable(&run.title())),
                ("tests", cases.len().to_string()),
                ("failures", count("failure")),
                ("errors", count("error")),
                ("skipped", count("skipped")),
                ("time", format!("{:.3}", run.results.run.seconds)),
            ];
            xml.create_element("testsuite")
                .with_attributes(attributes.iter().map(|(name, value)| (*name, value.as_str())))
                .write_inner_content(|xml| cases.iter().try_for_each(|case| case.write(xml)))?;
        }
        Ok(())
    })?;
    Ok(())
}

struct Case {
    class: String,
    name: String,
    /// The element that says why it did not simply pass.
    tag: Option<&'static str>,
    message: String,
    repeat: Option<String>,
}

/// Only what fails the command fails here.
fn case(run: &Run, name: &str, cell: &Cell) -> Case {
    let fails = run.kind.is_failed_by(cell);
    let tag = match (cell.status, cell.verdict) {
        (Status::Crashed | Status::Hung, _) if fails => Some("error"),
        _ if fails => Some("failure"),
        (_, Some(Verdict::Same | Verdict::Improved) | None) if cell.status.is_judged() => None,
        _ => Some("skipped"),
    };
    let word = gate::word(cell).unwrap_or(cell.status.to_string());
    let changes =
        gate::evidence(cell).map(|c| gate::describe(c).iter().filter(|s| !s.is_empty()).join(", "));
    Case {
        class: cell.key.workload.clone(),
        name: name.into(),
        tag,
        message: [word].into_iter().chain(changes).chain(cell.detail.clone()).join("; "),
        repeat: cell.repeat.clone().filter(|_| fails),
    }
}

/// CI services show skipped cases as a pass, so a run that was not judged gets an error of its own.
fn whole_run(run: &Run, place: usize) -> Option<Case> {
    (run.results.conclusion() == Conclusion::Unjudged).then(|| Case {
        class: "tidbench".into(),
        name: format!("all of run {place} was judged"),
        tag: Some("error"),
        message: format!("not judged: {}", run.results.gaps().join("; ")),
        repeat: None,
    })
}

impl Case {
    fn write(&self, xml: &mut Writer<Vec<u8>>) -> io::Result<()> {
        let (class, message) = (printable(&self.class), printable(&self.message));
        let attributes = [("classname", class.as_str()), ("name", self.name.as_str())];
        let case = xml.create_element("testcase").with_attributes(attributes);
        let Some(tag) = self.tag else { return case.write_empty().map(drop) };
        case.write_inner_content(|xml| {
            let reason = xml.create_element(tag).with_attribute(("message", message.as_str()));
            match &self.repeat {
                Some(repeat) => reason.write_text_content(BytesText::new(&printable(repeat))),
                None => reason.write_empty(),
            }
            .map(drop)
        })
        .map(drop)
    }
}
