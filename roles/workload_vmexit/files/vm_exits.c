/*
 * Times two kinds of exit from a tiny VM, and holds each against KVM's own counters.
 * CPUID is answered in the kernel. A write to a port comes out to this program, as one to a device comes to QEMU.
 */
#define _GNU_SOURCE
#include "bootmatrix_timing.h"
#include <errno.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <sched.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 4096, LIGHT_AT = 0, HEAVY_AT = 64, MOST_STATS = 1 << 16 };

/* Both are real-mode loops that count ESI down and then halt. */
static const unsigned char light_loop[] = {
    0x66, 0x31, 0xc0, /* xor eax, eax */
    0x0f, 0xa2,       /* cpuid */
    0x66, 0x4e,       /* dec esi */
    0x75, 0xf7,       /* jnz back */
    0xf4,             /* hlt */
};
static const unsigned char heavy_loop[] = {
    0xe6, 0x10, /* out 0x10, al */
    0x66, 0x4e, /* dec esi */
    0x75, 0xfa, /* jnz back */
    0xf4,       /* hlt */
};

static int vm, cpu;
static struct kvm_run *stop;

struct counts {
    double exits, io_exits, returns;
};

static int must(int result, const char *what)
{
    if (result < 0) {
        fprintf(stderr, "cannot %s: %s\n", what, strerror(errno));
        exit(1);
    }
    return result;
}

static void make_vm(void)
{
    int kvm = must(open("/dev/kvm", O_RDWR), "open /dev/kvm");
    vm = must(ioctl(kvm, KVM_CREATE_VM, 0), "create a VM");
    unsigned char *memory = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(memory != MAP_FAILED, "out of memory");
    memcpy(memory + LIGHT_AT, light_loop, sizeof light_loop);
    memcpy(memory + HEAVY_AT, heavy_loop, sizeof heavy_loop);
    struct kvm_userspace_memory_region region = {.memory_size = PAGE, .userspace_addr = (uintptr_t)memory};
    must(ioctl(vm, KVM_SET_TSS_ADDR, 0xfffbd000UL), "place the VM's task state");
    must(ioctl(vm, KVM_SET_USER_MEMORY_REGION, &region), "give the VM its memory");
    cpu = must(ioctl(vm, KVM_CREATE_VCPU, 0), "give the VM a CPU");
    size_t size = (size_t)must(ioctl(kvm, KVM_GET_VCPU_MMAP_SIZE, 0), "map the VM's CPU");
    stop = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, cpu, 0);
    require(stop != MAP_FAILED, "cannot map the VM's CPU");
    struct kvm_sregs segments;
    must(ioctl(cpu, KVM_GET_SREGS, &segments), "read the VM's segments");
    segments.cs.base = segments.cs.selector = 0;
    must(ioctl(cpu, KVM_SET_SREGS, &segments), "set the VM's segments");
}

static double counter(const char *name)
{
    static uint64_t bytes[MOST_STATS / sizeof(uint64_t)];
    const char *stats = (const char *)bytes;
    int file = ioctl(cpu, KVM_GET_STATS_FD, NULL);
    require(file >= 0, "this kernel's KVM has no counters by which to check the exits. It takes Linux 5.14 or later");
    must((int)pread(file, bytes, sizeof bytes, 0), "read KVM's counters");
    close(file);
    const struct kvm_stats_header *header = (const void *)stats;
    for (size_t i = 0; i < header->num_desc; i++) {
        const struct kvm_stats_desc *about =
            (const void *)(stats + header->desc_offset + i * (sizeof *about + header->name_size));
        if (!strcmp(about->name, name))
            return (double)bytes[(header->data_offset + about->offset) / sizeof *bytes];
    }
    fprintf(stderr, "KVM has no counter named %s\n", name);
    exit(1);
}

/* Returns how often KVM came back to this program before the loop's end. */
static double loop(int at, uint32_t count)
{
    struct kvm_regs registers = {.rip = (uint64_t)at, .rsi = count, .rflags = 2};
    must(ioctl(cpu, KVM_SET_REGS, &registers), "set the VM's registers");
    for (double returns = 0;; returns++) {
        must(ioctl(cpu, KVM_RUN, 0), "run the VM");
        if (stop->exit_reason == KVM_EXIT_HLT)
            return returns;
        require(stop->exit_reason == KVM_EXIT_IO, "the VM stopped for a reason of its own");
    }
}

static void measure(const char *kind, int at, double seconds)
{
    /* A batch lasts long enough that its own start and halt do not count. */
    uint32_t batch = 500;
    for (double start = now(); loop(at, batch *= 2), now() - start < seconds / 20;)
        continue;
    struct counts counts = {-counter("exits"), -counter("io_exits"), 0};
    double made = 0, start = now(), spent;
    do {
        counts.returns += loop(at, batch);
        made += batch;
    } while ((spent = now() - start) < seconds);
    counts.exits += counter("exits");
    counts.io_exits += counter("io_exits");
    printf("%s: %.0f made; KVM counted %.0f exits, %.0f of them for a port; %.0f reached user space\n", kind, made,
           counts.exits, counts.io_exits, counts.returns);
    /* The host's interrupts add a few exits. */
    double heavy = at == HEAVY_AT ? made : 0;
    require(counts.exits >= made && counts.exits < 1.5 * made && counts.io_exits == heavy && counts.returns == heavy,
            "KVM's counters show other exits than those that were to be timed");
    printf("%s %.1f ns\n", kind, spent / made * 1e9);
}

int main(int argc, char **argv)
{
    static const char usage[] = "usage: vm_exits SECONDS";
    require(argc == 2, usage);
    double seconds = number_argument(argv[1], 0, usage);
    /* A move to another CPU costs a flush of its own. */
    cpu_set_t here;
    CPU_ZERO(&here);
    CPU_SET((size_t)must(sched_getcpu(), "find the CPU"), &here);
    must(sched_setaffinity(0, sizeof here, &here), "stay on one CPU");
    make_vm();
    measure("light", LIGHT_AT, seconds);
    measure("heavy", HEAVY_AT, seconds);
    return fflush(stdout) != 0;
}
