//! The watchdog, which resets a chip whose new image does not come up.
//!
//! Once started it runs until it bites or the power goes. A soft reset does not stop it.

use nrf_pac::WDT;
use nrf_pac::wdt::vals::Rr;

/// Long enough for any computer to notice a new USB device, and to ask it something.
const PATIENCE_S: u32 = 30;

/// Gives whatever runs next the whole of its patience.
pub fn start() {
    if !is_running() {
        WDT.crv().write_value(PATIENCE_S * 32_768);
        // After a reset it counts while the processor sleeps, and waits for a debugger.
        WDT.tasks_start().write_value(1);
    }
    feed();
}

/// Whether it has been started.
pub fn is_running() -> bool {
    WDT.runstatus().read().runstatus()
}

/// Lets it count from the beginning, if it is running.
pub fn feed() {
    WDT.rr(0).write(|request| request.set_rr(Rr::Reload));
}
