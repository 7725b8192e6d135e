//! The form of our commands that may need the PIN. It is that of authenticatorConfig.

use alloc::vec::Vec;

use opensk::api::persist::Persist;
use opensk::ctap::client_pin::{ClientPin, PinPermission};
use opensk::ctap::data_formats::{
    PinUvAuthProtocol, extract_byte_string, extract_map, extract_unsigned, ok_or_missing,
};
use opensk::ctap::status_code::{Ctap2StatusCode as Status, CtapResult};
use opensk::ctap::{cbor_read, cbor_write};
use opensk::env::Env;
use sk_cbor::destructure_cbor_map;

pub struct Envelope {
    pub subcommand: u64,
    /// The encoded map, as it was sent.
    pub parameters: Vec<u8>,
    /// A pinUvAuthParam and its protocol.
    proof: Option<(PinUvAuthProtocol, Vec<u8>)>,
}

impl Envelope {
    /// `encoded` follows the command byte, and is within the [`limits`](crate::limits).
    pub fn open(encoded: &[u8]) -> CtapResult<Self> {
        destructure_cbor_map! {
            let {
                1 => subcommand,
                2 => parameters,
                3 => protocol,
                4 => mac,
            } = extract_map(cbor_read(encoded)?)?;
        }
        let subcommand = extract_unsigned(ok_or_missing(subcommand)?)?;
        // Only canonical CBOR is decoded, so encoding gives the same bytes again.
        let mut as_sent = Vec::new();
        cbor_write(parameters.unwrap_or(Value::map(Vec::new())), &mut as_sent)?;
        let proof = match mac {
            Some(mac) => Some((ok_or_missing(protocol)?.try_into()?, extract_byte_string(mac)?)),
            None => None,
        };
        Ok(Self { subcommand, parameters: as_sent, proof })
    }

    /// Demands proof of the PIN, if one is set. Returns whether a token was used.
    pub fn check_pin<E: Env>(
        &self,
        env: &mut E,
        pin: &mut ClientPin<E>,
        command: u8,
    ) -> CtapResult<bool> {
        if env.persist().pin_hash()?.is_none() {
            return Ok(false);
        }
        let (protocol, mac) = self.proof.as_ref().ok_or(Status::CTAP2_ERR_PUAT_REQUIRED)?;
        // As for authenticatorConfig (CTAP 2.3, section 6.11), but with this command's byte.
        let message = [&[0xFF; 32][..], &[command, self.subcommand as u8], &self.parameters];
        pin.verify_pin_uv_auth_token(env, &message.concat(), mac, *protocol)?;
        pin.has_permission(PinPermission::AuthenticatorConfiguration).map(|()| true)
    }
}
