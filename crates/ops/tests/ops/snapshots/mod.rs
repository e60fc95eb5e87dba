//! One writer, its storage and its replicas.

mod crashes;
mod erasure;
mod locks;
mod old_formats;
mod publishing;
mod trees;
mod web;
