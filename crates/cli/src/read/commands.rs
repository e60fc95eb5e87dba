//! Rewords the messages that were written for a model, so that they name commands and options.

const COMMANDS: [(&str, &str); 13] = [
    ("lore_search", "search"),
    ("lore_message", "show"),
    ("lore_thread", "thread"),
    ("lore_series_versions", "series"),
    ("lore_patch_status", "fate"),
    ("lore_patch_diff", "diff"),
    // After the names that start with it.
    ("lore_patch", "patch"),
    ("lore_review", "review"),
    ("lore_queue", "queue"),
    ("lore_activity", "activity"),
    ("lore_bug", "bug"),
    ("lore_seen_before", "seen"),
    ("lore_count", "count"),
];

const ARGUMENTS: [(&str, &str); 17] = [
    ("`message_id`", "the id"),
    ("`id`", "the id"),
    ("`commit`", "the id"),
    ("`text`", "the text"),
    ("as `old`", "before it"),
    ("`version`", "--revision"),
    ("`file`", "--file"),
    ("`function`", "--function"),
    ("`person`", "--person"),
    ("`list`", "--list"),
    ("`diff`", "--diff"),
    ("`since`", "--since"),
    ("`crash`", "--crash"),
    (" since=", " --since "),
    (" view=", " --view "),
    (" crash=", " --crash "),
    (" (see blind-spots://coverage)", ""),
];

/// `message` with a command in place of each tool, and an option in place of each argument.
pub(super) fn for_terminal(message: &str) -> String {
    let commands = COMMANDS.map(|(tool, command)| (tool, format!("`klmcp {command}`")));
    let arguments = ARGUMENTS.map(|(argument, option)| (argument, option.to_owned()));
    let pairs = arguments.iter().chain(&commands);
    pairs.fold(message.to_owned(), |text, (theirs, ours)| text.replace(theirs, ours))
}

#[test]
fn every_tool_but_the_plan_has_a_command() {
    for tool in klmcp_tools::all_tools().filter(|tool| tool.name() != "lore_plan") {
        let command = for_terminal(tool.name());
        let name = command.trim_start_matches("`klmcp ").trim_end_matches('`');
        assert!(crate::command().find_subcommand(name).is_some(), "{command}");
    }
}
