/* Usage: embedder LIBRUBY ARGUMENT... Loads Ruby late, and runs it as the ruby command would. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	void *ruby = dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL);

	if (!ruby)
		return fprintf(stderr, "%s\n", dlerror());

	void (*init_stack)(void *) = dlsym(ruby, "ruby_init_stack");
	void (*init)(void) = dlsym(ruby, "ruby_init");
	void *(*options)(int, char **) = dlsym(ruby, "ruby_options");
	int (*run_node)(void *) = dlsym(ruby, "ruby_run_node");

	init_stack((void *)&ruby);
	init();
	return run_node(options(argc - 1, argv + 1));
}
