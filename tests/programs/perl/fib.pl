#!/usr/bin/perl
# Known numbers of calls, and a sleep whose time must go to the sub that an exception lands in.
use strict;
use warnings;
use List::Util  qw(max);
use Time::HiRes qw(time);

sub fib {
    my ($number) = @_;
    return $number < 2 ? $number : fib( $number - 1 ) + fib( $number - 2 );
}

sub thrower {
    my ($depth) = @_;
    die "out\n" if !$depth;
    return thrower( $depth - 1 );
}

sub catcher {
    eval { thrower(5) } and return;
    my $start = time;
    select undef, undef, undef, 0.2;    ## no critic (ProhibitSleepViaSelect)
    printf "%d\n", ( time - $start ) * 1e6;
    return;
}

sub landing { return max(@_) }    ## no critic (RequireArgUnpacking)
sub jumper  { goto &landing }

fib(18);
catcher();
jumper( $_, 1 ) for 1 .. 25;
