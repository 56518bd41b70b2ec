/* An application with a module of its own, linked to libpython.a. */
#include <Python.h>

#include "host.h"

static PyObject *callback(__attribute__((unused)) PyObject *module,
			  __attribute__((unused)) PyObject *arguments)
{
	crunch();
	return PyLong_FromLong(turns);
}

static PyMethodDef methods[] = { { "callback", callback, METH_NOARGS }, { 0 } };
static PyModuleDef module = { PyModuleDef_HEAD_INIT, "app", .m_methods = methods };

/* Named like the runtime's own functions. */
PyMODINIT_FUNC PyInit_app(void)
{
	return PyModuleDef_Init(&module);
}

static KEPT int serve(void)
{
	return PyRun_SimpleString("import app\ndef work(): app.callback()\nwork()") != 0;
}

int main(void)
{
	PyImport_AppendInittab("app", PyInit_app);
	Py_Initialize();
	return serve() + Py_FinalizeEx();
}
