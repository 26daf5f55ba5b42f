//! JUnit XML: a suite for each run, and a case for each cell.

use super::named_cells;
use crate::Report;
use crate::section::gate;
use crate::words::printable;
use itertools::Itertools;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use std::io;
use tidbench_results::{Cell, Status, Verdict};

pub fn export(report: &Report) -> String {
    let mut xml = Writer::new_with_indent(Vec::new(), b' ', 0);
    write(report, &mut xml).expect("memory takes any write");
    String::from_utf8_lossy(&xml.into_inner()).into_owned() + "\n"
}

fn write(report: &Report, xml: &mut Writer<Vec<u8>>) -> io::Result<()> {
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites").write_inner_content(|xml| {
        for (run, cells) in report.current().zip(named_cells(report)) {
            let count = |tag| {
                cells.iter().filter(|(_, cell)| outcome(cell) == Some(tag)).count().to_string()
            };
            let attributes = [
                ("name", printable(&run.title())),
                ("tests", cells.len().to_string()),
                ("failures", count("failure")),
                ("errors", count("error")),
                ("skipped", count("skipped")),
                ("time", format!("{:.3}", run.results.run.seconds)),
            ];
            xml.create_element("testsuite")
                .with_attributes(attributes.iter().map(|(name, value)| (*name, value.as_str())))
                .write_inner_content(|xml| {
                    cells.iter().try_for_each(|(name, cell)| case(xml, name, cell))
                })?;
        }
        Ok(())
    })?;
    Ok(())
}

/// The element that says why a case did not simply pass. Only what fails the command fails here.
fn outcome(cell: &Cell) -> Option<&'static str> {
    let fails = cell.verdict.map_or(cell.is_fault(), |verdict| verdict == Verdict::Regressed);
    match (cell.status, cell.verdict) {
        (Status::Crashed | Status::Hung, _) if fails => Some("error"),
        _ if fails => Some("failure"),
        (Status::Unsupported, _) => Some("skipped"),
        (_, Some(Verdict::Inconclusive | Verdict::Added | Verdict::Removed)) => Some("skipped"),
        _ => None,
    }
}

fn case(xml: &mut Writer<Vec<u8>>, name: &str, cell: &Cell) -> io::Result<()> {
    let class = printable(&cell.key.workload);
    let case =
        xml.create_element("testcase").with_attributes([("classname", &*class), ("name", name)]);
    let Some(tag) = outcome(cell) else { return case.write_empty().map(drop) };
    let word = cell.verdict.map_or(cell.status.to_string(), |verdict| verdict.to_string());
    let changes =
        gate::evidence(cell).map(|c| gate::describe(c).iter().filter(|s| !s.is_empty()).join(", "));
    let message =
        printable(&[word].into_iter().chain(changes).chain(cell.detail.clone()).join("; "));
    case.write_inner_content(|xml| {
        let reason = xml.create_element(tag).with_attribute(("message", message.as_str()));
        match cell.repeat.as_ref().filter(|_| tag != "skipped") {
            Some(repeat) => reason.write_text_content(BytesText::new(&printable(repeat))).map(drop),
            None => reason.write_empty().map(drop),
        }
    })
    .map(drop)
}
