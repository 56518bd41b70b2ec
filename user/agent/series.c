#include "agent/series.h"

#include <string.h>

#include "profile/requests.h"
#include "view/select.h"

/* Pyroscope takes 30 labels, and the agent adds up to 10. */
enum {
	MAX_USER_LABELS = 20,
	MAX_PAIR_BYTES = 512,
};

struct labeller {
	const char *user_labels;
	const char **runtimes;
	GRegex *container, *unit, *pod;
	const char *pod_logs;
	/* From list_pods, once a thread has been in a pod. */
	GHashTable *pods;
	/* Those of the thread that was picked last. */
	GString *labels, *process;
};

bool series_parse_labels(char *const *pairs, GString *labels, GError **error)
{
	static const char *const reserved[] = { LABEL_PROCESS, LABEL_CGROUP, "pid",
						"thread",      "tid",        NULL };

	for (guint i = 0; pairs && pairs[i]; i++) {
		g_auto(GStrv) parts = g_strsplit(pairs[i], "=", 2);
		gsize before = labels->len;

		if (!g_regex_match_simple("^[A-Za-z][A-Za-z0-9_]*=.", pairs[i], G_REGEX_RAW, 0))
			return misused(error,
				       "--label takes KEY=VALUE, with letters, digits and _ in the "
				       "key, not '%s'",
				       pairs[i]);
		if (i == MAX_USER_LABELS || strlen(pairs[i]) > MAX_PAIR_BYTES)
			return misused(error, "--label takes up to %d labels of %d bytes each",
				       MAX_USER_LABELS, MAX_PAIR_BYTES);
		if (g_strv_contains(reserved, parts[0]))
			return misused(error,
				       "the label %s is wholestack's own: choose another key",
				       parts[0]);
		labels_add(labels, parts[0], parts[1]);
		if (labels->len == before)
			return misused(error, "the label %s is given twice", parts[0]);
	}
	return true;
}

static char *first_group(const GRegex *pattern, const char *text)
{
	g_autoptr(GMatchInfo) match = NULL;

	return text && g_regex_match(pattern, text, 0, &match) ? g_match_info_fetch(match, 1)
							       : NULL;
}

/* The kubelet keeps a folder NAMESPACE_NAME_UID for each pod. Gives those three words, by uid. */
static GHashTable *list_pods(const char *pod_logs)
{
	GHashTable *pods =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_strfreev);
	g_autoptr(GDir) folder = g_dir_open(pod_logs, 0, NULL);

	for (const char *name; folder && (name = g_dir_read_name(folder));) {
		char **words = g_strsplit(name, "_", 0);

		if (g_strv_length(words) == 3)
			g_hash_table_replace(pods, words[2], words);
		else
			g_strfreev(words);
	}
	return pods;
}

static void add_pod_labels(struct labeller *labeller, const char *cgroup)
{
	g_autofree char *uid = first_group(labeller->pod, cgroup);

	if (!uid)
		return;
	labeller->pods = labeller->pods ?: list_pods(labeller->pod_logs);

	/* In the name of a systemd slice, a dash would mean a parent. */
	char **words = g_hash_table_lookup(labeller->pods, g_strdelimit(uid, "_", '-'));

	if (words) {
		labels_add(labeller->labels, LABEL_NAMESPACE, words[0]);
		labels_add(labeller->labels, LABEL_POD, words[1]);
	}
}

