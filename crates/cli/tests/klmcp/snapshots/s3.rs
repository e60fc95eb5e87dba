//! S3: large files, two publishers, and keys.

use std::cell::Cell;
use std::fs;
use std::net::TcpStream;

use klmcp_datadir::Tier;
use klmcp_ops::{Error, Location, PublishOptions};
use klmcp_testkit::{Reply, Site, TestArchive, checksums, files, numbered, run};

use super::seaweed::{KEY_ID, SECRET, Seaweed, command};
use crate::support::{Binary, done, refused};

fn location(s3: &Seaweed, url: &str) -> Location {
    let variable = |name: &str| match name {
        "AWS_ENDPOINT_URL" => Some(s3.endpoint.clone()),
        "AWS_ACCESS_KEY_ID" => Some(KEY_ID.to_owned()),
        "AWS_SECRET_ACCESS_KEY" => Some(format!("{SECRET}\n")),
        _ => None,
    };
    Location::parse(url, &variable).unwrap()
}

/// One test, since the server takes seconds to start.
#[test]
fn with_a_real_server() {
    let Some(s3) = Seaweed::start() else { return };
    a_large_file_goes_in_parts_and_is_resumed(&s3);
    of_two_publishers_that_meet_the_slower_is_refused(&s3);
    a_takedown_deletes_its_objects_without_the_bulk_call(&s3);
}

fn a_takedown_deletes_its_objects_without_the_bulk_call(s3: &Seaweed) {
    let upstream = s3.endpoint.trim_start_matches("http://").to_owned();
    let site = Site::start(move |request| {
        if request.path.contains("?delete") {
            return Reply::new(501, &[], "<Error><Code>NotImplemented</Code></Error>");
        }
        let mut server = TcpStream::connect(&upstream).unwrap();
        request.forward(&mut server)
    });
    let writer = TestArchive::of(&numbered(0..2));
    let publish =
        || done(run(command(&writer, &site.url, true).args(["publish", "s3://lore/plain"])));
    publish();
    done(writer.run(&["redact", "m000@example.org"]));
    publish();
    let left = location(s3, "s3://lore/plain").uploads().unwrap().objects().unwrap();
    assert!(left.into_keys().eq(checksums(&writer)));
}

fn a_large_file_goes_in_parts_and_is_resumed(s3: &Seaweed) {
    let (writer, replica) = (TestArchive::of(&numbered(0..2)), TestArchive::new());
    let bytes = (0..17 << 20).map(|at: u32| (at % 251) as u8).collect::<Vec<_>>();
    let mut lock = writer.dir.lock().unwrap();
    let path = lock.new_file(Tier::Store, "large");
    fs::write(&path, &bytes).unwrap();
    lock.add(Tier::Store, &path).and_then(|()| lock.commit()).unwrap();
    drop(lock);
    refused(run(command(&writer, &s3.endpoint, false).args(["publish", "s3://lore"])), "403");
    done(run(command(&writer, &s3.endpoint, true).args(["publish", "s3://lore"])));

    let incoming = replica.dir.root().join("mirror/incoming");
    let sha256 = writer.dir.generation().unwrap().files.pop().unwrap().sha256;
    fs::create_dir_all(&incoming).unwrap();
    fs::write(incoming.join(format!("{sha256}.part")), &bytes[..16 << 20]).unwrap();
    let place = location(s3, "s3://lore");
    let pulled = klmcp_ops::pull(&replica.dir, &place, Default::default(), &|_| ()).unwrap();
    assert_eq!((pulled.bytes >> 20, replica.sound_count()), (1, 2));

    // A bucket that anyone may read is a static web server too.
    let laptop = TestArchive::new();
    done(laptop.run(&["pull", &format!("{}/lore", s3.endpoint)]));
    assert_eq!(laptop.sound_count(), 2);
}

fn of_two_publishers_that_meet_the_slower_is_refused(s3: &Seaweed) {
    let place = location(s3, "s3://lore/race");
    let mut options = PublishOptions::default();
    options.grace = std::time::Duration::ZERO;
    let [slow, fast, replica] = [(); 3].map(|()| TestArchive::new());
    // First with no pointer there, and then with one that both descend from.
    for round in [0, 1] {
        slow.add("slow", &numbered([10 + round]));
        fast.add("fast", &numbered([round]));
        let is_first = Cell::new(true);
        let overtake = |_| {
            if is_first.replace(false) {
                klmcp_ops::publish(&fast.dir, &place, options, &|_| ()).unwrap();
            }
        };
        let error = klmcp_ops::publish(&slow.dir, &place, options, &overtake).unwrap_err();
        assert!(matches!(error, Error::ForeignSnapshot(_)), "{error}");
        klmcp_ops::pull(&replica.dir, &place, Default::default(), &|_| ()).unwrap();
        assert_eq!(checksums(&replica), checksums(&fast));
        done(run(command(&slow, &s3.endpoint, false).args([
            "pull",
            "--replace",
            "s3://lore/race",
        ])));
    }
    klmcp_ops::publish(&fast.dir, &place, options, &|_| ()).unwrap();
    let left = place.uploads().unwrap().objects().unwrap();
    assert!(left.into_keys().eq(checksums(&fast)), "what the slower uploaded is collected");
}

#[test]
fn keys_reach_no_message_or_file_even_if_the_server_quotes_them() {
    let archive = TestArchive::new();
    let site = Site::start(|request| {
        let quoted = format!("{:?} {SECRET}", request.headers);
        Reply::new(403, &[], format!("{quoted}<Error><Code>Denied{KEY_ID}</Code>{quoted}</Error>"))
    });
    let mut pull = command(&archive, &site.url, true);
    let failed =
        refused(run(pull.env("AWS_SESSION_TOKEN", "a-token").args(["pull", "s3://lore"])), "403");
    assert!(site.requests()[0].header("authorization").unwrap().contains(KEY_ID));
    let mut texts = vec![failed.stderr, done(archive.run(&["status"]))];
    texts.extend(
        files(archive.dir.root()).into_values().map(|bytes| String::from_utf8(bytes).unwrap()),
    );
    for key in [KEY_ID, SECRET, "a-token"] {
        assert!(!texts.concat().contains(key), "{texts:?}");
    }
}

#[test]
fn without_keys_the_first_request_is_the_unsigned_one_and_half_a_pair_makes_none() {
    let (archive, site) = (TestArchive::new(), Site::start(|_| Reply::new(404, &[], "")));
    let mut pull = command(&archive, &site.url, false);
    refused(run(pull.args(["pull", "s3://lore/all"])), "has no snapshot.json");
    let requests = site.requests();
    let asked =
        requests.iter().map(|one| (&*one.path, one.header("authorization"))).collect::<Vec<_>>();
    assert_eq!(asked, [("/lore/all/snapshot.json", None)]);

    refused(run(pull.env("AWS_ACCESS_KEY_ID", KEY_ID)), "AWS_SECRET_ACCESS_KEY is not set");
    assert!(site.requests().is_empty());
}
