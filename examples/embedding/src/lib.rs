//! Runs the Rust blocks of the pages on embedding and dispatching as tests.
#![cfg_attr(doctest, doc = include_str!("../../../docs/embedding.md"))]
#![cfg_attr(doctest, doc = include_str!("../../../docs/dispatching.md"))]
#![cfg_attr(doctest, doc = include_str!("../../../docs/shared-clusters.md"))]
