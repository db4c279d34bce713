//! Fizz's files.
