//! Ids, versioned files, the generation file and the writer lock of a klmcp data directory
