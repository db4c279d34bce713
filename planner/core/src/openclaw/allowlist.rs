use super::Installation;
use crate::protocol::{AllowlistAnswer, AllowlistRequest};
use crate::{Error, Result};

impl Installation {
    pub(super) fn allowlist(&self, _: &AllowlistRequest) -> Result<AllowlistAnswer> {
        Err(Error::bad_request("`allowlist` is not built yet"))
    }
}
