/* Preloaded into a program that crashes or hangs. Coverage is written only by exit(), so this calls it.
   It also writes the stack to $GANTLET_STACK, as lines of an address and the library that holds it. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>

enum { MOST_FRAMES = 32, OWN_FRAMES = 2 };

static void leave(int number) {
    void *frames[MOST_FRAMES];
    int count = backtrace(frames, MOST_FRAMES), out = open(getenv("GANTLET_STACK"), O_WRONLY | O_CREAT | O_EXCL, 0600);
    for (int i = OWN_FRAMES; i < count && number != SIGVTALRM; i++) {
        Dl_info info;
        struct link_map *map;
        /* An outer frame has the address after its call, which may be on the next line. */
        if (dladdr1(frames[i], &info, (void **)&map, RTLD_DL_LINKMAP))
            dprintf(out, "%lx %s\n", (unsigned long)frames[i] - map->l_addr - (i > OWN_FRAMES), map->l_name);
    }
    exit(128 + number);
}

__attribute__((constructor)) static void install(void) {
    static char spare[1 << 18];
    int numbers[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGVTALRM};
    struct sigaction action = {.sa_handler = leave, .sa_flags = SA_ONSTACK | SA_RESETHAND};
    void *frame;
    /* The first call loads a library, which is not safe in a handler. */
    backtrace(&frame, 1);
    sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = sizeof spare}, NULL);
    for (unsigned i = 0; i < sizeof numbers / sizeof *numbers; i++) sigaction(numbers[i], &action, NULL);
    if (getenv("GANTLET_HANGS")) setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 300000}, NULL);
}
