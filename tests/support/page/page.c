#include "support/page/page.h"

enum {
	LEVEL_PIXELS = 20
};

static uint32_t add_sketched_frame(struct profile *profile, const char *text)
{
	g_auto(GStrv) parts = g_regex_split_simple("(@+)(.*):(\\d+)$", text, 0, 0);
	struct frame frame = { *text == '[' ? FRAME_MARK : FRAME_NATIVE, .name = parts[0] };

	if (parts[1]) {
		const char *name = strrchr(parts[2], '/');

		frame.kind = FRAME_LANGUAGE;
		frame.module = "ruby";
		frame.path = parts[2];
		frame.file = name ? name + 1 : frame.path;
		frame.line = g_ascii_strtoull(parts[3], NULL, 10);
		frame.first_line = g_str_equal(parts[1], "@");
	}
	return profile_add_frame(profile, &frame);
}

struct profile *sketched_profile(const struct sketch *sketches)
{
	struct profile *profile = profile_new("cpu", &(struct value_type){ "samples", "count" }, 1);

	profile->period_ns = 10000000;
	for (const struct sketch *sketch = sketches; sketch->stack; sketch++) {
		g_auto(GStrv) frames = g_strsplit(sketch->stack, ";", -1);
		g_autofree uint32_t *ids = g_new(uint32_t, g_strv_length(frames));
		g_autofree char *name = g_strdup_printf("worker %u", sketch->tid);
		uint32_t depth = 0;

		for (; frames[depth]; depth++)
			ids[depth] = add_sketched_frame(profile, frames[depth]);
		profile_add_sample(profile,
				   profile_add_thread(profile, &(struct thread){ 1, sketch->tid,
										 "app", name }),
				   profile_add_stack(profile, ids, depth), &sketch->value);
	}
	return profile;
}

const char *page_from(const char *format, ...)
{
	static int pages;
	g_autofree char *name = g_strdup_printf("page-%d.html", pages++);
	g_autofree char *url = g_filename_to_uri(scratch_path(name), NULL, NULL);
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *command = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	run_ok(WHOLESTACK " %s -o %s", command, scratch_path(name));
	return g_intern_string(url);
}

const char *page_of(struct profile *profile, const char *options)
{
	return page_from("report %s %s", made_file(profile, "profile.pb.gz"), options);
}

void page_open_shop(const char *event)
{
	browser_open(page_of(made_shop_profile(event), ""));
}

struct point page_frame(double across, int level)
{
	struct point point = browser_locate("#canvas", "", across, LEVEL_PIXELS / 2);

	point.y += level * LEVEL_PIXELS - g_ascii_strtod(browser_eval("graph.scrollTop"), NULL);
	return point;
}

void page_click_frame(double across, int level)
{
	struct point point = page_frame(across, level);

	browser_drag(point, point);
}

const char *page_tip(double across, int level)
{
	browser_point(page_frame(across, level));
	return browser_eval("tip.hidden ? '' : [...tip.children].map(line => line.textContent)"
			    ".join(' · ')");
}

const char *page_colour(double across, int level)
{
	browser_settle();
	/* From a copy, since Chromium advises against reading a canvas that is made for drawing. */
	return browser_eval(
		"(copy => (copy.drawImage(canvas, -Math.floor(canvas.width * %f), graph.scrollTop - %d),"
		"copy.getImageData(0, 0, 1, 1).data.join()))(new OffscreenCanvas(1, 1).getContext('2d'))",
		across, level * LEVEL_PIXELS + 3);
}

const char *page_search(const char *query)
{
	browser_eval("search.focus(), search.select()");
	browser_paste(query);
	return browser_text("#matched");
}

void page_choose(const char *id, const char *start)
{
	browser_eval("document.getElementById('%s').focus()", id);
	browser_type(start);
}

const char *page_lines(const char *selector)
{
	return browser_eval(
		"[...document.querySelectorAll(`%s`)].filter(one => one.getClientRects().length)"
		".map(one => { const walk = document.createTreeWalker(one, NodeFilter.SHOW_TEXT);"
		"let text = ''; while (walk.nextNode()) text += ` ${walk.currentNode.data}`;"
		"return `${text.replace(/ +/g, ' ').trim()}\\n` }).join('')",
		selector);
}

const char *page_rows(void)
{
	return page_lines("#rows tr");
}
