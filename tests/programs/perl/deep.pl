#!/usr/bin/perl
# Recurses as deep as it is told, with a loop and a block in each frame.
use strict;
use warnings;
no warnings 'recursion';
use Here qw(spin);

sub descend {
    my ($depth) = @_;
    return spin(0.3) if !$depth;
    for my $step (1) {
        descend( $depth - $step );
    }
    return;
}

descend( $ARGV[0] - 1 );
