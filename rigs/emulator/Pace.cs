// Keeps virtual time from running ahead of the wall clock.
//
// Renode's own brake does not act while the processor is halted, and once it has been released
// for a stretch, it stands still until the wall clock has caught up.
namespace Antmicro.Renode.Peripherals.Pqsk
{
    using System.Diagnostics;
    using System.Threading;

    public class Pace
    {
        // While it is free, time runs as fast as it can, and keeps what it gains.
        public void Keep(long nowMs, bool free)
        {
            wall.Start();
            var aheadMs = nowMs - gainedMs - wall.ElapsedMilliseconds;
            if(aheadMs > 0 && free)
            {
                gainedMs += aheadMs;
            }
            else if(aheadMs > 0)
            {
                Thread.Sleep((int)aheadMs);
            }
        }

        private readonly Stopwatch wall = new Stopwatch();
        private long gainedMs;
    }
}
