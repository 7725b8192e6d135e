//! The schemes that the table uses, as one type.
//!
//! This is an enum and not a trait object, so that firmware which never verifies holds no verifier.

use crate::cose::KeyType;
#[cfg(feature = "falcon")]
use crate::falcon::{self, Falcon};
use crate::job::Job;
use crate::scratch::{frame_words, wiped};
#[cfg(feature = "research-small")]
use crate::sphincs::{self, Sphincs};
use crate::{Composite, Dilithium, Ecdsa, Error, Hybrid, Nested, Progress, Scheme, Scratch, Sizes};

#[derive(Clone, Copy)]
pub(crate) enum Construction {
    Pure(Dilithium),
    Nested(Nested<Ecdsa, Dilithium>),
    Composite(Composite<Ecdsa, Dilithium>),
    #[cfg(feature = "research-small")]
    Concatenated(crate::Concatenated<Ecdsa, Dilithium>),
    #[cfg(feature = "falcon")]
    ConcatenatedFalcon(crate::Concatenated<Ecdsa, Falcon>),
    #[cfg(feature = "falcon")]
    Falcon(Falcon),
    #[cfg(feature = "research-small")]
    Sphincs(Sphincs),
    #[cfg(fuzzing)]
    StandIn(crate::stand_in::StandIn),
}

/// Evaluates `$body` with `$scheme` bound to whichever scheme `$construction` holds.
macro_rules! with_scheme {
    ($construction:expr, $scheme:ident => $body:expr) => {
        match $construction {
            Construction::Pure($scheme) => $body,
            Construction::Nested($scheme) => $body,
            Construction::Composite($scheme) => $body,
            #[cfg(feature = "research-small")]
            Construction::Concatenated($scheme) => $body,
            #[cfg(feature = "falcon")]
            Construction::ConcatenatedFalcon($scheme) => $body,
            #[cfg(feature = "falcon")]
            Construction::Falcon($scheme) => $body,
            #[cfg(feature = "research-small")]
            Construction::Sphincs($scheme) => $body,
            #[cfg(fuzzing)]
            Construction::StandIn($scheme) => $body,
        }
    };
}

impl Construction {
    pub fn sizes(&self) -> Sizes {
        with_scheme!(self, scheme => scheme.sizes())
    }

    pub fn key_type(&self) -> KeyType {
        match self {
            Self::Nested(_) => KeyType::Hybrid,
            #[cfg(feature = "research-small")]
            Self::Concatenated(_) => KeyType::Hybrid,
            #[cfg(feature = "falcon")]
            Self::ConcatenatedFalcon(_) => KeyType::Hybrid,
            Self::Pure(_) | Self::Composite(_) => KeyType::Akp,
            #[cfg(feature = "falcon")]
            Self::Falcon(_) => KeyType::Akp,
            #[cfg(feature = "research-small")]
            Self::Sphincs(_) => KeyType::Akp,
            #[cfg(fuzzing)]
            Self::StandIn(_) => KeyType::Akp,
        }
    }

    pub const fn signature_limit(&self) -> Option<u32> {
        match self {
            #[cfg(feature = "research-small")]
            Self::Sphincs(Sphincs(parameters)) => parameters.signature_limit(),
            Self::Pure(_) | Self::Nested(_) | Self::Composite(_) => None,
            #[cfg(feature = "research-small")]
            Self::Concatenated(_) => None,
            #[cfg(feature = "falcon")]
            Self::ConcatenatedFalcon(_) | Self::Falcon(_) => None,
            #[cfg(fuzzing)]
            Self::StandIn(scheme) => scheme.signature_limit,
        }
    }

    pub fn is_valid_secret(&self, secret: &[u8]) -> bool {
        const FRAME_WORDS: usize = frame_words(256, 512);
        wiped::<FRAME_WORDS, _>(|| with_scheme!(self, scheme => scheme.is_valid_secret(secret)))
    }

    pub fn verify(&self, public_key: &[u8], message: &[&[u8]], signature: &[u8]) -> bool {
        with_scheme!(self, scheme => scheme.verify(public_key, message, signature))
    }

    /// Does `job` in the memory that this scheme needs, and wipes that.
    #[inline(always)]
    pub fn run<S: Scratch>(
        &self,
        secret: &[u8],
        job: &mut Job,
        out: &mut [u8],
        progress: Progress,
    ) -> Result<usize, Error> {
        let params = match self {
            Self::Pure(lattice) => lattice.params,
            Self::Nested(Hybrid { post_quantum, .. })
            | Self::Composite(Hybrid { post_quantum, .. }) => post_quantum.params,
            #[cfg(feature = "research-small")]
            Self::Concatenated(hybrid) => hybrid.post_quantum.params,
            #[cfg(feature = "falcon")]
            Self::ConcatenatedFalcon(scheme) => {
                let work = || job.perform(scheme, secret, out, &mut [], progress);
                return wiped::<{ falcon::FRAME_WORDS }, _>(work);
            }
            #[cfg(feature = "falcon")]
            Self::Falcon(scheme) => {
                let work = || job.perform(scheme, secret, out, &mut [], progress);
                return wiped::<{ falcon::FRAME_WORDS }, _>(work);
            }
            #[cfg(feature = "research-small")]
            Self::Sphincs(scheme) => {
                let work = || job.perform(scheme, secret, out, &mut [], progress);
                return wiped::<{ sphincs::FRAME_WORDS }, _>(work);
            }
            #[cfg(fuzzing)]
            Self::StandIn(scheme) => return job.perform(scheme, secret, out, &mut [], progress),
        };
        // Naming any other scheme here would put its frames below the scratch space, as far as the
        // stack's static bound can tell.
        S::lend_for(params, |scratch| match self {
            Self::Pure(scheme) => job.perform(scheme, secret, out, scratch, progress),
            Self::Nested(scheme) => job.perform(scheme, secret, out, scratch, progress),
            Self::Composite(scheme) => job.perform(scheme, secret, out, scratch, progress),
            #[cfg(feature = "research-small")]
            Self::Concatenated(scheme) => job.perform(scheme, secret, out, scratch, progress),
            #[cfg(any(feature = "falcon", feature = "research-small", fuzzing))]
            _ => unreachable!(),
        })
    }
}
