#include "profile/origins.h"

#include "profile/languages.h"

/* In any language. */
#define BUNDLED "^.*/(?:node_modules|vendor)/((?:@[^/]+/)?[^/.]+)"
#define IN_BIN "/(s?bin|exe)/[^/]+$"

/* A language's conventions, compiled when a frame first needs them. */
struct rules {
	const struct conventions *conventions;
	GPtrArray *libraries;
	GRegex *launchers, *top_level, *collector, *compiler;
	/* By the address of a path or a name, its struct origin. */
	GHashTable *known;
};

struct classifier {
	struct origins *origins;
	/* By language, and last for native code. */
	struct rules *rules;
	size_t native;
	GRegex *bundled, *in_bin;
};

static GRegex *compile(const char *pattern)
{
	return pattern ? g_regex_new(pattern, G_REGEX_RAW, 0, NULL) : NULL;
}

static bool matches(const GRegex *pattern, const char *text)
{
	return pattern && g_regex_match(pattern, text, 0, NULL);
}

static struct rules *rules_of(const struct classifier *classifier, size_t language)
{
	const struct conventions *conventions = languages[language].conventions;
	struct rules *rules = &classifier->rules[language];

	if (rules->conventions)
		return rules;
	*rules = (struct rules){ conventions,
				 g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref),
				 compile(conventions->launchers),
				 compile(conventions->top_level),
				 compile(conventions->collector),
				 compile(conventions->compiler),
				 g_hash_table_new_full(NULL, NULL, NULL, g_free) };
	for (const char *const *pattern = conventions->libraries; *pattern; pattern++)
		g_ptr_array_add(rules->libraries, compile(*pattern));
	g_ptr_array_add(rules->libraries, g_regex_ref(classifier->bundled));
	return rules;
}

static void rules_clear(struct rules *rules)
{
	g_clear_pointer(&rules->libraries, g_ptr_array_unref);
	g_clear_pointer(&rules->launchers, g_regex_unref);
	g_clear_pointer(&rules->top_level, g_regex_unref);
	g_clear_pointer(&rules->collector, g_regex_unref);
	g_clear_pointer(&rules->compiler, g_regex_unref);
	g_clear_pointer(&rules->known, g_hash_table_unref);
}

static struct origin apply(const struct classifier *classifier, const struct rules *rules,
			   const char *text)
{
	struct origin origin = { .is_launcher = matches(rules->launchers, text) };

	for (guint i = 0; i < rules->libraries->len && !origin.library; i++) {
		g_autoptr(GMatchInfo) match = NULL;
		g_autofree char *name = g_regex_match(rules->libraries->pdata[i], text, 0, &match)
						? g_match_info_fetch(match, 1)
						: NULL;

		if (name)
			origin.library =
				g_string_chunk_insert_const(classifier->origins->names, name);
	}
	return origin;
}

static struct origin in_language(const struct classifier *classifier, size_t language,
				 const struct frame *frame)
{
	struct rules *rules = rules_of(classifier, language);
	const char *text = rules->conventions->goes_by_name ? frame->name : frame_source(frame);

	if (!g_hash_table_contains(rules->known, text)) {
		struct origin first = apply(classifier, rules, text);

		g_hash_table_insert(rules->known, (gpointer)text, g_memdup2(&first, sizeof(first)));
	}
	return *(struct origin *)g_hash_table_lookup(rules->known, text);
}

static struct origin of_native_code(const struct classifier *classifier, const struct frame *frame)
{
	g_autofree char *file = g_path_get_basename(frame->module);
	g_autofree char *text = g_strjoin(" ", g_strdelimit(file, " ", '_'), frame->name,
					  frame_source(frame), NULL);

	return apply(classifier, rules_of(classifier, classifier->native), text);
}

