//! A value that is put into a query stays a value.

use klmcp_query_router::QueryTemplate;
use klmcp_testkit::{TestArchive, mail, names};

#[test]
fn wildcards_count_in_the_template_and_not_in_the_value() {
    let archive = TestArchive::of(&[
        mail("star").diff("fs/*.c", &["+(char *)p \"q\""]),
        mail("plain").diff("fs/a.c", &["+(char)p"]).subject("refcount"),
    ]);
    let fill = |template: &str, values: &[&str]| {
        let template = QueryTemplate::new(&template.split('?').collect::<Vec<_>>()).unwrap();
        template.fill(&[values.iter().map(|value| value.to_string()).collect()])
    };
    for (template, values, expected) in [
        ("dfn:?", &["fs/*.c"][..], &["star"][..]),
        ("dfn:(?)", &["fs/{a,b}.c"], &[]),
        ("dfn:?/a.*", &["fs"], &["plain"]),
        ("dfb:?", &["*)p \"q\""], &["star"]),
        ("dfb:?", &["char)p", "absent"], &["plain"]),
        ("dfb:(?)", &["char)p"], &["plain"]),
        ("s:?*", &["ref"], &["plain"]),
        ("s:?", &["ref*"], &[]),
    ] {
        let query = fill(template, values).unwrap();
        assert_eq!(names(&archive.search(&query).unwrap().hits), expected, "{query}");
    }
    for (template, value) in [("/fs ?", "a/ OR b"), ("'tis ?", "a' OR b"), ("thread:?", "{rt:all}")]
    {
        let error = fill(template, &[value]).unwrap_err().to_string();
        assert!(error.contains("would be read as syntax"), "{template}: {error}");
    }
}
