/* Native code for Python to load. It declares what it uses, so as to suit every version. */
#include <stdint.h>
#include <time.h>

void *PyObject_CallNoArgs(void *callable);
void Py_DecRef(void *object);
void *PyThreadState_Swap(void *state);
void *Py_NewInterpreter(void);
void Py_EndInterpreter(void *state);
int PyRun_SimpleStringFlags(const char *source, void *flags);

static int64_t used_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

void extension_burn(int milliseconds)
{
	for (int64_t end = used_ns() + (int64_t)milliseconds * 1000000; used_ns() < end;)
		for (volatile int i = 0; i < 1000; i++)
			;
}

void extension_call(void *callable)
{
	Py_DecRef(PyObject_CallNoArgs(callable));
}

void extension_run_in_subinterpreter(const char *source)
{
	void *caller = PyThreadState_Swap(NULL);
	void *guest = Py_NewInterpreter();

	PyRun_SimpleStringFlags(source, NULL);
	Py_EndInterpreter(guest);
	PyThreadState_Swap(caller);
}

void extension_scribble(volatile uint64_t *word, uint64_t value)
{
	uint64_t kept = *word;

	*word = value;
	extension_burn(3);
	*word = kept;
}
