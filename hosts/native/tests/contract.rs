//! A program written against the released library still compiles. tests/contract holds the types under `api`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use onrecord::api::mail::Hook;
use onrecord::api::{Event, NewRequest, Template};
use onrecord::{Cancellation, Code, Onrecord, Process, ProcessOutput, Refusal, RefusalKind};

fn run(process: &Process) -> Result<ProcessOutput, String> {
    let _: (&Vec<String>, &PathBuf) = (&process.argv, &process.directory);
    let _: (&BTreeMap<String, String>, &Vec<u8>) = (&process.environment, &process.input);
    Ok(ProcessOutput { status: i32::from(process.should_stop()), stdout: Vec::new(), stderr: Vec::new() })
}

fn shared<T: Clone + Default + Send + Sync>(value: T) -> T {
    value
}

#[test]
fn the_released_library_is_all_there() -> Result<(), Box<dyn std::error::Error>> {
    let _: (fn(&Cancellation), fn()) = (Cancellation::cancel, onrecord::close_stores);
    let _: fn(&Cancellation, i32) -> std::io::Result<()> = Cancellation::on_signal;
    let _: fn(&str) -> Result<String, Refusal> = onrecord::replay;
    let onrecord = shared(Onrecord::new())
        .directory("/")
        .executable([onrecord::ENGINE])
        .on_event(|_: &Event| {})
        .cancellation(Cancellation::new()?)
        .stop_when(|| false)
        .run_process(run)
        .hook("push", |_: &Hook| Ok(serde_json::Value::Null));

    let template: Template = onrecord.call(&NewRequest::default())?;
    assert!(template.text.contains("claude-code"));
    let refusal = onrecord.call_json("app.nothing", "{}").err().ok_or("it was not refused")?;
    assert!(refusal.is(Code::BadRequest) && refusal.kind == RefusalKind::Usage);
    Ok(())
}
