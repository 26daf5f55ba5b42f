//! Reading both kinds of trace.

use tidbench_trace::Scheme::{Counter, Kernel, Recycled};
use tidbench_trace::{BadTrace, Source, Trace};

/// The kernel's ids wrap after 32767, and 300 is used twice.
const RECORDING: &str = "tidbench-trace 1
0 process 32766 my server
1 start 32766 32767
2 start 32766 300
3 process 301 my server
4 exec 301 sh
5 exit 32766 300
6 exit 32766 32767
7 start 32766 300
8 exit 301 301
9 process 301 again
10 end
";

fn read(text: &str) -> Trace {
    text.parse().unwrap()
}

fn fault(text: &str) -> String {
    text.parse::<Trace>().unwrap_err().to_string()
}

#[test]
fn numbers_threads_under_each_scheme() {
    let trace = read(RECORDING);
    let server = trace.busiest();
    let ids = |scheme| server.ids(scheme).collect::<Vec<_>>();
    assert_eq!(ids(Kernel), [32766, 32767, 300, 300]);
    assert_eq!(ids(Counter), [0, 1, 2, 3]);
    assert_eq!(ids(Recycled), [0, 1, 2, 1]);
    assert_eq!(server.distinct_ids(Kernel), [32766, 32767, 300]);
    assert_eq!(server.id_range(Kernel), 300..=32767);
    assert_eq!((server.threads_created(), server.peak_alive(), server.alive_at_end()), (4, 3, 2));
    let overflows = [Kernel, Counter, Recycled].map(|scheme| server.first_overflow(scheme, 3));
    assert_eq!(overflows, [Some(1), Some(4), None]);
}

#[test]
fn keeps_processes_apart_even_under_one_pid() {
    let trace = read(RECORDING);
    let seen: Vec<_> = trace.processes().iter().map(|p| (p.pid().unwrap(), p.name())).collect();
    assert_eq!(seen, [(32766, "my server"), (301, "sh"), (301, "again")]);
}

#[test]
fn recycling_agrees_with_a_table_searched_from_the_start() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut text = "tidbench-trace 1\n0 process 1 a\n".to_owned();
    let (mut slots, mut expected) = ([None; 64], vec![0]);
    slots[0] = Some(1);
    for tid in 2..5000 {
        if let Some(gone) = slots[random.usize(1..slots.len())].take() {
            text += &format!("0 exit 1 {gone}\n");
        } else {
            let free = slots.iter().position(Option::is_none).unwrap();
            slots[free] = Some(tid);
            expected.push(free as u64);
            text += &format!("0 start 1 {tid}\n");
        }
    }
    assert_eq!(read(&text).busiest().ids(Recycled).collect::<Vec<_>>(), expected);
}

#[test]
fn a_recording_cut_anywhere_gives_its_whole_lines() {
    let first_event_ends = RECORDING.find("1 start").unwrap();
    for length in first_event_ends..RECORDING.trim_end().len() {
        let cut = &RECORDING[..length];
        assert_eq!(read(cut), read(&cut[..=cut.rfind('\n').unwrap()]));
        assert_eq!(read(cut).source(), Source::CutOffRecording);
    }
    assert_eq!(read(RECORDING.trim_end()).source(), Source::Recording);
}

#[test]
fn an_edited_recording_reads_the_same() {
    let edited = format!("# monday\n\n{}", RECORDING.replace('\n', " \r\n\r\n  "));
    assert_eq!(read(&edited), read(RECORDING));
}

#[test]
fn a_name_cannot_drive_the_terminal() {
    assert_eq!(read("tidbench-trace 1\n0 process 1 a\x1b[2J\n").busiest().name(), "a?[2J");
}

#[test]
fn a_damaged_recording_is_refused_by_line() {
    for (line, why) in [
        ("1 begin 7 8", "is not an event"),
        ("1 start 7 x", "is not an event"),
        ("1 start 9 8", "names a process that has not begun"),
        ("1 start 7 7", "starts a thread that is already alive"),
        ("1 exit 7 8", "ends a thread that is not alive"),
    ] {
        let said = fault(&format!("tidbench-trace 1\n0 process 7 a\n{line}\n"));
        assert!(said.starts_with(&format!("line 3: {line:?} {why}")), "{said}");
    }
    assert!(fault(&RECORDING.repeat(2)).starts_with("line 13:"));
    assert!(fault(&format!("{RECORDING}11 end\n")).contains("after the end"));
    assert!(fault("tidbench-trace one\n").contains("no known format"));
    assert_eq!("tidbench-trace 2 more\nanything\n".parse::<Trace>(), Err(BadTrace::Newer(2)));
}

