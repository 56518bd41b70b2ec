#include "support/browser.h"

#include <json.h>
#include <unistd.h>

static struct child browser;
static char *folder;
static const char *session;
static struct json_object *last_message;
static bool loaded, is_shared;

static const char *at(const char *pointer)
{
	struct json_object *value;

	return json_pointer_get(last_message, pointer, &value) == 0 && value
		       ? g_intern_string(json_object_get_string(value))
		       : "";
}

static void read_message(void)
{
	g_autofree char *text = NULL;
	size_t size = 0;

	ck_assert_msg(getdelim(&text, &size, '\0', browser.out) > 0, "Chromium ended: %.2000s",
		      run("cat %s/log", folder).out);
	json_object_put(last_message);
	last_message = json_tokener_parse(text);
}

static void receive(void)
{
	read_message();

	const char *method = at("/method");
	bool is_logged = g_str_equal(method, "Log.entryAdded") ||
			 g_str_equal(method, "Runtime.consoleAPICalled");

	ck_assert_msg(!*at("/error") && !*at("/result/exceptionDetails") &&
			      !*at("/params/exceptionDetails") && !(is_shared && is_logged),
		      "%.2000s", at(""));
	ck_assert_str_ne(method, "Page.javascriptDialogOpening");
	loaded |= g_str_equal(method, "Page.loadEventFired");
}

static void send_request(const char *method, const char *parameters)
{
	static int id;

	fprintf(browser.in, "{\"id\":%d,\"method\":\"%s\",", ++id, method);
	if (session)
		fprintf(browser.in, "\"sessionId\":\"%s\",", session);
	fprintf(browser.in, "\"params\":%s}%c", parameters, '\0');
	fflush(browser.in);
}

/* Waits for the answer, which `at` then reads. */
static void G_GNUC_PRINTF(2, 3) call(const char *method, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *parameters = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	send_request(method, parameters);
	do
		receive();
	while (!*at("/id"));
}

static const char *quoted(const char *text)
{
	struct json_object *string = json_object_new_string(text);
	const char *result = g_intern_string(json_object_to_json_string(string));

	json_object_put(string);
	return result;
}

static void start(void)
{
	folder = g_dir_make_tmp("wholestack-browser-XXXXXX", NULL);
	browser = child_start(
		"chromium --headless --remote-debugging-pipe --window-size=1280,800 --disable-gpu "
		"--disable-quic --no-first-run --disable-background-networking --disable-sync "
		"--disable-component-update --user-data-dir=%s/data %s 3<&0 4>&1 >%s/log 2>&1",
		folder, geteuid() == 0 ? "--no-sandbox" : "", folder);
	call("Target.createTarget", "{\"url\":\"about:blank\"}");
	call("Target.attachToTarget", "{\"targetId\":\"%s\",\"flatten\":true}",
	     at("/result/targetId"));
	session = at("/result/sessionId");
	browser_eval(
		"new Promise(done => document.readyState == 'complete' ? done() : onload = done)");
	call("Page.enable", "{}");
	call("Runtime.enable", "{}");
	call("Log.enable", "{}");
	call("Performance.enable", "{\"timeDomain\":\"threadTicks\"}");
	call("Emulation.setFocusEmulationEnabled", "{\"enabled\":true}");
	call("Network.enable", "{}");
	call("Network.setBlockedURLs", "{\"urls\":[\"http://*\",\"https://*\"]}");
}

static void wait_for_load(void)
{
	while (!loaded)
		receive();
}

void browser_open(const char *url)
{
	if (!session)
		start();
	loaded = false;
	call("Page.navigate", "{\"url\":%s}", quoted(url));
	/* A change of the fragment alone loads nothing. */
	if (*at("/result/loaderId"))
		wait_for_load();
}

void browser_reload(void)
{
	loaded = false;
	call("Page.reload", "{}");
	wait_for_load();
}

void browser_close(void)
{
	session = NULL;
	send_request("Browser.close", "{}");
	do
		read_message();
	while (!*at("/id"));
	child_finish(&browser, 0);
	run("rm -rf %s", folder);
	g_free(folder);
}

/* Skips whatever the last test's process left unread, which may begin with half a message. */
static void catch_up(void)
{
	g_autofree char *word = g_strdup_printf("process %d", getpid());
	g_autofree char *parameters = g_strdup_printf("{\"expression\":\"'%s'\"}", word);

	send_request("Runtime.evaluate", parameters);
	do
		read_message();
	while (!g_str_equal(at("/result/result/value"), word));
}

static void start_test(void)
{
	catch_up();
	browser_open("about:blank");
	browser_resize(1280, 800);
	browser_prefer("light");
}

static void finish_tests(void)
{
	catch_up();
	browser_close();
}

/* What the test's last action has logged arrives before the answer. */
static void finish_test(void)
{
	browser_settle();
}

