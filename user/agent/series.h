/* The labels that the agent gives each process. Threads with the same ones make up a series. */
#pragma once

#include "base/failure.h"
#include "profile/labels.h"

#define LABEL_HOST "host"
#define LABEL_RUNTIME "runtime"
#define LABEL_CONTAINER "container_id"
#define LABEL_UNIT "systemd_unit"
#define LABEL_SERVICE "service_name"
#define LABEL_POD "k8s_pod"
#define LABEL_NAMESPACE "k8s_namespace"

enum {
	/* A server keeps a series for each. */
	MAX_ENDPOINT_LABELS = 200
};

/* Adds the user's KEY=VALUE pairs to the labels. */
bool series_parse_labels(char *const *pairs, GString *labels, GError **error);

/*
 * A copy in which each thread has the user's labels, and then those that they do not replace.
 * pod_logs is the kubelet's folder of that name, or NULL for the usual one.
 */
struct profile *series_label(const struct profile *profile, const char *user_labels,
			     const char *pod_logs);

/* What a server gets: the mixed view's frames, and no cgroup paths or ids of requests. Threads may
 * be merged. */
struct profile *series_for_server(const struct profile *profile, bool with_threads);

/* A thread of each series, as const struct thread. The caller frees the array. */
GPtrArray *series_list(const struct profile *profile);

/* Both must be of one profile. */
static inline bool series_same(const struct thread *a, const struct thread *b)
{
	return a->process_name == b->process_name && a->labels == b->labels;
}

/* The labels with the process among them, as labels_split gives them. */
char **series_labels(const struct thread *thread);
