/*
 * A JIT of one function, at one address. It does what its arguments say, in order:
 *   say=NAME   add the function to its perf map      anew   start that file again
 *   run=MS     run the function for that CPU time    other=MS   the same, from another caller
 *   sh=COMMAND run a command, with $MAP and $ENTRY   wait   print a line, and wait for one
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#ifdef __aarch64__
/* stp fp, lr, [sp, -16]!; mov fp, sp; mov w0, 0x100000; 1: subs w0, w0, 1; b.ne 1b; ldp; ret */
static const unsigned instructions[] = { 0xa9bf7bfd, 0x910003fd, 0x52a00200, 0x71000400,
					 0x54ffffe1, 0xa8c17bfd, 0xd65f03c0 };
#else
/* push rbp; mov rbp, rsp; mov ecx, 0x100000; 1: dec ecx; jnz 1b; pop rbp; ret */
static const unsigned char instructions[] = { 0x55, 0x48, 0x89, 0xe5, 0xb9, 0x00, 0x00, 0x10,
					      0x00, 0xff, 0xc9, 0x75, 0xfc, 0x5d, 0xc3 };
#endif
static void (*generated)(void);

static clock_t after(const char *milliseconds)
{
	return clock() + strtol(milliseconds, NULL, 10) * (CLOCKS_PER_SEC / 1000);
}

static __attribute__((noipa)) void first_caller(clock_t end)
{
	while (clock() < end)
		generated();
}

static __attribute__((noipa)) void other_caller(clock_t end)
{
	while (clock() < end)
		generated();
}

static int write_map(const char *mode, const char *name)
{
	FILE *map = fopen(getenv("MAP"), mode);

	if (map && name)
		fprintf(map, "%s %s\n", getenv("ENTRY"), name);
	return map ? fclose(map) : -1;
}

static int obey(const char *order)
{
	const char *value = strchrnul(order, '=') + 1;

	if (strncmp(order, "say=", 4) == 0)
		return write_map("a", value);
	if (strcmp(order, "anew") == 0)
		return write_map("w", NULL);
	if (strncmp(order, "sh=", 3) == 0)
		return system(value);
	if (strcmp(order, "wait") == 0)
		return puts("waiting") < 0 || fflush(stdout) || getchar() != '\n';
	(strncmp(order, "run=", 4) == 0 ? first_caller : other_caller)(after(value));
	return 0;
}

/* Private or shared; anonymous, zero or memfd; and perhaps huge. */
static void *map_code(const char *kind)
{
	int is_huge = strstr(kind, "huge") != NULL;
	off_t bytes = is_huge ? 2 << 20 : sizeof(instructions);
	int fd = strstr(kind, "zero")    ? open("/dev/zero", O_RDWR)
		 : strstr(kind, "memfd") ? memfd_create("jit", is_huge ? MFD_HUGETLB : 0)
					 : -1;

	if (strstr(kind, "memfd") && ftruncate(fd, bytes))
		exit(1);
	return mmap(NULL, bytes, PROT_READ | PROT_WRITE | PROT_EXEC,
		    (strstr(kind, "shared") ? MAP_SHARED : MAP_PRIVATE) |
			    (fd < 0 ? MAP_ANONYMOUS : 0) | (is_huge ? MAP_HUGETLB : 0),
		    fd, 0);
}

int main(int argc, char **argv)
{
	void *code = map_code(getenv("CODE_IN") ?: "private anonymous");
	char text[64];

	generated = memcpy(code, instructions, sizeof(instructions));
	__builtin___clear_cache(code, (char *)code + sizeof(instructions));
	snprintf(text, sizeof(text), "/tmp/perf-%d.map", getpid());
	setenv("MAP", text, 1);
	snprintf(text, sizeof(text), "%lx %zx", (unsigned long)code, sizeof(instructions));
	setenv("ENTRY", text, 1);
	for (int i = 1; i < argc; i++)
		if (obey(argv[i]) != 0)
			return 1;
	return 0;
}
