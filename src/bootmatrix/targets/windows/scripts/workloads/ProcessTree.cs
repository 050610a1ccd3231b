// Runs a command in a job object, so that all it starts can be ended. C# 5, which PowerShell 5.1 compiles.
using System;
using System.ComponentModel;
using System.Diagnostics;
using System.IO;
using System.Runtime.InteropServices;
using System.Text;
using System.Threading;

public class BootmatrixProcessTree
{
    public bool Began, Overran;
    public uint Status;
    public double Seconds;
    // The whole host's user and kernel time during the run, in units of 100 ns. Empty if unknown.
    public string Times = "";

    const uint Suspended = 0x4, NoWindow = 0x08000000, NormalPriority = 0x20, KillOnClose = 0x2000;
    const int UseHandles = 0x100, Accounting = 1, ExtendedLimits = 9, EndSeconds = 20;

    // The command sets the event `began` once it has started up. Its time limit counts from then.
    public static BootmatrixProcessTree Run(
        string command, string folder, string log, string began, double startSeconds, double limitSeconds)
    {
        var tree = new BootmatrixProcessTree();
        var shared = FileShare.ReadWrite | FileShare.Delete | FileShare.Inheritable;
        using (var signal = new EventWaitHandle(false, EventResetMode.ManualReset, began))
        using (var input = new FileStream(log + ".empty", FileMode.OpenOrCreate, FileAccess.Read, shared))
        using (var output = new FileStream(log, FileMode.Create, FileAccess.Write, shared))
        {
            var startup = new Startup { Size = Marshal.SizeOf(typeof(Startup)), Flags = UseHandles };
            startup.Input = input.SafeFileHandle.DangerousGetHandle();
            startup.Output = startup.Error = output.SafeFileHandle.DangerousGetHandle();
            IntPtr job = NewJob();
            var child = new Child();
            try
            {
                Require(CreateProcessW(null, new StringBuilder(command), IntPtr.Zero, IntPtr.Zero, true,
                    Suspended | NoWindow | NormalPriority, IntPtr.Zero, folder, ref startup, out child));
                Require(AssignProcessToJobObject(job, child.Process));
                ResumeThread(child.Thread);
                tree.Watch(child.Process, signal.SafeWaitHandle.DangerousGetHandle(), startSeconds, limitSeconds);
            }
            finally
            {
                End(job, child);
            }
        }
        return tree;
    }

    public static uint CountCpus()
    {
        const ushort AllGroups = 0xffff;
        return GetActiveProcessorCount(AllGroups);
    }

    public static long AvailableMib()
    {
        // MEMORYSTATUSEX: its size, then the total and the available physical memory.
        var status = new long[8];
        status[0] = 64;
        Require(GlobalMemoryStatusEx(status));
        return status[2] >> 20;
    }

    void Watch(IntPtr process, IntPtr signal, double startSeconds, double limitSeconds)
    {
        Began = WaitForMultipleObjects(2, new[] { signal, process }, false, Milliseconds(startSeconds)) == 0;
        if (!Began)
            return;
        long[] before = ReadTimes();
        var clock = Stopwatch.StartNew();
        Overran = WaitForSingleObject(process, Milliseconds(limitSeconds)) != 0;
        Seconds = Math.Max(clock.Elapsed.TotalSeconds, Overran ? limitSeconds : 0);
        long[] after = ReadTimes();
        if (before != null && after != null)
            Times = (after[0] - before[0]) + " " + (after[1] - before[1]);
        Require(GetExitCodeProcess(process, out Status));
    }

    // Windows counts idle time as the kernel's, and counts only one group of up to 64 CPUs.
    static long[] ReadTimes()
    {
        long idle, kernel, user;
        if (GetActiveProcessorGroupCount() > 1 || !GetSystemTimes(out idle, out kernel, out user))
            return null;
        return new[] { user, kernel - idle };
    }