/* Another tool's frame may be of any language. Without a file, only a name can tell. */
static struct origin of_foreign_code(const struct classifier *classifier, const struct frame *frame)
{
	for (size_t i = 0; i < classifier->native; i++) {
		struct origin origin =
			*frame_source(frame) || languages[i].conventions->goes_by_name
				? in_language(classifier, i, frame)
				: (struct origin){ 0 };

		if (origin.library)
			return origin;
	}
	return *frame->module || *frame_source(frame) ? of_native_code(classifier, frame)
						      : (struct origin){ 0 };
}

static struct origin of_language_code(const struct classifier *classifier,
				      const struct frame *frame)
{
	size_t language = 0;

	while (language < classifier->native &&
	       !g_str_equal(languages[language].name, frame->module))
		language++;
	if (language == classifier->native)
		return of_foreign_code(classifier, frame);

	struct origin origin = in_language(classifier, language, frame);
	const struct rules *rules = rules_of(classifier, language);
	bool is_top_level =
		frame->flags & FRAME_NEEDS_FILE || matches(rules->top_level, frame->name);

	origin.is_builtin = rules->conventions->has_builtins &&
			    (!*frame_source(frame) || (!frame->first_line && !is_top_level));
	origin.is_launcher |= origin.is_builtin ||
			      (is_top_level && matches(classifier->in_bin, frame_source(frame)));
	if (origin.is_builtin && !origin.library)
		origin.library =
			g_string_chunk_insert_const(classifier->origins->names, "(built in)");
	return origin;
}

static enum work work_of(const struct classifier *classifier, const char *name)
{
	for (size_t i = 0; i < classifier->native; i++) {
		if (matches(rules_of(classifier, i)->collector, name))
			return WORK_OF_COLLECTOR;
		if (matches(rules_of(classifier, i)->compiler, name))
			return WORK_OF_COMPILER;
	}
	return WORK_OF_PROGRAM;
}

static struct origin classify(const struct classifier *classifier, const struct frame *frame)
{
	if (frame->kind == FRAME_LANGUAGE)
		return of_language_code(classifier, frame);
	if (frame->kind == FRAME_MARK && g_str_equal(frame->name, "[gc]"))
		return (struct origin){ .work = WORK_OF_COLLECTOR };
	if (frame->kind != FRAME_NATIVE)
		return (struct origin){ 0 };
	/* Generated code with no name is in no file. */
	if (!*frame->module || frame->flags & FRAME_INTERPRETER)
		return (struct origin){
			g_string_chunk_insert_const(classifier->origins->names,
						    *frame->module ? frame->module : frame->name),
			.is_launcher = true, .work = work_of(classifier, frame->name)
		};
	return of_native_code(classifier, frame);
}

struct origins *origins_new(const struct profile *profile)
{
	struct origins origins = { g_new(struct origin, profile->frames->len),
				   g_new(enum work, profile->threads->len),
				   g_string_chunk_new(1 << 10) };
	g_autoptr(GRegex) bundled = compile(BUNDLED);
	g_autoptr(GRegex) in_bin = compile(IN_BIN);
	struct classifier classifier = { &origins, .bundled = bundled, .in_bin = in_bin };

	while (languages[classifier.native].name)
		classifier.native++;
	classifier.rules = g_new0(struct rules, classifier.native + 1);
	for (guint i = 0; i < profile->frames->len; i++)
		origins.frames[i] = classify(&classifier, profile_frame(profile, i));
	for (guint i = 0; i < profile->threads->len; i++)
		origins.threads[i] = work_of(&classifier, profile_thread(profile, i)->name);
	for (size_t i = 0; i <= classifier.native; i++)
		rules_clear(&classifier.rules[i]);
	g_free(classifier.rules);
	return g_memdup2(&origins, sizeof(origins));
}

void origins_free(struct origins *origins)
{
	g_free(origins->frames);
	g_free(origins->threads);
	g_string_chunk_free(origins->names);
	g_free(origins);
}

GRegex *serials_pattern(void)
{
	g_autoptr(GString) any = g_string_new(NULL);

	for (const struct language *language = languages; language->name; language++)
		if (language->conventions->serials)
			g_string_append_printf(any, "%s%s", any->len ? "|" : "",
					       language->conventions->serials);
	return compile(any->str);
}
