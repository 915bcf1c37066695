//! Random values from the operating system.

use crate::base::{Error, Result};

/// 128 random bits in hexadecimal, fit for an access token.
pub fn secret() -> Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(Error::internal)?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}