#[test]
fn a_list_reads_the_same_however_it_was_printed() {
    let plain = read("998\n999\n1000\n1001\n");
    assert_eq!(plain.busiest().distinct_ids(Kernel), [998, 999, 1000, 1001]);
    assert_eq!((plain.busiest().peak_alive(), plain.source()), (4, Source::List));
    for text in [
        "1000\n1001\n998\n999",
        "\r\n  998 \r\n\r\n999\r\n1000\t\r\n1001\r\n",
        "1000  998\n1001  999\n",
        "./  ../  1000/  1001/  998/  999/\n",
        "1000, 1001, 998,\n999\n",
        "    TID\n    998\n    999\n   1000\n   1001\n",
        "# twice\n998\n999\n998\n999\n1000\n1001\n",
    ] {
        assert_eq!(read(text), plain, "{text:?}");
    }
}

#[test]
fn a_bad_id_is_named_by_its_line() {
    for bad in ["12x", "-1", "1.5", "1,234", "0x10", "18446744073709551616"] {
        assert!(fault(&format!("7\n\n{bad}\n")).starts_with(&format!("line 3: {bad:?}")));
    }
    assert!(fault(&"x".repeat(100_000)).len() < 300);
}

#[test]
fn a_file_without_threads_is_refused() {
    for text in ["", " \r\n", "# nothing\n", "tidbench-trace 1\n", "tidbench-trace 1\n0 proc"] {
        assert_eq!(text.parse::<Trace>(), Err(BadTrace::Empty));
    }
}

#[test]
fn loading_decodes_the_file_and_names_it_in_errors() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let said = Trace::load(file.path()).unwrap_err().to_string();
    assert!(said.starts_with(file.path().to_str().unwrap()));
    std::fs::write(&file, "\u{feff}7\r\n").unwrap();
    assert_eq!(Trace::load(file.path()).unwrap(), read("7"));
}

/// These files were written in format 1, and stand for those that users have kept.
#[test]
fn the_example_traces_stay_readable() {
    for (file, expected) in [
        ("cpython-threads", (1, 5001, 3)),
        ("jvm-pools", (1, 340, 52)),
        ("cargo-build", (34, 15, 5)),
    ] {
        let path = format!("{}/../../examples/traces/{file}.trace", env!("CARGO_MANIFEST_DIR"));
        let trace = Trace::load(path.as_ref()).unwrap();
        let (processes, busiest) = (trace.processes().len(), trace.busiest());
        assert_eq!((processes, busiest.threads_created(), busiest.peak_alive()), expected);
    }
}

#[test]
fn ps_is_read_by_its_heading_and_refused_without_one() {
    let ids = |text: &str| read(text).busiest().ids(Kernel).collect::<Vec<_>>();
    let listing = "  PID   LWP TTY    TIME CMD\n 4100  4100 ?  00:00:01 my server\n 4100  4107 ?  00:00:00 pool\n";
    assert_eq!(ids(listing), [4100, 4107]);
    assert_eq!(ids(&format!("{listing} 12 12 ? 00:00:00 sh\n")), [4100, 4107]);
    assert_eq!(ids("UID PID PPID LWP C\nroot 4100 1 4100 0\nroot 4100 1 4107 0"), [4100, 4107]);
    for columns in
        ["4100 4100 0\n4100 4107 1\n", "4100 4100 3", "4100 3\n4107 12", "0 4100\n0 4107"]
    {
        assert_eq!(columns.parse::<Trace>(), Err(BadTrace::Columns), "{columns}");
    }
    assert_eq!(ids("10000 400\n10001 401\n").len(), 4, "ls, after the kernel's ids wrapped");
}

#[test]
fn bare_carriage_returns_end_lines() {
    assert_eq!(read(&RECORDING.replace('\n', "\r")), read(RECORDING));
    assert_eq!(read("# ids\r7\r8\r"), read("7\n8\n"));
}
