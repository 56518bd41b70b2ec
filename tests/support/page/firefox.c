#include "support/page/firefox.h"

#include <arpa/inet.h>
#include <json.h>
#include <sys/stat.h>

#define LISTENING "Listening on port "
#define ELEMENT_KEY "element-6066-11e4-a52e-4f735466cecf"

static struct child firefox;
static FILE *connection;

/* A message is its length, a colon and JSON. The caller frees it. */
static struct json_object *receive(void)
{
	g_autofree char *length = NULL;
	size_t room = 0;

	ck_assert_msg(getdelim(&length, &room, ':', connection) > 0, "Firefox ended");

	size_t size = g_ascii_strtoull(length, NULL, 10);
	g_autofree char *text = g_malloc0(size + 1);

	ck_assert_uint_eq(fread(text, 1, size, connection), size);
	return json_tokener_parse(text);
}

/* Gives the part of the answer at a JSON pointer, or "". */
static const char *G_GNUC_PRINTF(3, 4)
	call(const char *command, const char *pointer, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *parameters = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	g_autofree char *request = g_strdup_printf("[0,1,\"%s\",%s]", command, parameters);

	dprintf(fileno(connection), "%zu:%s", strlen(request), request);

	/* It is [1, id, error, result]. */
	struct json_object *answer = receive(), *value = NULL;

	ck_assert_msg(!json_object_array_get_idx(answer, 2), "%.2000s",
		      json_object_get_string(answer));
	json_pointer_get(json_object_array_get_idx(answer, 3), pointer, &value);

	const char *result = g_intern_string(json_object_get_string(value) ?: "");

	json_object_put(answer);
	return result;
}

static uint16_t wait_for_port(void)
{
	const char *found;

	do
		found = strstr(child_read_line(&firefox), LISTENING);
	while (!found);
	return g_ascii_strtoull(found + strlen(LISTENING), NULL, 10);
}

void firefox_start(void)
{
	const char *home = scratch_path("firefox");
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

	ck_assert_int_eq(mkdir(home, 0700), 0);
	/* With no names to look up, it reaches none of Mozilla's services. */
	write_file(scratch_path("firefox/user.js"), "user_pref('marionette.port', 0);\n"
						    "user_pref('network.dns.disabled', true);\n");
	firefox = child_start("env HOME=%s firefox-esr --headless --marionette --no-remote "
			      "--remote-allow-system-access --profile %s 2>%s/log",
			      home, home, home);

	struct sockaddr_in address = { AF_INET,
				       htons(wait_for_port()),
				       { htonl(INADDR_LOOPBACK) } };

	ck_assert_int_eq(connect(fd, (struct sockaddr *)&address, sizeof(address)), 0);
	connection = fdopen(fd, "r");
	json_object_put(receive());
	call("WebDriver:NewSession", "", "{}");
}

void firefox_finish(void)
{
	call("Marionette:SetContext", "", "{\"value\":\"chrome\"}");
	ck_assert_str_eq(firefox_eval("Services.console.getMessageArray().map(one => one.message)"
				      ".filter(text => text.includes('.html')).join()"),
			 "");
	call("Marionette:Quit", "", "{}");
	fclose(connection);
	child_finish(&firefox, 0);
}

void firefox_open(const char *url)
{
	call("WebDriver:Navigate", "", "{\"url\":\"%s\"}", url);
}

void firefox_back(void)
{
	call("WebDriver:Back", "", "{}");
}

const char *firefox_eval(const char *expression)
{
	g_autofree char *escaped = g_strescape(expression, NULL);

	return call("WebDriver:ExecuteScript", "/value", "{\"script\":\"return %s\",\"args\":[]}",
		    escaped);
}

void firefox_click(const char *selector)
{
	call("WebDriver:ElementClick", "", "{\"id\":\"%s\"}",
	     call("WebDriver:FindElement", "/value/" ELEMENT_KEY,
		  "{\"using\":\"css selector\",\"value\":\"%s\"}", selector));
}

void firefox_type(const char *text)
{
	for (; *text; text++)
		call("WebDriver:PerformActions", "",
		     "{\"actions\":[{\"type\":\"key\",\"id\":\"keys\",\"actions\":["
		     "{\"type\":\"keyDown\",\"value\":\"%c\"},{\"type\":\"keyUp\",\"value\":\"%c\"}]}]}",
		     *text, *text);
}
