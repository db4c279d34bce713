//! The JSON Schemas from which the build makes the TypeScript types.

use napi_derive::napi;
use plugplan_planner::protocol::{ErrorBody, HostInfo};
use plugplan_planner::{Answer, Request};
use schemars::generate::SchemaSettings;

use crate::options::OpenOptions;

/// The definitions of what callers send and of what they receive. A field with a default is optional only in the first.
#[napi(catch_unwind)]
pub fn schemas() -> String {
    let mut sent = SchemaSettings::draft07().for_deserialize().into_generator();
    sent.subschema_for::<(OpenOptions, Request)>();
    let mut received = SchemaSettings::draft07().for_serialize().into_generator();
    received.subschema_for::<(Answer, HostInfo, ErrorBody)>();
    serde_json::json!({ "sent": sent.take_definitions(true), "received": received.take_definitions(true) }).to_string()
}