void browser_share(TCase *tests)
{
	is_shared = true;
	tcase_add_unchecked_fixture(tests, start, finish_tests);
	tcase_add_checked_fixture(tests, start_test, finish_test);
}

void browser_settle(void)
{
	browser_eval("new Promise(done => requestAnimationFrame(() => "
		     "requestAnimationFrame(() => setTimeout(done))))");
}

void browser_resize(int width, int height)
{
	call("Emulation.setDeviceMetricsOverride",
	     "{\"width\":%d,\"height\":%d,\"deviceScaleFactor\":1,\"mobile\":false}", width,
	     height);
	browser_wait("innerWidth == %d && innerHeight == %d", width, height);
	browser_settle();
}

void browser_prefer(const char *scheme)
{
	call("Emulation.setEmulatedMedia",
	     "{\"features\":[{\"name\":\"prefers-color-scheme\",\"value\":\"%s\"}]}", scheme);
}

double browser_busy_ms(void)
{
	g_autofree char *name = NULL, *value = NULL;

	call("Performance.getMetrics", "{}");
	for (int i = 0; !name || !g_str_equal(at(name), "TaskDuration"); i++) {
		g_free(name);
		g_free(value);
		name = g_strdup_printf("/result/metrics/%d/name", i);
		value = g_strdup_printf("/result/metrics/%d/value", i);
		ck_assert_str_ne(at(name), "");
	}
	return 1000 * g_ascii_strtod(at(value), NULL);
}

const char *browser_clipboard(void)
{
	const char *own = session;

	session = NULL;
	call("Browser.grantPermissions", "{\"permissions\":[\"clipboardReadWrite\"]}");
	session = own;
	return browser_eval("navigator.clipboard.readText()");
}

const char *browser_eval(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *expression = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	call("Runtime.evaluate", "{\"expression\":%s,\"awaitPromise\":true}", quoted(expression));
	return at("/result/result/value");
}

const char *browser_text(const char *selector)
{
	return browser_eval("document.querySelector(%s).innerText", quoted(selector));
}

void browser_wait(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *condition = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	browser_eval(
		"new Promise(function poll(done) { (%s) ? done() : setTimeout(poll, 10, done) })",
		condition);
}

struct point browser_locate(const char *selector, const char *text, double across, int down)
{
	const char *found = browser_eval(
		"(found => { if (!found) return ''; found.scrollIntoView({ block: 'nearest' });"
		"const box = found.getBoundingClientRect();"
		"return `${box.x + box.width * %f} ${box.y + %d}` })"
		"([...document.querySelectorAll(%s)].find(one => "
		"one.getClientRects().length && one.textContent.includes(%s)))",
		across, down, quoted(selector), quoted(text));
	char *rest;
	double x = g_ascii_strtod(found, &rest);

	ck_assert_msg(*found, "no %s with '%s' is shown", selector, text);
	return (struct point){ x, g_ascii_strtod(rest, NULL) };
}

static void send_mouse(const char *type, struct point point, const char *button)
{
	call("Input.dispatchMouseEvent",
	     "{\"type\":\"%s\",\"x\":%f,\"y\":%f,\"button\":\"%s\",\"clickCount\":1}", type,
	     point.x, point.y, button);
}

void browser_point(struct point point)
{
	send_mouse("mouseMoved", point, "none");
}

void browser_drag(struct point from, struct point to)
{
	browser_point(from);
	send_mouse("mousePressed", from, "left");
	if (from.x != to.x || from.y != to.y)
		send_mouse("mouseMoved", to, "left");
	send_mouse("mouseReleased", to, "left");
}

void browser_click(const char *selector, const char *text)
{
	struct point point = browser_locate(selector, text, 0.5, 8);

	browser_drag(point, point);
}

void browser_press(const char *key)
{
	/* The browser's own actions go by these codes. */
	static const struct {
		const char *key, *text;
		int code;
	} special[] = { { "Tab", "", 9 }, { "Enter", "\r", 13 }, { "Escape", "", 27 } };
	bool has_shift = g_str_has_prefix(key, "Shift+");
	const char *name = has_shift ? key + strlen("Shift+") : key;
	const char *text = strlen(key) == 1 ? key : "";
	int code = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(special); i++) {
		if (g_str_equal(name, special[i].key)) {
			text = special[i].text;
			code = special[i].code;
		}
	}
	call("Input.dispatchKeyEvent",
	     "{\"type\":\"keyDown\",\"key\":%s,\"text\":%s,\"windowsVirtualKeyCode\":%d,"
	     "\"modifiers\":%d}",
	     quoted(name), quoted(text), code, has_shift ? 8 : 0);
	call("Input.dispatchKeyEvent", "{\"type\":\"keyUp\",\"key\":%s}", quoted(name));
}

void browser_type(const char *text)
{
	for (; *text; text++)
		browser_press((char[]){ *text, '\0' });
}

void browser_paste(const char *text)
{
	call("Input.insertText", "{\"text\":%s}", quoted(text));
}
