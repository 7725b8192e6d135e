// The store's pages, from `start` to the end of the flash. Code cannot run from them.
namespace Antmicro.Renode.Peripherals.Pqsk
{
    using System;
    using System.Linq;
    using Antmicro.Renode.Peripherals.Bus;

    // Every change is sent as a "flash" event: the offset, then the bytes.
    public class StoreFlash : IBytePeripheral, IWordPeripheral, IDoubleWordPeripheral, IKnownSize
    {
        public StoreFlash(NorFlash flash, int start)
        {
            this.flash = flash;
            this.start = start;
            flash.Changed += Publish;
        }

        public long Size => flash.Contents.Length - start;

        public void Reset()
        {
        }

        public byte ReadByte(long offset) => flash.Contents[start + offset];
        public ushort ReadWord(long offset) => BitConverter.ToUInt16(flash.Contents, start + (int)offset);
        public uint ReadDoubleWord(long offset) => BitConverter.ToUInt32(flash.Contents, start + (int)offset);
        public void WriteByte(long offset, byte value) => flash.Write(start + (int)offset, 1, value);
        public void WriteWord(long offset, ushort value) => flash.Write(start + (int)offset, 2, value);
        public void WriteDoubleWord(long offset, uint value) => flash.Write(start + (int)offset, 4, value);

        private void Publish(int address, int length)
        {
            if(address >= start)
            {
                var changed = new ArraySegment<byte>(flash.Contents, address, length);
                Link.Send("flash", BitConverter.GetBytes(address - start).Concat(changed).ToArray());
            }
        }

        private readonly NorFlash flash;
        private readonly int start;
    }
}
