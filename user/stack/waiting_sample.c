#include "stack/waiting_sample.h"

#include <string.h>

#include "stack/record_sink.h"

/* Not GBytes, whose count of references ThreadSanitizer cannot see. */
struct page {
	_Atomic unsigned references;
	char bytes[PAGE_BYTES];
};

static struct page *page_new(const char *bytes)
{
	struct page *page = g_new(struct page, 1);

	page->references = 1;
	memcpy(page->bytes, bytes, PAGE_BYTES);
	return page;
}

static struct page *page_acquire(struct page *page)
{
	page->references++;
	return page;
}

static void page_release(gpointer page)
{
	if (!--((struct page *)page)->references)
		g_free(page);
}

static const char *page_at(const GPtrArray *pages, guint index)
{
	return ((const struct page *)pages->pdata[index])->bytes;
}

GPtrArray *stack_pages_new(void)
{
	return g_ptr_array_new_with_free_func(page_release);
}

static size_t page_offset(const struct raw_stack *sample, guint index)
{
	return raw_stack_bytes(sample) + sample->copied_bytes - (index + 1UL) * PAGE_BYTES;
}

size_t waiting_sample_pack(struct waiting_sample *waiting, const struct raw_stack *sample,
			   GPtrArray *earlier)
{
	size_t bytes = raw_stack_bytes(sample);

	*waiting = (struct waiting_sample){ g_memdup2(sample, bytes), stack_pages_new() };
	for (guint i = 0; i < sample->copied_bytes / PAGE_BYTES; i++) {
		const char *page = (const char *)sample + page_offset(sample, i);
		bool is_shared =
			i < earlier->len && memcmp(page, page_at(earlier, i), PAGE_BYTES) == 0;

		g_ptr_array_add(waiting->pages,
				is_shared ? page_acquire(earlier->pdata[i]) : page_new(page));
		bytes += is_shared ? sizeof(gpointer) : PAGE_BYTES;
	}
	g_ptr_array_set_size(earlier, 0);
	for (guint i = 0; i < waiting->pages->len; i++)
		g_ptr_array_add(earlier, page_acquire(waiting->pages->pdata[i]));
	return bytes;
}

struct raw_stack *waiting_sample_unpack(const struct waiting_sample *waiting)
{
	const struct raw_stack *stack = waiting->stack;
	char *sample = g_malloc(raw_stack_bytes(stack) + stack->copied_bytes);

	memcpy(sample, stack, raw_stack_bytes(stack));
	for (guint i = 0; i < waiting->pages->len; i++)
		memcpy(sample + page_offset(stack, i), page_at(waiting->pages, i), PAGE_BYTES);
	return (struct raw_stack *)sample;
}

void waiting_sample_clear(struct waiting_sample *waiting)
{
	g_clear_pointer(&waiting->pages, g_ptr_array_unref);
	g_clear_pointer(&waiting->stack, g_free);
}
