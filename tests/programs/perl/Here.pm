# here() prints the stack as caller gives it, in folded form, and then stays there for a while.
package Here;
use strict;
use warnings;
use Exporter    qw(import);
use Time::HiRes qw(clock_gettime CLOCK_THREAD_CPUTIME_ID);

our @EXPORT_OK = qw(here spin cpu_time);

sub cpu_time { return clock_gettime(CLOCK_THREAD_CPUTIME_ID) }

sub spin {
    my ($seconds) = @_;
    my $end = cpu_time() + $seconds;
    while ( cpu_time() < $end ) {
        my $sum = 0;
        $sum += $_ for 1 .. 2000;
    }
    return 0;
}

sub here {
    my @frames;
    for ( my $level = 0 ; my ( undef, $file, $line ) = caller $level ; $level++ ) {
        my $name = ( caller $level + 1 )[3] // '<main>';
        utf8::encode($name);
        $file =~ s{.*/}{}x;
        unshift @frames, $line ? "$name ($file:$line)" : "$name ($file)";
    }
    syswrite STDOUT, join( ';', @frames ) . "\n";
    spin( $ENV{SECONDS_HERE} // 0.03 );
    return 0;
}

1;
