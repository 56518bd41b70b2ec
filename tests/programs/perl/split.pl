#!/usr/bin/perl
# Spends CPU time in three subs, and prints the share of each by its own clock.
use strict;
use warnings;
use Digest::MD5 qw(md5);
use Here        qw(cpu_time);

my $text = 'lorem ipsum dolor ' x 2000;

sub fibonacci {
    my ($n) = @_;
    return $n < 2 ? $n : fibonacci( $n - 1 ) + fibonacci( $n - 2 );
}

sub calls    { return fibonacci(18) }
sub patterns { my $count = 0; $count++ while $text =~ /\b[dl]\w+/gx; return $count }
sub digests  { md5($text) for 1 .. 20; return }

my ( %spent, $total );
while ( ( $total // 0 ) < $ARGV[0] ) {
    for my $name (qw(calls patterns digests)) {
        my $start = cpu_time();
        main->can($name)->();
        my $elapsed = cpu_time() - $start;
        $spent{$name} += $elapsed;
        $total += $elapsed;
    }
}
printf "%s %f\n", $_, $spent{$_} / $total for sort keys %spent;
