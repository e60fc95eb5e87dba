//! Cursors: the server's signed envelope, and what each tool reads inside one.

// The tools' own, since only the holder of a key can get a state past the signature.
#[allow(dead_code, unreachable_pub)]
#[path = "../../crates/tools/src/cursor.rs"]
mod envelope;

use std::sync::LazyLock;

use klmcp_query_router::{CountCursor, Cursor};
use klmcp_tools::{ErrorCode, Service};
use serde_json::Value;

use crate::archive::{FIXTURE, archive};
use crate::calls::{self, CALLS, Call};
use envelope::Signer;

const KEY: &[u8] = b"key";
/// In a state, this stands for the archive's fingerprint, which a fuzzer would not guess.
const FINGERPRINT: char = '$';
/// One of each form that the tools have.
const SOUND_STATES: [&str; 6] = [
    "1751328000.$.0.0.0000000000000000",
    "1751328000.0.0.0.0000000000000000",
    "1751328000.$.0.0.4294967295.0",
    "1751328000.0.0000000000000000",
    "0.e3b0c44298fc",
    "$.0",
];

static SERVICE: LazyLock<Service> = LazyLock::new(|| {
    let service: Service = Service::new(archive(FIXTURE)).expect("a service").with_cursor_key(KEY);
    for call in CALLS {
        let resumes =
            |state: &&str| failure(&service, call, &seal(&service, call, state)).is_none();
        assert!(SOUND_STATES.iter().any(resumes), "no cursor of ours gets into {call:?}");
    }
    service
});

/// The first byte chooses a call. The rest is given to it as a cursor, and then as the state in a
/// signed one. It may be refused as a bad cursor, and in no other way.
pub fn cursor(input: &[u8]) {
    let Some((&choice, text)) = input.split_first() else { return };
    let (call, text): (&Call, &str) = (calls::chosen(choice), &String::from_utf8_lossy(text));

    if let Some(cursor) = Cursor::parse(text) {
        assert_eq!(Cursor::parse(&cursor.to_string()), Some(cursor));
    }
    if let Some(cursor) = CountCursor::parse(text) {
        assert_eq!(CountCursor::parse(&cursor.to_string()), Some(cursor));
    }

    let signer = Signer::new(KEY);
    let sealed: String = signer.seal(["one"].into_iter(), text);
    assert_eq!(signer.open(["one"].into_iter(), &sealed).as_deref(), Some(text));
    assert_eq!(signer.open(["o", "ne"].into_iter(), &sealed), None);
    assert_eq!(signer.open(["one"].into_iter(), text), None);

    let signed: Option<ErrorCode> = failure(&SERVICE, call, &seal(&SERVICE, call, text));
    assert!(matches!(signed, None | Some(ErrorCode::BadCursor)), "{signed:?} from {call:?}");
}

fn seal(service: &Service, (tool, pairs): &Call, state: &str) -> String {
    let fingerprint: u64 = service.archive().snapshot().expect("the fixture opens").fingerprint();
    let binding = [*tool].into_iter().chain(pairs.iter().flat_map(|&(name, value)| [name, value]));
    Signer::new(KEY).seal(binding, &state.replace(FINGERPRINT, &fingerprint.to_string()))
}

fn failure(service: &Service, call: &Call, cursor: &str) -> Option<ErrorCode> {
    let mut arguments: Value = calls::arguments(call);
    arguments["cursor"] = cursor.into();
    service.call(call.0, &arguments).err().map(|error| error.code)
}
