#!/usr/bin/perl
# Stays half way into a call, and prints the lines of the callee and of the call. The argument is
# the library built from Native.xs.
use strict;
use warnings;
use DynaLoader;

my $boot = DynaLoader::dl_find_symbol( DynaLoader::dl_load_file(shift), 'boot_Native' );
DynaLoader::dl_install_xsub( 'Native::bootstrap', $boot )->('Native');

sub callee  { return __LINE__ }
sub calling { Native::half_call( \&callee ); return __LINE__ }

# Long enough for the profiler to have read every library.
Native::spin() for 1 .. 2;
my $call = calling();
print callee(), " $call\n";
