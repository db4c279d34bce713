//! For Rust tests: an installation in memory, and assertions about it.
