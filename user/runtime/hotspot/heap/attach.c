/* HotSpot's attach protocol. It starts to listen when it gets SIGQUIT and finds a certain file. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/printable.h"
#include "runtime/hotspot/heap/jvm.h"

#define SUCCESS "Heap dump file created"

enum {
	LISTEN_SECONDS = 30,
	POLL_US = 5000,
	/* A dump gets the first, and the second for each gigabyte. */
	DUMP_SECONDS = 300,
	DUMP_SECONDS_FOR_GB = 60,
	MAX_ANSWER_BYTES = 1 << 10,
};

static void set_timeout(int fd, int option, time_t seconds)
{
	setsockopt(fd, SOL_SOCKET, option, &(struct timeval){ seconds }, sizeof(struct timeval));
}

/* Only to a socket of the JVM's user, and through no link. Gives -1 otherwise. */
static int connect_to(const struct jvm *jvm)
{
	g_autofree char *name = g_strdup_printf(".java_pid%u", jvm->own_pid);
	int file = openat(jvm->temporary, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);

	if (file < 0)
		return -1;

	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct sockaddr_un address = { AF_UNIX };
	struct stat status;

	g_snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d", file);
	set_timeout(fd, SO_SNDTIMEO, LISTEN_SECONDS);
	if (fd >= 0 &&
	    (fstat(file, &status) || !S_ISSOCK(status.st_mode) || status.st_uid != jvm->uid ||
	     connect(fd, (struct sockaddr *)&address, sizeof(address)))) {
		close(fd);
		fd = -1;
	}
	close(file);
	return fd;
}

/* Without the file, or with another user's, the JVM would print its threads instead. */
static bool ask_to_listen(const struct jvm *jvm, const char *trigger, GError **error)
{
	struct stat status;

	if (jvm->signal_danger)
		return failed(error, "it cannot be attached to, as %s", jvm->signal_danger);
	if (mknodat(jvm->temporary, trigger, S_IFREG | S_IRUSR | S_IWUSR, 0) && errno != EEXIST)
		return failed(error, "it cannot be attached to, as its /tmp cannot be written: %s",
			      g_strerror(errno));
	if (fstatat(jvm->temporary, trigger, &status, AT_SYMLINK_NOFOLLOW) ||
	    status.st_uid != jvm->uid)
		return failed(error, "its /tmp/%s is another user's: remove that", trigger);
	return !syscall(SYS_pidfd_send_signal, jvm->handle, SIGQUIT, NULL, 0) ||
	       failed(error, "it cannot be signalled: %s", g_strerror(errno));
}

static int attach(const struct jvm *jvm, const char *trigger, GError **error)
{
	gint64 deadline = g_get_monotonic_time() + LISTEN_SECONDS * G_TIME_SPAN_SECOND;
	int fd = connect_to(jvm);

	if (fd >= 0 || !ask_to_listen(jvm, trigger, error))
		return fd;
	while ((fd = connect_to(jvm)) < 0 && !process_has_ended(jvm->process) &&
	       g_get_monotonic_time() < deadline)
		g_usleep(POLL_US);
	unlinkat(jvm->temporary, trigger, 0);
	if (fd < 0 && process_has_ended(jvm->process))
		(void)failed(error, "it has exited");
	else if (fd < 0)
		(void)failed(error, "it did not open its socket /tmp/.java_pid%u within %d s",
			     jvm->own_pid, LISTEN_SECONDS);
	return fd;
}

static bool check_peer(const struct jvm *jvm, int fd, GError **error)
{
	struct ucred peer;

	return (!getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) }) &&
		(u32)peer.pid == jvm->pid) ||
	       failed(error, "another process is listening on its socket /tmp/.java_pid%u",
		      jvm->own_pid);
}

/* The protocol's version, the command and three arguments, each ending in NUL. */
static bool send_request(int fd, const char *path, GError **error)
{
	const char *const words[] = { "1", "dumpheap", path, "-live", "" };
	g_autoptr(GString) request = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
		g_string_append_len(request, words[i], (gssize)strlen(words[i]) + 1);
	return send(fd, request->str, request->len, MSG_NOSIGNAL) == (ssize_t)request->len ||
	       failed(error, "it did not take the request: %s", g_strerror(errno));
}

/* Its first line is a status, which is 0 even if the dump failed. */
static bool read_answer(const struct jvm *jvm, int fd, GError **error)
{
	time_t seconds = DUMP_SECONDS + (time_t)(jvm->heap_bytes >> 30) * DUMP_SECONDS_FOR_GB;
	char answer[MAX_ANSWER_BYTES] = { 0 };
	ssize_t count;

	set_timeout(fd, SO_RCVTIMEO, seconds);
	for (size_t size = 0; (count = read(fd, answer + size, sizeof(answer) - 1 - size));
	     size += MAX(count, 0)) {
		if (count < 0 && errno == EAGAIN)
			return failed(error, "it did not finish its dump within %ld s", seconds);
		if (count < 0 && errno != EINTR)
			break;
	}
	if (strstr(answer, SUCCESS))
		return true;

	const char *last_line = strrchr(g_strchomp(answer), '\n');
	g_autofree char *said = printable(last_line ? last_line + 1 : answer);

	return *said ? failed(error, "it could not dump its heap: %s", said)
		     : failed(error, "it exited or hung up before its dump was finished");
}

bool ask_for_dump(const struct jvm *jvm, const struct scratch *scratch, const char *path,
		  GError **error)
{
	int fd = attach(jvm, scratch->trigger, error);

	if (fd < 0)
		return false;

	bool was_dumped = check_peer(jvm, fd, error) && send_request(fd, path, error) &&
			  read_answer(jvm, fd, error);

	close(fd);
	return was_dumped;
}
