// Access port protection: whether a debug probe could get in. Its registers lie among PowerClock's.
namespace Antmicro.Renode.Peripherals.Pqsk
{
    using Antmicro.Renode.Peripherals.Bus;

    public class DebugPort
    {
        public DebugPort(IBusController bus) => this.bus = bus;

        // Up to revision 2 a blank UICR leaves it open. From revision 3, UICR and the firmware
        // must both open it.
        public bool IsOpen
        {
            get
            {
                var setting = (settingUntilReset ?? bus.ReadDoubleWord(UicrApprotect)) & 0xFF;
                return bus.ReadDoubleWord(FicrRevision) < Revision3
                    ? setting == 0xFF
                    : setting == Open && openedByFirmware && !forced;
            }
        }

        public void Reset(bool soft)
        {
            forced = false;
            settingUntilReset = null;
            openedByFirmware &= soft;
        }

        // Clears the setting in UICR, which holds from the next reset.
        public void Lock()
        {
            settingUntilReset = settingUntilReset ?? bus.ReadDoubleWord(UicrApprotect);
            bus.WriteDoubleWord(UicrApprotect, 0);
        }

        public void WriteDisable(uint value) => openedByFirmware = (value & 0xFF) == Open;
        public void WriteForceProtect(uint value) => forced |= (value & 0xFF) == 0;

        private readonly IBusController bus;
        private uint? settingUntilReset;
        private bool openedByFirmware, forced;

        private const ulong FicrRevision = 0x10000134, UicrApprotect = 0x10001208;
        private const uint Revision3 = 5, Open = 0x5A;
    }
}
