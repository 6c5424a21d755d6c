/* The least that a runner must do. Each line of stdin is a job: commands separated by ';', words by spaces.
   A last word of `<FILE` gives a command its input. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void run(char *command) {
  char *words[32], output[4096];
  int count = 0, ends[2], status;
  pid_t child;
  posix_spawn_file_actions_t actions;
  while ((words[count] = strsep(&command, " "))) count++;
  if (pipe2(ends, O_CLOEXEC)) exit(1);
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], 1);
  if (words[count - 1][0] == '<') {
    posix_spawn_file_actions_addopen(&actions, 0, words[count - 1] + 1, O_RDONLY, 0);
    words[count - 1] = NULL;
  }
  if (posix_spawn(&child, words[0], &actions, NULL, words, environ)) exit(1);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  while (read(ends[0], output, sizeof output) > 0) continue;
  close(ends[0]);
  if (waitpid(child, &status, 0) < 0 || status) exit(1);
}

static void *take_jobs(void *unused) {
  char line[4096];
  while (fgets(line, sizeof line, stdin)) {
    char *rest = line;
    line[strcspn(line, "\n")] = 0;
    while (rest) run(strsep(&rest, ";"));
  }
  return unused;
}

int main(void) {
  pthread_t other;
  pthread_create(&other, NULL, take_jobs, NULL);
  take_jobs(NULL);
  return pthread_join(other, NULL);
}
