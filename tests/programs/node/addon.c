/* A native add-on. Node-API is the same in every version, so the little that it uses is declared
 * here. */
#include <stdbool.h>
#include <stddef.h>
#include <time.h>
#include <unistd.h>

typedef struct environment *napi_env;
typedef struct value *napi_value;
typedef struct call *napi_callback_info;
typedef napi_value napi_callback(napi_env env, napi_callback_info call);

int napi_get_cb_info(napi_env env, napi_callback_info call, size_t *count, napi_value *arguments,
		     napi_value *receiver, void **data);
int napi_call_function(napi_env env, napi_value receiver, napi_value function, size_t count,
		       const napi_value *arguments, napi_value *result);
int napi_get_value_string_utf8(napi_env env, napi_value value, char *text, size_t room,
			       size_t *length);
int napi_create_double(napi_env env, double number, napi_value *result);
int napi_create_function(napi_env env, const char *name, size_t length, napi_callback *callback,
			 void *data, napi_value *result);
int napi_set_named_property(napi_env env, napi_value object, const char *name, napi_value value);

static napi_value first_argument(napi_env env, napi_callback_info call)
{
	napi_value argument;

	napi_get_cb_info(env, call, &(size_t){ 1 }, &argument, NULL, NULL);
	return argument;
}

static napi_value call_back(napi_env env, napi_callback_info call)
{
	napi_value function = first_argument(env, call), result = NULL;

	return napi_call_function(env, function, function, 0, NULL, &result) ? NULL : result;
}

/* With none of Node's own JavaScript above the system call. */
static napi_value say(napi_env env, napi_callback_info call)
{
	char text[1 << 14];
	size_t length = 0;
	napi_value written;

	napi_get_value_string_utf8(env, first_argument(env, call), text, sizeof(text), &length);
	text[length] = '\n';
	napi_create_double(env, (double)write(STDOUT_FILENO, text, length + 1), &written);
	return written;
}

static napi_value thread_seconds(napi_env env, __attribute__((unused)) napi_callback_info call)
{
	struct timespec now;
	napi_value seconds;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	napi_create_double(env, (double)now.tv_sec + (double)now.tv_nsec / 1e9, &seconds);
	return seconds;
}

static void add(napi_env env, napi_value exports, const char *name, napi_callback *callback)
{
	napi_value function;

	napi_create_function(env, NULL, 0, callback, NULL, &function);
	napi_set_named_property(env, exports, name, function);
}

napi_value napi_register_module_v1(napi_env env, napi_value exports)
{
	add(env, exports, "callBack", call_back);
	add(env, exports, "say", say);
	add(env, exports, "threadSeconds", thread_seconds);
	return exports;
}
