//! Search the Linux kernel's mailing lists, from a terminal or over MCP
