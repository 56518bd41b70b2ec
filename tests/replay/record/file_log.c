#include "replay/record/file_log.h"

#include <string.h>

#include "replay/code_facts.h"

#define WRAPPED(function) __typeof__(function) __real_##function, __wrap_##function

WRAPPED(elf_file_symbol);
WRAPPED(elf_file_read);
WRAPPED(elf_file_relocation);
WRAPPED(elf_file_got_entry);

static struct file_needs *needs;

void file_log_use(struct file_needs *used)
{
	needs = used;
}

/* What the decoder asks is not needed again. */
static bool is_logging(void)
{
	return needs && !code_facts_are_being_decoded();
}

const struct elf_symbol *__wrap_elf_file_symbol(struct elf_file *file, const char *name)
{
	const struct elf_symbol *symbol = __real_elf_file_symbol(file, name);

	if (symbol && is_logging()) {
		struct elf_symbol copy = *symbol;

		copy.name = g_intern_string(name);
		g_array_append_val(needs->symbols, copy);
		g_array_append_val(needs->functions, copy.address);
	}
	return symbol;
}

size_t __wrap_elf_file_read(const struct elf_file *file, u64 address, void *buffer, size_t size)
{
	size_t count = __real_elf_file_read(file, address, buffer, size);

	if (!count || !is_logging())
		return count;
	g_array_append_vals(needs->data, &(struct address_range){ address, address + count }, 1);
	/* A word may be the address of a function, in a file that needs no relocation for it. */
	if (count == sizeof(u64))
		g_array_append_vals(needs->functions, buffer, 1);
	return count;
}

static const struct elf_relocation *log_relocation(const struct elf_relocation *relocation)
{
	if (relocation && is_logging()) {
		struct elf_relocation copy = *relocation;

		copy.symbol = g_intern_string(relocation->symbol);
		g_array_append_val(needs->relocations, copy);
		g_array_append_val(needs->functions, copy.target);
	}
	return relocation;
}

const struct elf_relocation *__wrap_elf_file_relocation(struct elf_file *file, u64 address)
{
	return log_relocation(__real_elf_file_relocation(file, address));
}

const struct elf_relocation *__wrap_elf_file_got_entry(struct elf_file *file, const char *symbol)
{
	return log_relocation(__real_elf_file_got_entry(file, symbol));
}
