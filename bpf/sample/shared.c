/* What the linked object has one of. */
#include "sample/maps.h"

/* The kernel keeps bpf_probe_read_user and other helpers for programs under such a licence. */
char licence[] SEC("license") = "Dual MIT/GPL";

const volatile struct settings settings = { 0 };
volatile struct control control = { 0 };
