#!/usr/bin/perl
# Goes in and out of XS subs in every way. The argument is the library built from Native.xs.
use strict;
use warnings;
use DynaLoader;
use Here       qw(spin cpu_time);
use List::Util qw(first min max);

my ( $library, $damage ) = @ARGV;
my $boot = DynaLoader::dl_find_symbol( DynaLoader::dl_load_file($library), 'boot_Native' );
DynaLoader::dl_install_xsub( 'Native::bootstrap', $boot )->('Native');

sub direct       { Native::spin();                            return }
sub aliased      { Native::alias();                           return }
sub as_method    { Native->alias;                             return }
sub by_reference { my $code = \&Native::alias; $code->();     return }
sub jumping      { goto &Native::spin }
sub by_goto      { jumping();                                 return }
sub destroying   { bless [], 'Native';                        return }
sub inner        { eval { Native::alias(); 1 } or die "$@\n"; return }
sub middle       { Native::call_in_eval( \&inner );           return }
sub calling_back { Native::call( \&middle );                  return }
sub evaluating   { Native::call('middle()');                  return }
sub comparing    { return Native::call( \&direct ) // 0 }
sub compare      { return first { comparing() } 1 }
sub sorting      { my @sorted = sort { compare() // 0 } 1, 2; return }
sub damaged      { Native::damage_and_spin($damage);          return }

# One C function is behind both min and max.
sub least {
    my @numbers = 1 .. 5000;
    my $end     = cpu_time() + 0.1;
    min(@numbers) while cpu_time() < $end;
    return;
}

sub greatest {
    my @numbers = 1 .. 5000;
    my $end     = cpu_time() + 0.1;
    max(@numbers) while cpu_time() < $end;
    return;
}

# Long enough for the profiler to have read every library.
Native::spin() for 1 .. 2;
damaged() if $damage;
direct();
aliased();
as_method();
by_reference();
by_goto();
destroying();
calling_back();
evaluating();
sorting();
least();
greatest();
