#include "support/browser.h"

#include <json.h>
#include <unistd.h>

/* Each test is a process of its own, with one browser. */
static struct child browser;
static const char *session;
static struct json_object *last_message;
static bool loaded;

static const char *at(const char *pointer)
{
	struct json_object *value;

	return json_pointer_get(last_message, pointer, &value) == 0 && value
		       ? g_intern_string(json_object_get_string(value))
		       : "";
}

static void receive(void)
{
	g_autofree char *text = NULL;
	size_t size = 0;

	ck_assert_msg(getdelim(&text, &size, '\0', browser.out) > 0, "Chromium ended: %.2000s",
		      read_file(scratch_path("chromium.log")));
	json_object_put(last_message);
	last_message = json_tokener_parse(text);
	ck_assert_msg(!*at("/error") && !*at("/result/exceptionDetails") &&
			      !*at("/params/exceptionDetails"),
		      "%.2000s", text);
	ck_assert_str_ne(at("/method"), "Page.javascriptDialogOpening");
	loaded |= g_str_equal(at("/method"), "Page.loadEventFired");
}

/* Waits for the answer, which `at` then reads. */
static void G_GNUC_PRINTF(2, 3) call(const char *method, const char *parameters, ...)
{
	static int id;
	va_list arguments;

	fprintf(browser.in, "{\"id\":%d,\"method\":\"%s\",", ++id, method);
	if (session)
		fprintf(browser.in, "\"sessionId\":\"%s\",", session);
	fputs("\"params\":", browser.in);
	va_start(arguments, parameters);
	vfprintf(browser.in, parameters, arguments);
	va_end(arguments);
	fwrite("}", 2, 1, browser.in);
	fflush(browser.in);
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
	browser = child_start(
		"chromium --headless --remote-debugging-pipe --window-size=1280,800 --disable-gpu "
		"--disable-quic --no-first-run --disable-background-networking --disable-sync "
		"--disable-component-update --user-data-dir=%s %s 3<&0 4>&1 >%s 2>&1",
		scratch_path("chromium"), geteuid() == 0 ? "--no-sandbox" : "",
		scratch_path("chromium.log"));
	call("Target.createTarget", "{\"url\":\"about:blank\"}");
	call("Target.attachToTarget", "{\"targetId\":\"%s\",\"flatten\":true}",
	     at("/result/targetId"));
	session = at("/result/sessionId");
	browser_eval(
		"new Promise(done => document.readyState == 'complete' ? done() : onload = done)");
	call("Page.enable", "{}");
	call("Runtime.enable", "{}");
	call("Network.enable", "{}");
	call("Network.setBlockedURLs", "{\"urls\":[\"http://*\",\"https://*\"]}");
}

void browser_open(const char *url)
{
	if (!session)
		start();
	loaded = false;
	call("Page.navigate", "{\"url\":%s}", quoted(url));
	while (!loaded)
		receive();
}

void browser_close(void)
{
	session = NULL;
	call("Browser.close", "{}");
	child_finish(&browser, 0);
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

void browser_click(const char *selector, double across, int down)
{
	const char *point =
		browser_eval("(box => `\"x\":${box.x + box.width * %f},\"y\":${box.y + %d}`)"
			     "(document.querySelector(%s).getBoundingClientRect())",
			     across, down, quoted(selector));

	for (const char *const *type =
		     (const char *[]){ "mouseMoved", "mousePressed", "mouseReleased", NULL };
	     *type; type++)
		call("Input.dispatchMouseEvent",
		     "{\"type\":\"%s\",%s,\"button\":\"left\",\"clickCount\":1}", *type, point);
}

void browser_press(const char *key)
{
	call("Input.dispatchKeyEvent", "{\"type\":\"keyDown\",\"key\":%s,\"text\":%s}", quoted(key),
	     quoted(key[1] ? "" : key));
	call("Input.dispatchKeyEvent", "{\"type\":\"keyUp\",\"key\":%s}", quoted(key));
}

void browser_type(const char *text)
{
	for (; *text; text++)
		browser_press((char[]){ *text, '\0' });
}
