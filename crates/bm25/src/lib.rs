//! BM25 ranking on tantivy, with an analyzer for kernel prose
