#include "base/invoker.h"

#include <glib.h>
#include <unistd.h>

static bool id_from_environment(const char *name, unsigned *id)
{
	const char *text = g_getenv(name);
	guint64 value;

	if (!text || !g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT - 1, &value, NULL))
		return false;
	*id = value;
	return true;
}

bool invoking_user(uid_t *uid, gid_t *gid)
{
	return geteuid() == 0 && id_from_environment("SUDO_UID", uid) &&
	       id_from_environment("SUDO_GID", gid);
}
