//! The crystal, the time, a tick about once a millisecond, and sleep.

use core::cell::RefCell;

use cortex_m::peripheral::NVIC;
use critical_section::Mutex;
use nrf_pac::clock::vals::Lfclksrc;
use nrf_pac::{CLOCK, Interrupt, RTC1};
use pqsk_nrf52840::Uptime;
use pqsk_nrf52840_chip::watchdog;

const PRESCALER: u16 = (32_768 / Uptime::TICKS_PER_SECOND - 1) as u16;

static UPTIME: Mutex<RefCell<Uptime>> = Mutex::new(RefCell::new(Uptime::new()));

/// Starts the crystal, and then the tick.
///
/// USB needs the 32 MHz crystal. It stays on in suspend, where it takes a small part of the
/// 2.5 mA allowed, so that a resume never has to wait for it. So the slow clock can be divided
/// from it, and a board needs no 32 kHz crystal.
pub fn start() {
    // The slow clock's source cannot change while it is on. A bootloader may have left it so, and
    // the watchdog never lets it stop: after an update, the RC oscillator serves until a replug.
    if !watchdog::is_running() {
        CLOCK.tasks_lfclkstop().write_value(1);
        while CLOCK.lfclkstat().read().state() {}
        CLOCK.lfclksrc().write(|source| source.set_src(Lfclksrc::Synth));
    }

    CLOCK.events_hfclkstarted().write_value(0);
    CLOCK.tasks_hfclkstart().write_value(1);
    while CLOCK.events_hfclkstarted().read() == 0 {}
    CLOCK.events_lfclkstarted().write_value(0);
    CLOCK.tasks_lfclkstart().write_value(1);
    while CLOCK.events_lfclkstarted().read() == 0 {}

    // Erratum 20: the counter's registers are invalid until this write, made with the clock on.
    RTC1.tasks_stop().write_value(0);
    RTC1.prescaler().write(|prescaler| prescaler.set_prescaler(PRESCALER));
    RTC1.tasks_start().write_value(1);
    RTC1.intenset().write(|events| events.set_tick(true));
    // SAFETY: no critical section relies on this interrupt being masked in the NVIC.
    unsafe { NVIC::unmask(Interrupt::RTC1) };
}

/// Clears the tick's event, and returns the time. So the uptime never misses a wrap.
pub fn acknowledge_tick() -> u64 {
    RTC1.events_tick().write_value(0);
    // Reading the counter also waits for that write, without which the interrupt could recur.
    now_ms()
}

/// Milliseconds since [`start`].
pub fn now_ms() -> u64 {
    critical_section::with(|cs| UPTIME.borrow_ref_mut(cs).update(RTC1.counter().read().counter()))
}

/// Sleeps until `attempt`, tried after every interrupt, gives something, or the time is up.
pub fn sleep_until<T>(timeout_ms: u32, mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    let deadline_ms = now_ms() + u64::from(timeout_ms);
    loop {
        // A masked interrupt still ends the sleep, so none can slip in between attempt and sleep.
        let outcome = critical_section::with(|_| {
            attempt().or_else(|| {
                cortex_m::asm::wfi();
                None
            })
        });
        if outcome.is_some() || now_ms() >= deadline_ms {
            return outcome;
        }
    }
}
