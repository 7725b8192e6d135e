//! NOR flash that records every step, so that a test can replay any prefix of them.
//!
//! The failure model is the one that `wasefire-store` states: a step that loses power changes any
//! subset of the bits it was going to change, and they read back the same from then on.

use std::cell::RefCell;
use std::mem;
use std::rc::Rc;

use fastrand::Rng;
use pqsk::{Fault, Flash, PAGE_BYTES, STORE_BYTES};

/// The contents of the store's pages, or of the banks'.
pub type Image = Vec<u8>;

/// Flash that was never written.
pub fn blank() -> Image {
    vec![0xFF; STORE_BYTES]
}

/// The smallest thing that flash does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Clears bits of the word at an offset.
    Write(usize, [u8; 4]),
    /// Sets the bits of a page.
    Erase(usize),
}

impl Step {
    /// Changes, in the step's n-th byte, only the bits that are set in `reached(n)`.
    fn apply_where(self, image: &mut [u8], mut reached: impl FnMut(usize) -> u8) {
        match self {
            Step::Write(offset, word) => {
                for (n, byte) in image[offset..][..4].iter_mut().enumerate() {
                    *byte &= word[n] | !reached(n);
                }
            }
            Step::Erase(page) => {
                for (n, byte) in image[page * PAGE_BYTES..][..PAGE_BYTES].iter_mut().enumerate() {
                    *byte |= reached(n);
                }
            }
        }
    }

    fn apply(self, image: &mut [u8]) {
        self.apply_where(image, |_| 0xFF);
    }

    /// What the step can leave if the power fails as it starts, or while it runs.
    fn interrupted(self, image: &Image, rng: &mut Rng) -> Vec<Image> {
        let partly = |reached: &mut dyn FnMut(usize) -> u8| {
            let mut image = image.clone();
            self.apply_where(&mut image, reached);
            image
        };
        let mut images = vec![image.clone(), partly(&mut |_| rng.u8(..))];
        if let Step::Erase(_) = self {
            let all_if = |condition: bool| if condition { 0xFF } else { 0 };
            images.extend([
                partly(&mut |n| all_if(n < PAGE_BYTES / 2)),
                partly(&mut |n| all_if(n >= PAGE_BYTES / 2)),
                partly(&mut |_| all_if(rng.u8(..) == 0) & 1),
                partly(&mut |_| all_if(rng.u8(..) != 0) | 0xFE),
            ]);
        }
        images
    }
}

/// What happened to the flash over some time.
#[derive(Clone)]
pub struct History {
    before: Image,
    /// The steps, oldest first.
    pub steps: Vec<Step>,
}

impl History {
    /// The flash after the first `count` steps.
    pub fn after(&self, count: usize) -> Image {
        let mut image = self.before.clone();
        self.steps[..count].iter().for_each(|step| step.apply(&mut image));
        image
    }

    /// The images that a power cut at one step can leave: untouched, torn or half erased.
    pub fn cuts_at(&self, index: usize, rng: &mut Rng) -> Vec<Image> {
        self.steps[index].interrupted(&self.after(index), rng)
    }

    /// How many pages were erased.
    pub fn erases(&self) -> usize {
        self.steps.iter().filter(|step| matches!(step, Step::Erase(_))).count()
    }
}

struct Record {
    history: History,
    step_count: usize,
    broken: bool,
}

/// A view of a [`NorFlash`] that stays with the test while the authenticator owns the flash.
#[derive(Clone)]
pub struct Probe(Rc<RefCell<Record>>);

impl Probe {
    /// The present contents.
    pub fn image(&self) -> Image {
        let history = &self.0.borrow().history;
        history.after(history.steps.len())
    }

    /// The number of steps since the flash was made.
    pub fn step_count(&self) -> usize {
        self.0.borrow().step_count
    }

    /// What has happened since the last call.
    pub fn take_history(&self) -> History {
        let next = History { before: self.image(), steps: Vec::new() };
        mem::replace(&mut self.0.borrow_mut().history, next)
    }

    /// Makes every further write and erase fail.
    pub fn break_down(&self) {
        self.0.borrow_mut().broken = true;
    }
}

/// Flash that holds its user to the rules of the [`Flash`] trait.
pub struct NorFlash {
    image: Image,
    writes_per_word: Vec<u8>,
    probe: Probe,
}

impl NorFlash {
    /// Flash with the given contents.
    pub fn new(image: Image) -> Self {
        assert!(image.len().is_multiple_of(PAGE_BYTES));
        let history = History { before: image.clone(), steps: Vec::new() };
        let probe = Probe(Rc::new(RefCell::new(Record { history, step_count: 0, broken: false })));
        Self { writes_per_word: vec![0; image.len() / 4], image, probe }
    }

    /// A view that outlives a move of the flash.
    pub fn probe(&self) -> Probe {
        self.probe.clone()
    }

    fn perform(&mut self, step: Step) -> Result<(), Fault> {
        let mut record = self.probe.0.borrow_mut();
        if record.broken {
            return Err(Fault);
        }
        step.apply(&mut self.image);
        record.history.steps.push(step);
        record.step_count += 1;
        Ok(())
    }
}

impl Flash for NorFlash {
    fn bytes(&self) -> &[u8] {
        &self.image
    }

    fn write(&mut self, offset: usize, words: &[u8]) -> Result<(), Fault> {
        let (words, rest) = words.as_chunks::<4>();
        assert!(offset.is_multiple_of(4) && rest.is_empty(), "a write is not aligned");
        assert!(offset % PAGE_BYTES + 4 * words.len() <= PAGE_BYTES, "a write crosses a page");
        for (index, &word) in (offset / 4..).zip(words) {
            self.perform(Step::Write(4 * index, word))?;
            self.writes_per_word[index] += 1;
            assert!(self.writes_per_word[index] <= 2, "word {index} is written a third time");
        }
        Ok(())
    }

    fn erase(&mut self, page: usize) -> Result<(), Fault> {
        self.perform(Step::Erase(page))?;
        self.writes_per_word[page * PAGE_BYTES / 4..][..PAGE_BYTES / 4].fill(0);
        Ok(())
    }
}
