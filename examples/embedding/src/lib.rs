//! Runs the Rust blocks of the page on embedding as tests.
#![cfg_attr(doctest, doc = include_str!("../../../docs/embedding.md"))]
