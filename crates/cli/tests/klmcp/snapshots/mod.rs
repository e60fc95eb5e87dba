//! `klmcp publish`, `pull` and `lock`, and servers on a replica.

mod faults;
mod hosting;
mod locks;
mod replicas;
mod s3;
mod seaweed;
mod web;
