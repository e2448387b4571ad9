// Loaded with LD_PRELOAD, this makes a local file system behave like a cluster's, and interrupts a save at a
// chosen step. The environment says how:
//
// FLOCK_ERRNO   flock fails with this number. With 0 it succeeds, and locks nothing.
// PLAIN         Folders cannot be exchanged.
// LINKS         With "none" there are no hard links. With "lying" they are made, but reported as failed.
// ELSEWHERE     The process seems to run on another machine.
// STEP, SIGNAL  At the call with this number that changes the disk, the process sends itself this signal.
//               With 0, the call fails instead.
// SLEEP         That call only takes so many seconds.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define REAL(name) ((int (*)())dlsym(RTLD_NEXT, name))

static int fail(int number) {
    errno = number;
    return -1;
}

// The library calls renameat2 without the C library, so only a filter in the kernel can refuse it.
__attribute__((constructor)) static void refuse_exchange(void) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_renameat2, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EINVAL),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof rules / sizeof *rules, rules};
    if (!getenv("PLAIN")) return;
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program)) abort();
}

// Counts a step, and says whether it is to fail.
static int step_fails(void) {
    static _Atomic int count;
    if (!getenv("STEP") || count++ != atoi(getenv("STEP"))) return 0;
    if (getenv("SLEEP")) {
        sleep(atoi(getenv("SLEEP")));
        return 0;
    }
    int signal = atoi(getenv("SIGNAL"));
    if (signal) {
        raise(signal);
    } else {
        (void)!write(STDOUT_FILENO, "\nfailing\n", 9);
    }
    return !signal;
}

int flock(int file, int operation) {
    if (!getenv("FLOCK_ERRNO")) return REAL("flock")(file, operation);
    int number = atoi(getenv("FLOCK_ERRNO"));
    return number ? fail(number) : 0;
}

int linkat(int from_folder, const char* from, int to_folder, const char* to, int flags) {
    const char* links = getenv("LINKS");
    if (step_fails()) return fail(EIO);
    if (links && !strcmp(links, "none")) return fail(EPERM);
    int outcome = REAL("linkat")(from_folder, from, to_folder, to, flags);
    return links ? fail(EEXIST) : outcome;
}

ssize_t readlink(const char* path, char* target, size_t room) {
    if (getenv("ELSEWHERE") && !strcmp(path, "/proc/self/ns/pid")) {
        *target = 'x';
        return 1;
    }
    return REAL("readlink")(path, target, room);
}

int mkdir(const char* path, mode_t mode) { return step_fails() ? fail(EIO) : REAL("mkdir")(path, mode); }
int rename(const char* from, const char* to) { return step_fails() ? fail(EIO) : REAL("rename")(from, to); }
int unlink(const char* path) { return step_fails() ? fail(EIO) : REAL("unlink")(path); }
int rmdir(const char* path) { return step_fails() ? fail(EIO) : REAL("rmdir")(path); }
int fsync(int file) { return step_fails() ? fail(EIO) : REAL("fsync")(file); }
