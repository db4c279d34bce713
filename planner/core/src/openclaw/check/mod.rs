mod preview;

use super::Installation;
use crate::protocol::{CheckAnswer, CheckRequest};
use crate::{Error, Result};

impl Installation {
    pub(super) fn check(&self, _: &CheckRequest) -> Result<CheckAnswer> {
        Err(Error::bad_request("`check` is not built yet"))
    }
}
