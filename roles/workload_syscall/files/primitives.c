/*
 * Times the operating system's primitives, and prints the mean nanoseconds that each takes.
 * Usage: primitives SECONDS    (for each primitive; files are made in the current folder)
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { PAGES_PER_MAPPING = 256, BATCHES = 20 };

static int to_partner[2], from_partner[2];
static pid_t partner;

static void require(int succeeded, const char *what)
{
    if (!succeeded) {
        perror(what);
        exit(1);
    }
}

static double now(void)
{
    struct timespec time;
    require(clock_gettime(CLOCK_MONOTONIC, &time) == 0, "clock_gettime");
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* On two CPUs, a pair of processes would wake each other and never switch. Children inherit this. */
static void stay_on_one_cpu(void)
{
    enum { MOST_CPUS = 8192 };
    cpu_set_t *cpus = CPU_ALLOC(MOST_CPUS);
    size_t size = CPU_ALLOC_SIZE(MOST_CPUS);
    require(cpus && sched_getaffinity(0, size, cpus) == 0, "sched_getaffinity");
    /* The first is the one CPU that is online whether or not a config turns SMT off. */
    int first = 0;
    while (!CPU_ISSET_S(first, size, cpus))
        first++;
    CPU_ZERO_S(size, cpus);
    CPU_SET_S(first, size, cpus);
    require(sched_setaffinity(0, size, cpus) == 0, "sched_setaffinity");
    CPU_FREE(cpus);
}

/* Each primitive repeats its work `count` times, and returns the number of operations that made. */

static long null_call(long count)
{
    /* Not through the C library's wrapper, which would be free to cache the answer. */
    for (long i = 0; i < count; i++)
        syscall(SYS_getppid);
    return count;
}

static void start_partner(void)
{
    require(pipe(to_partner) == 0 && pipe(from_partner) == 0, "pipe");
    partner = fork();
    require(partner >= 0, "fork");
    if (partner == 0) {
        char byte;
        close(to_partner[1]);
        while (read(to_partner[0], &byte, 1) == 1 && write(from_partner[1], &byte, 1) == 1)
            continue;
        _exit(0);
    }
    close(to_partner[0]);
    close(from_partner[1]);
}

static void stop_partner(void)
{
    close(to_partner[1]);
    close(from_partner[0]);
    require(waitpid(partner, NULL, 0) == partner, "waitpid");
}

static long context_switch(long count)
{
    char byte = 0;
    for (long i = 0; i < count; i++)
        require(write(to_partner[1], &byte, 1) == 1 && read(from_partner[0], &byte, 1) == 1, "pipe");
    return 2 * count;
}

static long page_fault(long count)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), size = PAGES_PER_MAPPING * page;
    for (long i = 0; i < count; i++) {
        char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        require(memory != MAP_FAILED, "mmap");
        /* One fault must bring one page. A kernel without huge pages refuses the advice. */
        require(madvise(memory, size, MADV_NOHUGEPAGE) == 0 || errno == EINVAL, "madvise");
        for (size_t offset = 0; offset < size; offset += page)
            ((volatile char *)memory)[offset] = 1;
        require(munmap(memory, size) == 0, "munmap");
    }
    return PAGES_PER_MAPPING * count;
}

static long process_create(long count)
{
    for (long i = 0; i < count; i++) {
        pid_t child = fork();
        if (child == 0)
            _exit(0);
        require(child > 0 && waitpid(child, NULL, 0) == child, "fork");
    }
    return count;
}

static void *do_nothing(void *argument)
{
    return argument;
}

static long thread_create(long count)
{
    for (long i = 0; i < count; i++) {
        pthread_t thread;
        require((errno = pthread_create(&thread, NULL, do_nothing, NULL)) == 0, "pthread_create");
        require((errno = pthread_join(thread, NULL)) == 0, "pthread_join");
    }
    return count;
}

static long file_create(long count)
{
    static const char name[] = "primitives.tmp";
    for (long i = 0; i < count; i++) {
        int file = open(name, O_WRONLY | O_CREAT | O_EXCL, 0600);
        require(file >= 0 && close(file) == 0 && unlink(name) == 0, name);
    }
    return count;
}

static void report(const char *name, long (*primitive)(long), double seconds)
{
    /* The first call pays for cold caches and for pages that fork left shared. */
    primitive(1);
    long count = 1, operations = 0;
    double start = now(), end = start;
    while (end - start < seconds) {
        double batch_start = end;
        operations += primitive(count);
        end = now();
        /* Batches grow until reading the clock, which can be a system call, no longer counts. */
        if (end - batch_start < seconds / BATCHES)
            count *= 2;
    }
    printf("%s %.3f ns (%ld operations)\n", name, (end - start) * 1e9 / (double)operations, operations);
}

int main(int argc, char **argv)
{
    char *rest = NULL;
    double seconds = argc == 2 ? strtod(argv[1], &rest) : 0;
    if (!(seconds > 0) || *rest) {
        fputs("usage: primitives SECONDS\n", stderr);
        return 2;
    }
    stay_on_one_cpu();
    report("null_call", null_call, seconds);
    start_partner();
    report("context_switch", context_switch, seconds);
    stop_partner();
    report("page_fault", page_fault, seconds);
    report("process_create", process_create, seconds);
    report("thread_create", thread_create, seconds);
    report("file_create", file_create, seconds);
    require(fflush(stdout) == 0, "standard output");
    return 0;
}
