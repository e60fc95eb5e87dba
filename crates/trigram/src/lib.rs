//! A substring and regex index over lines of bytes
