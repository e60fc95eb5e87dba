//! Development jobs
