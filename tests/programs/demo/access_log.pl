#!/usr/bin/perl
# Summarises a made-up access log, again and again: patterns, a sort block and XS subs.
use strict;
use warnings;

package AccessLog;
use Digest::MD5 qw(md5_hex);
use List::Util  qw(sum);

sub parse {
    my ($line) = @_;
    my ( $client, $path, $bytes ) = $line =~ /^(\S+) .*? "GET \s (\S+)" \s \d+ \s (\d+)$/x;
    return { visitor => md5_hex( $client x 200 ), path => $path, bytes => $bytes };
}

sub busiest {
    my (@requests) = @_;
    my %sizes;
    push @{ $sizes{ $_->{path} } }, $_->{bytes} for @requests;
    my @paths = sort { sum( @{ $sizes{$b} } ) <=> sum( @{ $sizes{$a} } ) } keys %sizes;
    return $paths[0];
}

package main;

my @lines = map { sprintf '192.0.2.%d - - "GET /item/%d" 200 %d', rand 256, rand 900, rand 9999 }
  1 .. 5000;

while ( time - $^T < 60 ) {
    print AccessLog::busiest( map { AccessLog::parse($_) } @lines ), "\n";
}
