use crate::protocol::{DiffAnswer, DiffRequest};
use crate::{Error, Planner, Result};

pub(crate) fn answer(_: &Planner, _: &DiffRequest) -> Result<DiffAnswer> {
    Err(Error::bad_request("`diff` is not built yet"))
}
