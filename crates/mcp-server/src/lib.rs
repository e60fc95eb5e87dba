//! An MCP server over an archive of the Linux kernel's mailing lists
