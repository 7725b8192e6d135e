// The flash controller.
namespace Antmicro.Renode.Peripherals.Pqsk
{
    using Antmicro.Renode.Peripherals.Bus;
    using Antmicro.Renode.Peripherals.CPU;
    using Antmicro.Renode.Time;

    // Always reads as ready: a processor that runs from flash is halted while it is not.
    public class Nvmc : IDoubleWordPeripheral, IKnownSize
    {
        public Nvmc(NorFlash flash, CortexM cpu)
        {
            this.flash = flash;
            flash.Busy += microseconds => cpu.SkipTime(TimeInterval.FromMicroseconds(microseconds));
            Reset();
        }

        public long Size => 0x1000;

        public void Reset()
        {
            partialMs = 10;
            cacheConfig = 0;
        }

        public uint ReadDoubleWord(long offset)
        {
            switch(offset)
            {
            case Ready:
            case ReadyNext:
                return 1;
            case Config:
                return flash.Mode;
            case ErasePagePartialCfg:
                return partialMs;
            case ICacheCnf:
                return cacheConfig;
            default:
                return 0;
            }
        }

        public void WriteDoubleWord(long offset, uint value)
        {
            switch(offset)
            {
            case Config:
                flash.Mode = value & 3;
                break;
            case ErasePage:
            case ErasePcr0:
                flash.Erase(value, NorFlash.EraseMs);
                break;
            case ErasePagePartial:
                flash.Erase(value, partialMs);
                break;
            case ErasePagePartialCfg:
                partialMs = value & 0x7F;
                break;
            case ICacheCnf:
                cacheConfig = value;
                break;
            }
        }

        private readonly NorFlash flash;
        private uint partialMs, cacheConfig;

        private const long Ready = 0x400, ReadyNext = 0x408, Config = 0x504, ErasePage = 0x508,
            ErasePcr0 = 0x510, ErasePagePartial = 0x518, ErasePagePartialCfg = 0x51C, ICacheCnf = 0x540;
    }
}
