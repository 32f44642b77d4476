//! Any bytes as a transcript: read from a hook, replayed for a score, and read as a journal.
#![no_main]

use inner_os::internals::{
    ALL_HOSTS, Family, Hook, Journal, Machine, NOWHERE, Story, Wording, decode, export,
    replay_journal,
};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, data).unwrap();
    let path = file.path();
    let machine = Machine::new(NOWHERE.into(), NOWHERE.into(), vec![]);
    let payload = serde_json::json!({
        "transcript_path": path,
        "transcriptPath": path,
        "tool_name": "Bash",
        "tool_use_id": "call_0002",
    });
    for host in ALL_HOSTS {
        decode(&machine, host, Hook::PostTool, &payload);
    }
    if let Ok((journal, _)) = Family::of(path).and_then(|it| replay_journal(&machine, &it)) {
        let story = Story::of(journal.records());
        assert!((0.0..=10.0).contains(&story.score.score));
    }
    export::markdown(&Journal::Stored(path.into()), &Wording::built_in(), &mut std::io::sink())
        .unwrap();
});
