// The watchdog. Once started, only its own reset or a loss of power stops it or frees its settings.
// It raises no interrupt.
namespace Antmicro.Renode.Peripherals.Pqsk
{
    using System;
    using Antmicro.Renode.Core;
    using Antmicro.Renode.Peripherals.Bus;
    using Antmicro.Renode.Peripherals.CPU;
    using Antmicro.Renode.Peripherals.Timers;

    public class Watchdog : IDoubleWordPeripheral, IKnownSize
    {
        public Watchdog(IMachine machine, CortexM cpu)
        {
            this.cpu = cpu;
            counter = new LimitTimer(machine.ClockSource, 32768, this, "counter", limit: 1, eventEnabled: true);
            counter.LimitReached += () =>
            {
                endsAtReset = true;
                TimedOut?.Invoke();
                machine.RequestReset();
            };
            Reset();
        }

        public long Size => 0x1000;
        public bool Running { get; private set; }

        public event Action TimedOut;

        // Stops the count until the next reset.
        public void Hold() => counter.Enabled = false;

        public void LosePower() => endsAtReset = true;

        public void Reset()
        {
            if(endsAtReset || !Running)
            {
                cpu.RemoveHookAtWfiStateChange(RestInSleep);
                Running = endsAtReset = false;
                reloadValue = uint.MaxValue;
                enabledRequests = awaitedRequests = 1;
                config = RunInSleep;
            }
            counter.Enabled = Running;
        }

        public uint ReadDoubleWord(long offset)
        {
            switch(offset)
            {
            case RunStatus:
                return Running ? 1u : 0;
            case ReqStatus:
                return awaitedRequests;
            case Crv:
                return reloadValue;
            case RrEn:
                return enabledRequests;
            case Config:
                return config;
            default:
                return 0;
            }
        }

        public void WriteDoubleWord(long offset, uint value)
        {
            if(Running)
            {
                if(offset >= Rr && offset < Rr + 4 * Requests && value == ReloadKey)
                {
                    Request(1u << (int)(offset - Rr) / 4);
                }
                return;
            }
            switch(offset)
            {
            case TasksStart when (value & 1) != 0:
                Start();
                break;
            case Crv:
                reloadValue = value;
                break;
            case RrEn:
                enabledRequests = awaitedRequests = value & ((1 << Requests) - 1);
                break;
            case Config:
                config = value & (RunInSleep | RunInHalt);
                break;
            }
        }

        private void Start()
        {
            counter.Limit = reloadValue + 1UL;
            Reload();
            Running = counter.Enabled = true;
            if((config & RunInSleep) == 0)
            {
                cpu.AddHookAtWfiStateChange(RestInSleep);
            }
        }

        private void Request(uint request)
        {
            if(awaitedRequests == request)
            {
                Reload();
            }
            else
            {
                awaitedRequests &= ~request;
            }
        }

        private void Reload()
        {
            counter.ResetValue();
            awaitedRequests = enabledRequests;
        }

        private void RestInSleep(bool asleep)
        {
            cpu.SyncTime();
            counter.Enabled = !asleep;
        }

        private readonly CortexM cpu;
        private readonly LimitTimer counter;
        private uint reloadValue, enabledRequests, awaitedRequests, config;
        private bool endsAtReset;

        private const int Requests = 8;
        private const uint ReloadKey = 0x6E524635, RunInSleep = 1, RunInHalt = 1 << 3;
        private const long TasksStart = 0x000, RunStatus = 0x400, ReqStatus = 0x404, Crv = 0x504,
            RrEn = 0x508, Config = 0x50C, Rr = 0x600;
    }
}
