//! Reads Linux kernel mail: headers, subject tags, prose, diffs and trailers
