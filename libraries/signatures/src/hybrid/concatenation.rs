//! Plain concatenation (Digné, 2024), offered for comparison.

use super::{Combiner, Hybrid, Verifier};
use crate::{Error, Progress, Scheme, SigningKey};

const LENGTH_BYTES: usize = size_of::<u16>();

/// A hybrid whose halves know nothing of each other.
pub type Concatenated<C, Q> = Hybrid<Concatenation, C, Q>;

/// The signature is `C(M)`, then `Q(M)`, each after its length as two big-endian bytes.
///
/// Either half is a plain signature of M, and can be lifted out or traded for another valid one.
/// [`Nesting`](super::Nesting) prevents both.
#[derive(Clone, Copy, Debug)]
pub struct Concatenation;

impl Combiner for Concatenation {
    const FRAMING_LEN: usize = 2 * LENGTH_BYTES;

    fn sign(
        &self,
        (classical, post_quantum): &mut (impl SigningKey, impl SigningKey),
        message: &[&[u8]],
        hedge: Option<&[u8; 32]>,
        out: &mut [u8],
        progress: Progress,
    ) -> Result<usize, Error> {
        let first = write_half(out, |body| classical.sign(message, hedge, body, progress))?;
        let rest = &mut out[first..];
        Ok(first + write_half(rest, |body| post_quantum.sign(message, hedge, body, progress))?)
    }

    fn verify(
        &self,
        classical: Verifier<impl Scheme>,
        post_quantum: Verifier<impl Scheme>,
        message: &[&[u8]],
        signature: &[u8],
    ) -> Option<()> {
        let (first, rest) = split_half(signature)?;
        let (second, []) = split_half(rest)? else { return None };
        classical.check(message, first)?;
        post_quantum.check(message, second)
    }
}

/// Writes a signature after its length, and returns the bytes that both take.
fn write_half(
    out: &mut [u8],
    sign: impl FnOnce(&mut [u8]) -> Result<usize, Error>,
) -> Result<usize, Error> {
    let (length, body) = out.split_at_mut(LENGTH_BYTES);
    let len = u16::try_from(sign(body)?).map_err(|_| Error::BufferTooSmall)?;
    length.copy_from_slice(&len.to_be_bytes());
    Ok(LENGTH_BYTES + usize::from(len))
}

fn split_half(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (length, rest) = bytes.split_first_chunk()?;
    rest.split_at_checked(u16::from_be_bytes(*length).into())
}
