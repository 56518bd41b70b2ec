/* A python linked to libpython. Without PIE, it moves the variables that it names into itself. */
extern char PyCode_Type[];
int Py_BytesMain(int argc, char **argv);

char *volatile moved;

int main(int argc, char **argv)
{
	moved = PyCode_Type;
	return Py_BytesMain(argc, argv);
}
