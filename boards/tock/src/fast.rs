/// The scratch space of the profile `fast`. A process has no room for all that level 87 could use,
/// and the portable code's deeper frames leave less.
const FAST_SCRATCH_WORDS: usize = if cfg!(feature = "portable") { 16_896 } else { 17_920 };
