// lacking FEATURE,... COMMAND...: runs a command as on a kernel without these features.
#define _GNU_SOURCE
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static int refuse(int call, int error) {
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, call, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | error),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, code});
}

// A process can be under only one listener, and some container runtimes take it for themselves.
static int take_listener(void) {
    struct sock_filter code = BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    int listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &(struct sock_fprog){1, &code});
    return dup(listener) < 0;
}

int main(int count, char **words) {
    if (strstr(words[1], "namespaces") && refuse(SYS_unshare, EPERM)) return 99;
    // As under Ubuntu's AppArmor rule: a user namespace is granted, but nothing is allowed in it.
    if (strstr(words[1], "mounts") && refuse(SYS_mount, EACCES)) return 99;
    if (strstr(words[1], "landlock") && refuse(SYS_landlock_create_ruleset, ENOSYS)) return 99;
    if (strstr(words[1], "seccomp") && refuse(SYS_seccomp, ENOSYS)) return 99;
    if (strstr(words[1], "listeners") && take_listener()) return 99;
    if (strstr(words[1], "chdir") && refuse(SYS_chdir, EPERM)) return 99;
    execvp(words[2], words + 2);
    return 99;
}
