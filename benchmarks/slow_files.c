/* Preloaded by feel.py: adds 20 ms to each operation on a file whose path contains "slow-share". */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>

long syscall(long, ...);
int usleep(unsigned);

static void by_path(long path) {
    if (path && strstr((const char *)path, "slow-share")) usleep(20000);
}

static void by_descriptor(long descriptor) {
    char link[32], path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", (int)descriptor);
    if (syscall(SYS_readlinkat, 0, link, path, sizeof path - 1) > 0) by_path((long)path);
}

#define SLOW(name, delay)                                                     \
    long name(long a, long b, long c, long d) {                               \
        static long (*real)(long, long, long, long);                          \
        if (!real) real = dlsym(RTLD_NEXT, #name);                            \
        delay(a);                                                             \
        return real(a, b, c, d);                                              \
    }

SLOW(open, by_path) SLOW(open64, by_path) SLOW(stat64, by_path) SLOW(lstat64, by_path)
SLOW(access, by_path) SLOW(unlink, by_path) SLOW(mkdir, by_path) SLOW(opendir, by_path)
SLOW(read, by_descriptor) SLOW(pread64, by_descriptor) SLOW(write, by_descriptor)
SLOW(pwrite64, by_descriptor) SLOW(fsync, by_descriptor) SLOW(fdatasync, by_descriptor)
SLOW(fstat64, by_descriptor) SLOW(fcntl64, by_descriptor)
