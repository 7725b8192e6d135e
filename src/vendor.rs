//! pqsk's own commands. docs/protocol.md specifies them, and they are frozen.

use alloc::vec;
use alloc::vec::Vec;

use opensk::api::crypto::ec_signing::EcSecretKey;
use opensk::api::persist::{Attestation, AttestationId, Persist, keys as opensk_keys};
use opensk::ctap::cbor_write;
use opensk::ctap::data_formats::{extract_byte_string, extract_map, ok_or_missing};
use opensk::ctap::status_code::{Ctap2StatusCode as Status, CtapResult};
use sha2::{Digest, Sha256};
use sk_cbor::{Value, cbor_array_vec, cbor_map_options, destructure_cbor_map};

use crate::algorithms::{self, EDDSA, ES256};
use crate::crypto::Scalar;
use crate::store::{MAX_VALUE_BYTES, Store, keys};
use crate::transport::Link;
use crate::{Platform, certificate, cycles, limits, update};

const STATUS: u8 = 0x50;
const PROVISION: u8 = 0x51;
const DESCRIBE_IMAGE: u8 = 0x53;
const COUNT_CYCLES: u8 = 0x5F;

/// The reply to `request`, if it is one of our commands.
pub fn serve<P: Platform>(store: &mut Store<P>, link: &Link<P>, request: &[u8]) -> Option<Vec<u8>> {
    match request {
        [STATUS, ..] => Some(reply(status(store).map(Some))),
        [PROVISION, parameters @ ..] => {
            Some(reply(provision(store, link, parameters).map(|()| None)))
        }
        [DESCRIBE_IMAGE, ..] => Some(reply(link.with_platform(update::describe).map(Some))),
        [COUNT_CYCLES, parameters @ ..] if P::UNATTENDED => {
            Some(reply(cycles::count_signing::<P>(parameters).map(Some)))
        }
        _ => None,
    }
}

/// A status, and after success the result if there is one.
pub fn reply(outcome: CtapResult<Option<Value>>) -> Vec<u8> {
    let mut reply = vec![Status::CTAP2_OK as u8];
    let written = outcome.and_then(|result| result.map_or(Ok(()), |it| cbor_write(it, &mut reply)));
    written.map_or_else(|status| vec![status as u8], |()| reply)
}

fn status<P: Platform>(store: &Store<P>) -> CtapResult<Value> {
    let ids: Vec<i64> = [ES256, EDDSA].into_iter().chain(algorithms::added_ids()).collect();
    let fingerprint = store.attestation().map(|found| Sha256::digest(found.certificate).to_vec());
    Ok(cbor_map_options! {
        // Also where the certificate is damaged, so that its owner is offered its removal.
        1 => store.find(opensk_keys::ATTESTATION_ID)?.is_some(),
        2 => store.is_on(keys::CLASSICAL_INFO)?,
        3 => cbor_array_vec!(ids),
        4 => P::UNATTENDED,
        5 => fingerprint,
    })
}

fn provision<P: Platform>(
    store: &mut Store<P>,
    link: &Link<P>,
    parameters: &[u8],
) -> CtapResult<()> {
    destructure_cbor_map! {
        let {
            1 => private_key,
            2 => certificate,
        } = extract_map(limits::cbor::read(parameters)?)?;
    }
    let private_key = extract_byte_string(ok_or_missing(private_key)?)?;
    let certificate = extract_byte_string(ok_or_missing(certificate)?)?;
    if store.find(opensk_keys::ATTESTATION_ID)?.is_some() {
        return Err(Status::CTAP2_ERR_NOT_ALLOWED);
    }
    if certificate.len() > MAX_VALUE_BYTES {
        return Err(Status::CTAP2_ERR_REQUEST_TOO_LARGE);
    }
    // With any other certificate, every later attestation would fail.
    if !Scalar::import(&private_key).is_some_and(|key| certificate::certifies(&certificate, &key)) {
        return Err(Status::CTAP1_ERR_INVALID_PARAMETER);
    }
    link.take_touch()?;

    // An AAGUID left by OpenSK belongs with a certificate that this one replaces.
    store.remove(opensk_keys::AAGUID)?;
    let attestation = Attestation { wrapped_private_key: private_key, certificate };
    store.set_attestation(AttestationId::Batch, Some(&attestation))
}
