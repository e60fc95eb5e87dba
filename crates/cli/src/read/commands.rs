//! The command that does each tool's job, for messages that were written for a model.

const COMMANDS: [(&str, &str); 7] = [
    ("lore_search", "search"),
    ("lore_message", "show"),
    ("lore_thread", "thread"),
    ("lore_series_versions", "series"),
    ("lore_patch_status", "fate"),
    ("lore_patch_diff", "diff"),
    ("lore_seen_before", "seen"),
];

/// `message` with the name of each tool replaced by its command.
pub(super) fn with_commands(message: &str) -> String {
    COMMANDS.iter().fold(message.to_owned(), |text, (tool, command)| {
        text.replace(tool, &format!("`klmcp {command}`"))
    })
}
