// The program that the tests record. Its first argument picks what it does.
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static char *self;

static pthread_t start(void *(*body)(void *)) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, body, NULL)) exit(99);
    return thread;
}

static void *print_id(void *unused) { printf("%d\n", gettid()); return unused; }
static void *nothing(void *unused) { return unused; }
static void *idle(void *unused) { for (;;) pause(); return unused; }
static void *exec_self(void *unused) { execl(self, self, "serial", "4", NULL); return unused; }

static void serial(int count, void *(*body)(void *)) {
    while (count--) pthread_join(start(body), NULL);
}

static void *nest(void *unused) { serial(100, nothing); return unused; }

static void say_number(int signal) {
    char line[] = {'0' + signal / 10, '0' + signal % 10, '\n'};
    if (write(1, line, sizeof line) < 0) _exit(99);
}

// Prints its pid, then each signal that it catches and each line that it reads.
static void converse(void) {
    struct sigaction action = {.sa_handler = say_number, .sa_flags = SA_RESTART};
    sigfillset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGRTMAX, &action, NULL);
    serial(3, nothing);
    sigset_t old;
    pthread_sigmask(SIG_BLOCK, &action.sa_mask, &old);
    start(idle);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    setlinebuf(stdout);
    printf("%d\n", getpid());
    for (char line[80]; fgets(line, sizeof line, stdin);) fputs(line, stdout);
}

int main(int argc, char **argv) {
    self = argv[0];
    int count = argc > 2 ? atoi(argv[2]) : 0;
#define MODE(name) (!strcmp(argv[1], name))
    if MODE("serial") serial(count, print_id);
    if MODE("abandon") while (count--) start(idle);
    if MODE("converse") converse();
    if MODE("daemon") if (!fork()) { setsid(); converse(); serial(2, print_id); }
    if MODE("nested") {
        while (count--) start(nest);
        pthread_exit(NULL);
    }
    if MODE("crash") {
        prctl(PR_SET_DUMPABLE, 0);
        serial(2, nothing);
        start(idle);
        raise(count);
    }
    if MODE("family") {
        serial(1, nothing);
        prctl(PR_SET_NAME, "odd\n\033\xff name");
        if (!fork()) { serial(2, nothing); return 0; }
        wait(NULL);
        if (!vfork()) { exec_self(NULL); _exit(99); }
        wait(NULL);
    }
    if MODE("exec-from-thread") {
        start(idle);
        serial(1, exec_self);
    }
    // glibc does both with real-time signals.
    if MODE("cancel") {
        pthread_t thread = start(idle);
        return setuid(getuid()) || pthread_cancel(thread) || pthread_join(thread, NULL);
    }
    return 0;
}
