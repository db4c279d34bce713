//! OpenClaw's rules, through the public API, on installations in a scratch folder.
//!
//! Expected plans are those that OpenClaw 2026.9.6 gives for the same files.

mod agent_tools;
mod config;
#[cfg(unix)]
mod core_tools;
mod discovery;
#[cfg(unix)]
mod fixes;
mod freshness;
mod gateway;
mod home;
mod index;
mod log;
#[cfg(unix)]
mod log_writers;
mod migration;
mod owners;
mod releases;
mod secrets;
#[cfg(unix)]
mod service;
#[cfg(unix)]
mod start;
mod startup;
mod state;
mod tools;
mod triggers;
mod why;
