//! Installations to time.
