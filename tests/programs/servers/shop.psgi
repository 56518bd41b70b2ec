#!/usr/bin/perl
# A PSGI application, with an endpoint for each way to be slow.
use strict;
use warnings;
use Time::HiRes qw(clock_gettime CLOCK_PROCESS_CPUTIME_ID);

sub compute {
    my $finish = clock_gettime(CLOCK_PROCESS_CPUTIME_ID) + 0.015;
    my $sum    = 0;
    while ( clock_gettime(CLOCK_PROCESS_CPUTIME_ID) < $finish ) {
        $sum += $_ for 1 .. 500;
    }
    return $sum;
}

sub doze { return Time::HiRes::sleep(0.02) }

return sub {
    my $path = shift->{PATH_INFO};
    compute() if $path eq '/cpu';
    doze()    if $path eq '/sleep';
    return [ 200, [], [ ( 'x' x 8000 ) x 4 ] ] if $path eq '/big';
    return [ $path eq '/fail' ? 500 : 200, [ 'Content-Length' => 3 ], ["ok\n"] ];
};
