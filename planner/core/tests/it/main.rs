//! All of the crate's tests, in one program, as each further one takes its own time to link.

mod apps;
mod channek_installation;
mod channek_resolve;
mod codes;
mod expect;
mod fizz_installation;
mod fizz_manifest;
mod foreign_locks;
mod lints;
mod openclaw;
mod plugin_code;
mod registrations;
mod what_if;
