#!/usr/bin/perl
# Prints a line and waits for its input, below frames of many kinds.
package Shop::Cart;
use strict;
use warnings;
use List::Util qw(first);

sub pause {
    syswrite STDOUT, "ready\n";
    return sysread STDIN, my $byte, 1;
}

sub by_price {
    my $ask = sub {
        return eval {
            first { pause() } 1;
        };
    };
    return $ask->();
}

my @sorted = sort by_price 1, 2;
