//! Parquet rows, memory-mapped columns and exact-term postings for kernel mail
