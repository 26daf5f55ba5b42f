//! Limits, names and keys.

use tidbench_gpu::*;
use tidbench_results::key::{BATCH, Key, PACKETS, POOL};

fn refusal(key: Key) -> String {
    Settings::from_key(&key).unwrap_err().to_string()
}

#[test]
fn zero_and_too_much_are_refused() {
    let key = Key::default;
    assert_eq!(refusal(Key { pool: Some(0), ..key() }), "pool is 0; choose from 1 to 1048576");
    assert!(refusal(Key { batch: Some(0), ..key() }).starts_with("batch is 0"));
    assert!(refusal(Key { pool: Some(POOL.most() + 1), ..key() }).starts_with("pool"));
    assert!(refusal(Key { batch: Some(BATCH.most() + 1), ..key() }).starts_with("batch"));
    assert!(refusal(Key { launches: Some(u32::MAX), ..key() }).starts_with("launches"));
    let product = Key { packets: Some(PACKETS.most()), launches: Some(2), ..key() };
    assert!(refusal(product).starts_with("packets times launches"));
    let most =
        Axes { pool: POOL.most(), batch: BATCH.most(), packets: PACKETS.most(), ..Axes::default() };
    assert!(Settings::new(most).is_ok());
}

#[test]
fn a_misspelt_name_gets_a_suggestion() {
    let refusal = refusal(Key { policy: Some("busy_only".into()), ..Key::default() });
    assert_eq!(refusal, r#"unknown policy "busy_only"; did you mean "busy-only"?"#);
}

#[test]
fn settings_survive_a_key_and_only_the_model_has_a_schedule() {
    let (policy, schedule) = (Policy::MaxPoolLookahead, Schedule::Stalled);
    let axes = Axes { policy, schedule, pool: 3, batch: 5, profiling: false, ..Axes::default() };
    let key = |axes| Settings::new(axes).unwrap().to_key(Key::default());
    assert_eq!(*Settings::from_key(&key(axes)).unwrap(), axes);
    assert_eq!(key(Axes { device: DeviceKind::Cuda, ..axes }).schedule, None);
}

#[test]
fn descriptions_are_single_lines() {
    let descriptions = (Policy::ALL.iter().map(|policy| policy.description()))
        .chain(DeviceKind::ALL.iter().map(|device| device.description()))
        .chain(Schedule::ALL.iter().map(|schedule| schedule.description()));
    for description in descriptions {
        assert!(description.starts_with(char::is_uppercase) && !description.contains('\n'));
    }
}