    // The tree also ends if this process is killed, since that closes the job.
    static IntPtr NewJob()
    {
        IntPtr job = CreateJobObjectW(IntPtr.Zero, null);
        Require(job != IntPtr.Zero);
        // JOBOBJECT_EXTENDED_LIMIT_INFORMATION, whose flags follow two 64-bit times.
        var limits = new uint[IntPtr.Size == 8 ? 36 : 28];
        limits[4] = KillOnClose;
        Require(SetInformationJobObject(job, ExtendedLimits, limits, 4 * limits.Length));
        return job;
    }

    static void End(IntPtr job, Child child)
    {
        TerminateJobObject(job, 1);
        if (child.Process != IntPtr.Zero)
        {
            TerminateProcess(child.Process, 1);
            CloseHandle(child.Process);
            CloseHandle(child.Thread);
        }
        // A process that is still ending would hold its files, and compete with the next run.
        const int ActiveProcesses = 10;
        var counts = new uint[12];
        var clock = Stopwatch.StartNew();
        while (QueryInformationJobObject(job, Accounting, counts, 4 * counts.Length, IntPtr.Zero)
            && counts[ActiveProcesses] > 0 && clock.Elapsed.TotalSeconds < EndSeconds)
            Thread.Sleep(10);
        CloseHandle(job);
    }

    static uint Milliseconds(double seconds)
    {
        return (uint)Math.Min(Math.Ceiling(seconds * 1000), uint.MaxValue - 1);
    }

    static void Require(bool succeeded)
    {
        if (!succeeded)
            throw new Win32Exception();
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct Startup
    {
        public int Size;
        public IntPtr Reserved, Desktop, Title;
        public int X, Y, Width, Height, Columns, Rows, Fill, Flags;
        public short Show, ReservedSize;
        public IntPtr ReservedBytes, Input, Output, Error;
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct Child
    {
        public IntPtr Process, Thread;
        public int ProcessId, ThreadId;
    }

    [DllImport("kernel32.dll", SetLastError = true, CharSet = CharSet.Unicode)]
    static extern bool CreateProcessW(string program, StringBuilder command, IntPtr processSecurity,
        IntPtr threadSecurity, bool inherit, uint flags, IntPtr environment, string folder,
        ref Startup startup, out Child child);
    [DllImport("kernel32.dll", SetLastError = true, CharSet = CharSet.Unicode)]
    static extern IntPtr CreateJobObjectW(IntPtr security, string name);
    [DllImport("kernel32.dll", SetLastError = true)]
    static extern bool SetInformationJobObject(IntPtr job, int kind, uint[] data, int size);
    [DllImport("kernel32.dll")]
    static extern bool QueryInformationJobObject(IntPtr job, int kind, [Out] uint[] data, int size, IntPtr used);
    [DllImport("kernel32.dll", SetLastError = true)]
    static extern bool AssignProcessToJobObject(IntPtr job, IntPtr process);
    [DllImport("kernel32.dll")]
    static extern bool TerminateJobObject(IntPtr job, uint status);
    [DllImport("kernel32.dll")]
    static extern bool TerminateProcess(IntPtr process, uint status);
    [DllImport("kernel32.dll")]
    static extern uint ResumeThread(IntPtr thread);
    [DllImport("kernel32.dll")]
    static extern uint WaitForSingleObject(IntPtr handle, uint milliseconds);
    [DllImport("kernel32.dll")]
    static extern uint WaitForMultipleObjects(uint count, IntPtr[] handles, bool all, uint milliseconds);
    [DllImport("kernel32.dll", SetLastError = true)]
    static extern bool GetExitCodeProcess(IntPtr process, out uint status);
    [DllImport("kernel32.dll")]
    static extern bool CloseHandle(IntPtr handle);
    [DllImport("kernel32.dll")]
    static extern uint GetActiveProcessorCount(ushort group);
    [DllImport("kernel32.dll")]
    static extern ushort GetActiveProcessorGroupCount();
    [DllImport("kernel32.dll")]
    static extern bool GetSystemTimes(out long idle, out long kernel, out long user);
    [DllImport("kernel32.dll", SetLastError = true)]
    static extern bool GlobalMemoryStatusEx([In, Out] long[] status);
}
