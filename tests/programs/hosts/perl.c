/* An application with an XS sub of its own, linked to libperl.a. */
#define PERL_NO_GET_CONTEXT
#include <EXTERN.h>
#include <perl.h>

#include <XSUB.h>

#include "host.h"

static void callback(pTHX_ __attribute__((unused)) CV *sub)
{
	dXSARGS;

	crunch();
	XSRETURN(items);
}

KEPT int serve(PerlInterpreter *my_perl)
{
	return call_argv("work", G_DISCARD, (char *[]){ NULL }) != 0;
}

int main(int argc, char **argv, char **env)
{
	PERL_SYS_INIT3(&argc, &argv, &env);

	PerlInterpreter *my_perl = perl_alloc();

	perl_construct(my_perl);
	perl_parse(my_perl, NULL, 3, (char *[]){ "", "-e", "sub work { callback(); 1 }", NULL },
		   NULL);
	newXS("main::callback", callback, __FILE__);
	return serve(my_perl) + perl_destruct(my_perl);
}
