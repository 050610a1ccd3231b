/*
 * The first process of a VM. It lays the scratch disk over the host's read-only root, and starts the job there.
 * It is a program because the initramfs has no shell, and each process is slow to start over 9p.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static void require(int holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "cannot set up %s: %s\n", what, strerror(errno));
        /* A panic's trace would bury the line above. */
        sleep(1);
        reboot(RB_AUTOBOOT);
    }
}

/* A driver can find its device a moment after it was loaded. */
static void attach(const char *source, const char *place, const char *type, unsigned long flags, const char *options)
{
    mkdir(place, 0755);
    for (int tries = 0; mount(source, place, type, flags, options); tries++) {
        require(errno == ENOENT && tries < 200, place);
        usleep(50000);
    }
}

int main(void)
{
    glob_t modules;
    /* One that suits another CPU is refused. If one that matters is, its mount says so. */
    for (size_t i = 0, found = glob("/modules/*", 0, NULL, &modules) ? 0 : modules.gl_pathc; i < found; i++)
        syscall(SYS_finit_module, open(modules.gl_pathv[i], O_RDONLY | O_CLOEXEC), "", 0);

    attach("dev", "/dev", "devtmpfs", 0, NULL);
    attach("host", "/host", "9p", MS_RDONLY, "trans=virtio,version=9p2000.L,cache=loose,msize=512000");
    attach("/dev/vda", "/disk", "ext4", 0, NULL);
    require(!mkdir("/disk/upper", 0755) && !mkdir("/disk/spare", 0755) && !mkdir("/disk/work", 0755), "the disk");
    attach("root", "/system", "overlay", 0, "lowerdir=/host,upperdir=/disk/upper,workdir=/disk/spare");
    require(!chdir("/system"), "the root");
    attach("/dev", "dev", NULL, MS_MOVE, NULL);
    attach("pts", "dev/pts", "devpts", 0, NULL);
    attach("shm", "dev/shm", "tmpfs", 0, NULL);
    attach("proc", "proc", "proc", 0, NULL);
    attach("sys", "sys", "sysfs", 0, NULL);
    attach("run", "run", "tmpfs", 0, "mode=755");
    attach("/disk/work", "run/work", NULL, MS_BIND, NULL);
    require(!mount(".", "/", NULL, MS_MOVE, NULL) && !chroot(".") && !chdir("/"), "the root");
    require(!symlink("/proc/self/fd", "/dev/fd") && !symlink("fd/0", "/dev/stdin") &&
                !symlink("fd/1", "/dev/stdout") && !symlink("fd/2", "/dev/stderr"),
            "/dev");
    execl("/bin/sh", "sh", JOB, (char *)NULL);
    require(0, "/bin/sh");
}
