#include "support/native/thread_locals.h"

#include <fcntl.h>
#include <unistd.h>

#include "arch_pthread.h"
#include "elf/machine_code.h"
#include "stack/host_walk.h"
#include "support/run.h"

struct places {
	/* At link time. */
	u64 own_variable;
	struct tls_variable tls;
};

static struct places read_places(const char *library)
{
	int fd = open(library, O_RDONLY | O_CLOEXEC);
	g_autoptr(ElfFile) file = elf_file_open(fd, NULL);
	struct access_path path;

	ck_assert_ptr_nonnull(file);
	ck_assert(code_returned_value(file, elf_file_symbol(file, "own_value")->address, &path));
	close(fd);
	return (struct places){ elf_file_symbol(file, "own_variable")->address, path.tls };
}

static void assert_thread(struct walk *w, struct places places, const char *line)
{
	char *rest;

	w->stack.registers.thread_pointer = strtoull(line, &rest, 16);

	u64 pthread = strtoull(rest, &rest, 16);

	w->runtime.bias = strtoull(rest, &rest, 16) - places.own_variable;

	u64 variable = strtoull(rest, &rest, 16), key = strtoull(rest, &rest, 16);
	u64 value = strtoull(rest, NULL, 16);

	ck_assert_uint_eq(pthread_of(w), pthread);
	ck_assert_uint_eq(tls_address(w, places.tls.model, places.tls.value) + places.tls.addend,
			  variable);
	ck_assert_uint_eq(thread_key_value(w, key), value);
	ck_assert_uint_eq(thread_key_value(w, key + 1), 0);
	ck_assert_uint_eq(thread_key_value(w, G_MAXINT32), 0);
	ck_assert(!w->fault);
}

static void assert_threads(const char *program, const char *library, struct places places,
			   int threads, int keys)
{
	struct child child = child_start("%s %s %d %d", program, library, threads, keys);
	struct catalog *catalog = catalog_new(&(struct catalog_hooks){ 0 });
	struct host_walk *host = host_walk_new(catalog, (struct record_sink){ 0 });
	const char *line = child_read_line(&child);
	struct process *process = process_open(child.pid, NULL);

	ck_assert_ptr_nonnull(process);
	for (int i = 0; i < threads; i++)
		assert_thread(host_walk_begin(host, process), places,
			      i ? child_read_line(&child) : line);
	host_walk_free(host);
	process_release(process);
	catalog_free(catalog);
}

/* A lone thread of musl looks most like one of glibc, whose keys past 32 are in another block. */
void assert_thread_locals(const char *program, const char *library, enum tls_model model)
{
	struct places places = read_places(library);

	ck_assert_uint_eq(places.tls.model, model);
	assert_threads(program, library, places, 1, 2);
	assert_threads(program, library, places, 3, 40);
}
