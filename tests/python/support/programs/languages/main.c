#define _GNU_SOURCE
#include <assert.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static void *pin(void *unused) {
    cpu_set_t cpus;
    assert(!sched_getaffinity(0, sizeof cpus, &cpus) && !pthread_setaffinity_np(pthread_self(), sizeof cpus, &cpus));
    return unused;
}

int main(void) {
    char name[32], path[] = "/tmp/main-XXXXXX";
    pthread_t thread;
    assert(!pthread_create(&thread, 0, pin, 0) && !pthread_join(thread, 0));
    assert(mkstemp(path) >= 0 && !unlink(path));
    sprintf(name, "/main-%d", getpid());
    sem_t *semaphore = sem_open(name, O_CREAT | O_EXCL, 0600, 1);
    assert(semaphore != SEM_FAILED && !sem_wait(semaphore) && !sem_close(semaphore) && !sem_unlink(name));
    assert(!ftruncate(shm_open(name, O_CREAT | O_EXCL | O_RDWR, 0600), 1) && !shm_unlink(name));
    assert(!mkdir("folder", 0700) && !fclose(fopen("file", "w")) && !rename("file", "folder/file"));
    FILE *file = tmpfile();
    assert(file && fputc('7', file) == '7' && !fseek(file, 0, SEEK_SET));
    printf("%c\n", fgetc(file));
    return fclose(file);
}
