use crate::protocol::{AssertAnswer, AssertRequest};
use crate::{Error, Planner, Result};

pub(crate) fn answer(_: &Planner, _: &AssertRequest) -> Result<AssertAnswer> {
    Err(Error::bad_request("`assert` is not built yet"))
}
