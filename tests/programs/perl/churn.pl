#!/usr/bin/perl
# Makes and frees code without pause. Each sub calls the helper of its own colour, and no other.
use strict;
use warnings;
use Here      qw(cpu_time);
use Sub::Util qw(set_subname);
use Symbol    qw(delete_package);

sub work { my $sum = 0; $sum += $_ for 1 .. 1000; return $sum }
sub red  { return work() }
sub blue { return work() }

# Package, name and file all have the same length in both colours, to land on the same addresses.
sub compile {
    my ( $colour, $letter ) = @_;
    my $source = qq{#line 1 "$letter.pl"\npackage P$letter; sub sub_$letter { ::$colour() } 1};
    eval $source or die "$@\n";
    "P$letter"->can("sub_$letter")->();
    delete_package("P$letter");
    return;
}

# These share their ops, and only their names differ.
sub rename_closure {
    my ( $colour, $letter ) = @_;
    my $helper = main->can($colour);
    set_subname( "C${letter}::closure_$letter", sub { return $helper->() } )->();
    delete_package("C$letter");
    return;
}

while ( cpu_time() < $ARGV[0] ) {
    my @choice = rand() < 0.5 ? qw(red r) : qw(blue b);
    compile(@choice);
    rename_closure(@choice);
}
