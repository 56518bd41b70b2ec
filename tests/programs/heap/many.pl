#!/usr/bin/perl
# Usage: many.pl OBJECTS. For each line that it reads, it prints the longest time that it stood still.
use strict;
use warnings;
use IO::Select;
use List::Util  qw(max);
use Time::HiRes qw(time);

# Three values each: a reference, a hash and a string.
my @kept;
push @kept, bless { name => "$_" }, 'Entry' for 1 .. $ARGV[0] / 3;
STDOUT->autoflush;
print "ready\n";
my $input = IO::Select->new(\*STDIN);
while (1) {
    my ($longest, $before) = (0, time);
    while (!$input->can_read(0.002)) {
        ($longest, $before) = (max($longest, time - $before), time);
    }
    last if !sysread STDIN, my $line, 1;
    print "$longest\n";
}
