//! The klmcp query language: grammar, plan, execution and paging
