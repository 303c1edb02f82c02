// A worker speaks the protocol on its standard input and output, and a process
// that a file's code starts would inherit both. This gives it an empty input,
// and the worker's standard error for output. Lean then sets up any pipes.
//
// Lean's own C compiler comes without the system's headers.

typedef void hook(void);

int open(const char *, int, ...);
int close(int);
int dup2(int, int);

static void leave_protocol(void) {
  int empty = open("/dev/null", 0);
  dup2(empty, 0);
  close(empty);
  dup2(2, 1);
}

#ifdef __linux__
// glibc keeps pthread_atfork in a static library, which that compiler may lack.
__attribute__((weak)) int __register_atfork(hook *, hook *, hook *, void *);

__attribute__((constructor)) static void install(void) {
  if (__register_atfork) __register_atfork(0, 0, leave_protocol, 0);
}
#else
int pthread_atfork(hook *, hook *, hook *);

__attribute__((constructor)) static void install(void) { pthread_atfork(0, 0, leave_protocol); }
#endif
