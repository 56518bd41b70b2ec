#!/usr/bin/perl
# Spends CPU time in anonymous subs of one package. It prints the line of each one's first
# statement, and its share by the program's own clock.
use strict;
use warnings;
use feature qw(signatures);
no warnings qw(experimental::signatures);    ## no critic (ProhibitNoWarnings)
use Here qw(spin cpu_time);

sub closure {
    my ($seconds) = @_;
    return sub { spin($seconds); return __LINE__ };
}

my @subs = (
    sub { spin(0.05); return __LINE__ },
    sub {
        my $line = __LINE__;
        spin(0.15);
        return $line;
    },
    sub ( $seconds = 0.1 ) { spin($seconds); return __LINE__ },
    sub { my sub inner { return spin(0.1) } inner(); return __LINE__ },
    closure(0.05),
    closure(0.1),
);

my ( %spent, $total );
for my $sub (@subs) {
    my $start = cpu_time();
    my $line  = $sub->();
    $spent{$line} += cpu_time() - $start;
    $total += cpu_time() - $start;
}
printf "%d %f\n", $_, $spent{$_} / $total for sort keys %spent;
