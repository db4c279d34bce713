//! The native half of the npm package. Requests, answers and errors cross as the protocol's JSON.

mod options;
pub mod schema;
mod triggers;

use std::panic::{AssertUnwindSafe, catch_unwind};

use napi::bindgen_prelude::{AsyncTask, Either};
use napi::{Env, Task};
use napi_derive::napi;
use plugplan_planner::protocol::ErrorResponse;
use plugplan_planner::{Error, Options, Planner, Request};
use serde::Serialize;

/// A snapshot, or an [`ErrorResponse`].
type Opening = Either<Snapshot, String>;

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("answers have only string keys")
}

fn error_json(error: &Error) -> String {
    json(&ErrorResponse::from(error))
}

fn opening(planner: Result<Planner, Error>) -> Opening {
    planner.map_or_else(|error| Either::B(error_json(&error)), |planner| Either::A(Snapshot { planner }))
}

#[napi]
pub struct Snapshot {
    planner: Planner,
}

#[napi]
impl Snapshot {
    #[napi(catch_unwind)]
    pub fn answer(&self, request: String) -> String {
        let response = Request::parse(request.as_bytes()).and_then(|request| self.planner.answer(&request));
        response.map_or_else(|error| error_json(&error), |response| json(&response))
    }

    #[napi(catch_unwind)]
    pub fn refresh(&self) -> Opening {
        opening(self.planner.refresh())
    }

    #[napi(catch_unwind)]
    pub fn refresh_async(&self) -> AsyncTask<Open> {
        AsyncTask::new(Open(Ok(self.planner.options().clone())))
    }
}

#[napi(catch_unwind)]
pub fn open(options: String) -> Opening {
    opening(options::parse(&options).and_then(|options| Planner::open(&options)))
}

#[napi(catch_unwind)]
pub fn open_async(options: String) -> AsyncTask<Open> {
    AsyncTask::new(Open(options::parse(&options)))
}

/// Opens an installation on Node's thread pool.
pub struct Open(Result<Options, Error>);

impl Task for Open {
    type Output = Result<Planner, Error>;
    type JsValue = Opening;

    fn compute(&mut self) -> napi::Result<Self::Output> {
        // `catch_unwind` on a function covers only the part that runs on the main thread.
        catch_unwind(AssertUnwindSafe(|| Planner::open(self.0.as_ref().map_err(Error::clone)?)))
            .map_err(|_| napi::Error::from_reason("plugplan panicked while it opened the installation"))
    }

    fn resolve(&mut self, _: Env, planner: Self::Output) -> napi::Result<Opening> {
        Ok(opening(planner))
    }
}
