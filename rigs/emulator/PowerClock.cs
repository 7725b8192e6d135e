// The POWER and CLOCK block: oscillators, the USB supply, the reason for the last reset and the
// registers of the debug port. It raises no interrupts.
namespace Antmicro.Renode.Peripherals.Pqsk
{
    using System;
    using Antmicro.Renode.Core;
    using Antmicro.Renode.Peripherals.Bus;

    public class PowerClock : IDoubleWordPeripheral, IKnownSize
    {
        public PowerClock(IMachine machine, Watchdog watchdog)
        {
            DebugPort = new DebugPort(machine.SystemBus);
            this.watchdog = watchdog;
            watchdog.TimedOut += () => timedOut = true;
        }

        public long Size => 0x1000;
        public DebugPort DebugPort { get; }
        public bool WasSoftReset { get; private set; }
        public bool HasSlowCrystal { get; set; } = true;
        public bool Vbus { get; set; } = true;
        public bool CrystalRunning => this[HfclkStat] != 0;

        // The USB regulator starts when the controller is enabled, and takes a while to settle.
        public long? UsbEnabledAtMs { get; set; }
        public bool UsbSupplyReady => Vbus && Link.NowMs - UsbEnabledAtMs >= UsbSettlingMs;

        // Makes the coming reset a power-on reset. Any other is the watchdog's or a soft one.
        public void LosePower() => hasRun = false;

        public void KeepPower() => hasRun = true;

        public void Reset()
        {
            var reasons = this[ResetReas] | (timedOut ? WatchdogReset : SoftReset);
            var retained = new[] { this[GpRegRet], this[GpRegRet2] };
            Array.Clear(registers, 0, registers.Length);
            this[ResetReas] = hasRun ? reasons : 0;
            WasSoftReset = hasRun && !timedOut;
            timedOut = false;
            DebugPort.Reset(WasSoftReset);
            if(WasSoftReset)
            {
                this[GpRegRet] = retained[0];
                this[GpRegRet2] = retained[1];
            }
        }

        public uint ReadDoubleWord(long offset)
        {
            hasRun = true;
            switch(offset)
            {
            case UsbRegStatus:
                return (Vbus ? 1u : 0) | (UsbSupplyReady ? 2u : 0);
            case LfclkStat:
                // The watchdog keeps the RC oscillator, source 0, running when no other source is.
                return this[offset] | (watchdog.Running ? Running : 0);
            default:
                return this[offset];
            }
        }

        public void WriteDoubleWord(long offset, uint value)
        {
            hasRun = true;
            switch(offset)
            {
            case HfclkStart:
                this[HfclkStarted] = this[HfclkRun] = 1;
                this[HfclkStat] = Running | 1;
                break;
            case HfclkStop:
                this[HfclkRun] = this[HfclkStat] = 0;
                break;
            case LfclkStart:
                this[LfclkRun] = 1;
                if(HasSlowCrystal || (this[LfclkSrc] & 3) != FromCrystal)
                {
                    this[LfclkStarted] = 1;
                    this[LfclkStat] = Running | (this[LfclkSrc] & 3);
                }
                break;
            case LfclkStop:
                this[LfclkRun] = this[LfclkStat] = 0;
                break;
            case ResetReas:
                this[offset] &= ~value;
                break;
            case ForceProtect:
                DebugPort.WriteForceProtect(value);
                break;
            case ApprotectDisable:
                DebugPort.WriteDisable(value);
                break;
            default:
                this[offset] = value;
                break;
            }
        }

        private uint this[long offset]
        {
            get => registers[offset / 4];
            set => registers[offset / 4] = value;
        }

        private readonly uint[] registers = new uint[0x400];
        private readonly Watchdog watchdog;
        private bool hasRun, timedOut;

        private const long UsbSettlingMs = 2;
        private const uint Running = 1 << 16, WatchdogReset = 1 << 1, SoftReset = 1 << 2, FromCrystal = 1;
        private const long HfclkStart = 0x000, HfclkStop = 0x004, LfclkStart = 0x008, LfclkStop = 0x00C,
            HfclkStarted = 0x100, LfclkStarted = 0x104, ResetReas = 0x400, HfclkRun = 0x408,
            HfclkStat = 0x40C, LfclkRun = 0x414, LfclkStat = 0x418, UsbRegStatus = 0x438,
            LfclkSrc = 0x518, GpRegRet = 0x51C, GpRegRet2 = 0x520, ForceProtect = 0x550,
            ApprotectDisable = 0x558;
    }
}
