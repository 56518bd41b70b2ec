/* The copies of a spool's parcels on disk: a file for each, which holds its bytes as they are sent.
 */
#pragma once

#include "agent/destination.h"

/* Makes the folder if need be. It does not wait for the disk. */
bool spool_file_write(const char *folder, const struct parcel *parcel, GError **error);
void spool_file_remove(const char *folder, const struct parcel *parcel);

/* The folder's parcels, which the caller frees. Damaged files are deleted and counted. */
GPtrArray *spool_files_read(const char *folder, unsigned *damaged);
