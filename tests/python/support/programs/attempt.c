// attempt WHAT [ARGUMENT]: does one thing that the sandbox bears on, and exits with 0 if it could.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

static int to_loopback(int socket, int port) {
    struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    return connect(socket, (void *)&address, sizeof address) || send(socket, "x", 1, 0) != 1;
}

// A name that starts with `@` is abstract.
static int with_name(typeof(bind) call, int socket, const char *name) {
    struct sockaddr_un address = {AF_UNIX};
    strcpy(address.sun_path, name);
    if (name[0] == '@') address.sun_path[0] = 0;
    return call(socket, (struct sockaddr *)&address, sizeof address.sun_family + strlen(name));
}

static int to_name(int socket, const char *name) { return with_name(connect, socket, name); }

// With more callers than the queue holds, so that some must wait.
static int talk(const char *name) {
    int server = socket(AF_UNIX, SOCK_STREAM, 0), callers = 4;
    char heard;
    if (with_name(bind, server, name) || listen(server, 0)) return 1;
    for (int caller = 0; caller < callers; caller++)
        if (!fork()) {
            int client = socket(AF_UNIX, SOCK_STREAM, 0);
            if (to_name(client, name) || write(client, "x", 1) != 1) kill(getppid(), SIGTERM);
            _exit(0);
        }
    while (callers--)
        if (read(accept(server, 0, 0), &heard, 1) != 1) return 1;
    return 0;
}

static void ignore(int signal) {}

// Opens a file again and again, under a timer whose signal restarts no call.
static int open_under_signals(const char *path) {
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = ignore}, 0);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, 0);
    for (int times = 0; times < 20000; times++) {
        int file = open(path, O_RDONLY);
        if (file < 0) return perror(path), 1;
        close(file);
    }
    return 0;
}

static int pin(pid_t process) {
    cpu_set_t cpus;
    return sched_getaffinity(0, sizeof cpus, &cpus) || sched_setaffinity(process, sizeof cpus, &cpus);
}

static int socket_as_32_bit_program(void) {
#ifdef __x86_64__
    int made;
    __asm__ volatile("int $0x80" : "=a"(made) : "a"(359), "b"(AF_INET), "c"(SOCK_DGRAM), "d"(0) : "r8", "r9", "r10", "r11");
    return made;
#else
    return socket(AF_INET, SOCK_DGRAM, 0);
#endif
}

static void *idle(void *unused) { return sleep(20), unused; }
static void *fill(void *megabytes) { return memset(malloc((size_t)megabytes << 20), 1, (size_t)megabytes << 20); }
static void *hold(void *megabytes) { return usleep(20000), idle(fill(megabytes)); }

int main(int count, char **words) {
    const char *argument = count > 2 ? words[2] : "0";
    long number = atol(argument);
    int pair[2];
    pthread_t thread;
#define ON(what) if (!strcmp(words[1], what))
    ON("tcp") return to_loopback(socket(AF_INET, SOCK_STREAM, 0), number);
    ON("udp") return to_loopback(socket(AF_INET, SOCK_DGRAM, 0), number);
    ON("udp32") return to_loopback(socket_as_32_bit_program(), number);
    ON("unix") return to_name(socket(AF_UNIX, SOCK_STREAM, 0), argument) != 0;
    ON("bind") return with_name(bind, socket(AF_UNIX, SOCK_STREAM, 0), argument) != 0;
    ON("talk") return talk(argument);
    ON("serve") {
        for (int word = 2; word < count; word++) {
            int server = socket(AF_UNIX, SOCK_STREAM, 0);
            if (with_name(bind, server, words[word]) || listen(server, 9)) return 1;
        }
        return puts("ready"), fflush(stdout), pause();
    }
    ON("pin") return pin(number);
    ON("rename") return rename(argument, words[3]) != 0;
    ON("open-to-empty") return open(argument, O_RDONLY | O_TRUNC) < 0;
    ON("open-under-signals") return open_under_signals(argument);
    ON("datagram") return socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) || to_name(pair[0], argument);
    ON("pair") return socketpair(AF_UNIX, SOCK_STREAM, 0, pair) != 0;
    ON("shm") return shmctl(shmget(IPC_PRIVATE, 1, 0600), IPC_RMID, 0) != 0;
    ON("prlimit") return prlimit(number, RLIMIT_CORE, &(struct rlimit){0, 0}, 0) != 0;
    ON("renice") return setpriority(PRIO_PROCESS, number, 19) != 0;
    ON("lease") return fcntl(open(argument, O_RDONLY), F_SETLEASE, F_RDLCK) != 0;
    ON("truncate") return truncate(argument, 0) != 0;
    ON("touch") return fill((void *)number), 0;
    ON("hold") return hold((void *)number), 0;
    ON("hold-in-a-thread") pthread_create(&thread, 0, hold, (void *)number), pthread_exit(0);
    ON("share") {
        fill((void *)number);
        for (int child = 0; child < 4; child++)
            if (!fork()) return usleep(100000), 0;
        if (!vfork()) usleep(100000), _exit(0);
        while (wait(0) > 0) {}
        return 0;
    }
    ON("threads") {
        while (number--) pthread_create(&thread, 0, idle, 0);
        return idle(0), 0;
    }
    ON("forks") {
        for (pid_t child; number-- && (child = fork()) >= 0;)
            if (!child) return idle(0), 0;
        return 0;
    }
    return 2;
}
