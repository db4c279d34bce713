//! Channek's files.