static bool label_thread(uint32_t id, struct thread *thread, void *context)
{
	struct labeller *labeller = context;
	GString *labels = g_string_assign(labeller->labels, labeller->user_labels);
	GString *process = g_string_assign(labeller->process, thread->process_name);
	bool is_kernel = g_str_equal(labeller->runtimes[id], "kernel");
	g_auto(GStrv) recorded = labels_split(thread->labels);
	g_autofree char *cgroup = labels_find(thread->labels, LABEL_CGROUP);
	g_autofree char *container = first_group(labeller->container, cgroup);
	g_autofree char *unit = first_group(labeller->unit, cgroup);
	/* A container's id changes with every release, and a service's name should not. */
	g_autofree char *service = unit && !container && g_str_has_suffix(unit, ".service")
					   ? g_strndup(unit, strlen(unit) - strlen(".service"))
					   : g_strdup(is_kernel ? "kernel" : process->str);

	/* Or there would be a series for each of kworker/3:1, kworker/3:2 and so on. */
	if (is_kernel)
		g_string_truncate(process, strcspn(process->str, "/"));
	labels_add(labels, LABEL_HOST, g_get_host_name());
	labels_add(labels, LABEL_SERVICE, service);
	labels_add(labels, LABEL_RUNTIME, labeller->runtimes[id]);
	labels_add(labels, LABEL_CONTAINER, container);
	labels_add(labels, LABEL_UNIT, unit);
	add_pod_labels(labeller, cgroup);
	for (char **own = recorded; *own; own += 2)
		labels_add(labels, own[0], own[1]);
	thread->process_name = process->str;
	thread->labels = labels->str;
	return true;
}

struct profile *series_label(const struct profile *profile, const char *user_labels,
			     const char *pod_logs)
{
	/* The innermost of each. Docker, containerd, CRI-O and Podman all use 64 hex digits. */
	g_autoptr(GRegex) container = g_regex_new("^.*[/:-]([0-9a-f]{64})(?:[./]|$)", 0, 0, NULL);
	g_autoptr(GRegex) unit = g_regex_new("^.*/([^/]+\\.(?:service|scope))(?:/|$)", 0, 0, NULL);
	g_autoptr(GRegex) pod = g_regex_new("^.*[/-]pod([0-9a-f_-]{32,36})(?:[./:]|$)", 0, 0, NULL);
	g_autofree const char **runtimes = profile_runtimes(profile);
	g_autoptr(GString) labels = g_string_new(NULL);
	g_autoptr(GString) process = g_string_new(NULL);
	struct labeller labeller = { user_labels, runtimes, container,
				     unit,        pod,      pod_logs ?: "/var/log/pods",
				     NULL,        labels,   process };
	struct profile *labelled =
		profile_select(profile, &(struct selection){ label_thread, &labeller });

	g_clear_pointer(&labeller.pods, g_hash_table_unref);
	return labelled;
}

struct trimmer {
	bool with_threads;
	GString *labels;
};

static bool trim_thread(G_GNUC_UNUSED uint32_t id, struct thread *thread, void *context)
{
	const struct trimmer *trimmer = context;
	g_auto(GStrv) parts = labels_split(thread->labels);

	g_string_truncate(trimmer->labels, 0);
	for (char **part = parts; *part; part += 2)
		if (!g_str_equal(*part, LABEL_CGROUP) && !g_str_equal(*part, LABEL_REQUEST_ID))
			labels_add(trimmer->labels, part[0], part[1]);
	if (!trimmer->with_threads)
		*thread = (struct thread){ .process_name = thread->process_name };
	thread->labels = trimmer->labels->str;
	return true;
}

struct profile *series_for_server(const struct profile *profile, bool with_threads)
{
	g_autoptr(GString) labels = g_string_new(NULL);
	struct trimmer trimmer = { with_threads, labels };
	/* Inlined native frames are there only if the user asked for lines. */
	struct view_options mixed = { VIEW_MIXED, .lines = true };

	return profile_select(profile, &(struct selection){ trim_thread, &trimmer, &mixed });
}

GPtrArray *series_list(const struct profile *profile)
{
	GPtrArray *series = g_ptr_array_new();

	for (guint i = 0; i < profile->threads->len; i++) {
		guint at = 0;

		while (at < series->len &&
		       !series_same(series->pdata[at], profile_thread(profile, i)))
			at++;
		if (at == series->len)
			g_ptr_array_add(series, profile->threads->pdata[i]);
	}
	return series;
}

char **series_labels(const struct thread *thread)
{
	g_autoptr(GString) labels = g_string_new(thread->labels);

	labels_add(labels, LABEL_PROCESS, thread->process_name);
	return labels_split(labels->str);
}
