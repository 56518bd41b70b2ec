#!/usr/bin/perl
# Three interpreters at once. One thread's key points at that of threads::shared much of the time.
use strict;
use warnings;
use threads;
use threads::shared;
use Here qw(spin cpu_time);

my %counts : shared;

sub in_main  { return spin(0.3) }
sub in_plain { return spin(0.3) }

sub in_sharing {
    while ( cpu_time() < 0.3 ) {
        $counts{ $_ % 8 }++ for 1 .. 1000;
    }
    return;
}

my @threads = map { threads->create($_) } \&in_plain, \&in_sharing;
in_main();
$_->join for @threads;
