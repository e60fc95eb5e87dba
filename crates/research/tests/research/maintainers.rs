//! The MAINTAINERS file.

use klmcp_research::{Maintainers, MaintainersError};
use klmcp_testkit::series::BO;

#[test]
fn the_most_specific_section_comes_first_and_an_exclusion_holds() {
    let text = format!("ALL OF FS\nF:\tfs/\n\nLARK\nM:\t{BO}\nF:\tfs/lark/\nX:\tfs/lark/nest/\n");
    let maintainers = Maintainers::parse(&text).unwrap();
    for (path, expected) in
        [("fs/lark/a.c", "LARK, ALL OF FS"), ("fs/lark/nest/a.c", "ALL OF FS"), ("mm/a.c", "")]
    {
        let names = maintainers.covering(path).into_iter().map(|section| section.name.as_str());
        assert_eq!(names.collect::<Vec<_>>().join(", "), expected, "{path}");
    }
    assert_eq!(maintainers.covering("fs/lark/a.c")[0].maintainers[0].address, "bo@example.org");
}

#[test]
fn another_file_and_a_broken_pattern_are_told_apart() {
    assert!(matches!(Maintainers::parse("Dear all,\n"), Err(MaintainersError::NoSections)));
    let broken = Maintainers::parse("LARK\nF:\tfs/\nN:\t(lark\n");
    assert!(matches!(broken, Err(MaintainersError::Pattern(3))));
}
