// Keeps the memory that code runs from equal to the flash below the store.
//
// Only Renode's plain memory is quick enough to run from, and a store lands in it unchecked. So
// while writing is enabled, the processor reports each store, and the flash's rules then correct
// it. Reports would slow all other code, so at other times a sweep looks for stores instead.
namespace Antmicro.Renode.Peripherals.Pqsk
{
    using System;
    using Antmicro.Renode.Core;
    using Antmicro.Renode.Logging.Profiling;
    using Antmicro.Renode.Peripherals.Bus;
    using Antmicro.Renode.Peripherals.CPU;
    using Antmicro.Renode.Peripherals.Memory;

    public class CodeFlash : IPeripheral
    {
        public CodeFlash(IMachine machine, NorFlash flash, MappedMemory memory, CortexM cpu)
        {
            bus = machine.SystemBus;
            this.flash = flash;
            this.memory = memory;
            this.cpu = cpu;
            flash.ModeChanged += Watch;
            flash.Changed += Show;
        }

        // The processor does not reach this memory through the bus. So a word written there comes
        // from the monitor, and is taken as it is.
        public void AllowPatches() => bus.SetHookBeforePeripheralWrite<uint>(memory, Patch);

        public void Reset()
        {
            for(var address = 0; address < memory.Size; address += NorFlash.PageBytes)
            {
                Sweep();
            }
        }

        // Looks through the next page, and undoes what was stored in it while writing was disabled.
        public void Sweep()
        {
            lock(page)
            {
                memory.ReadBytes(swept, page.Length, page, 0);
                for(var offset = 0; offset < page.Length; offset += 4)
                {
                    if(BitConverter.ToUInt32(page, offset) != BitConverter.ToUInt32(flash.Contents, swept + offset))
                    {
                        NorFlash.Refuse("disabled write", swept + offset);
                        Show(swept + offset, 4);
                    }
                }
                swept = (swept + page.Length) % (int)memory.Size;
            }
        }

        // Code that is already translated reports only the accesses that miss Renode's cache of
        // addresses, the TLB. So this memory is kept out of it.
        private void Watch()
        {
            cpu.SetHookAtMemoryAccess(flash.Writable ? Notice : (MemoryAccessHook)null);
            if(flash.Writable)
            {
                cpu.FlushTlb();
            }
        }

        private void Notice(ulong pc, MemoryOperation operation, ulong address, ulong physical, uint width, ulong value)
        {
            if(address >= (ulong)memory.Size || operation == MemoryOperation.InsnFetch)
            {
                return;
            }
            if(operation == MemoryOperation.MemoryWrite)
            {
                var operations = flash.Operations;
                flash.Write((int)address, (int)width, (uint)value);
                if(flash.Operations == operations)
                {
                    Show((int)address, (int)width);
                }
            }
            cpu.FlushTlb();
        }

        private uint Patch(uint value, long address)
        {
            lock(page)
            {
                BitConverter.GetBytes(value).CopyTo(flash.Contents, address);
                Show((int)address, 4);
            }
            return value;
        }

        // This also makes Renode forget the code that it had translated from these bytes.
        private void Show(int address, int length)
        {
            if(address < memory.Size)
            {
                memory.WriteBytes(address, flash.Contents, address, length);
            }
        }

        private readonly IBusController bus;
        private readonly CortexM cpu;
        private readonly NorFlash flash;
        private readonly MappedMemory memory;
        private readonly byte[] page = new byte[NorFlash.PageBytes];
        private int swept;
    }
}
