#!/usr/bin/perl
# Calls here() from every kind of place that Perl has.
use strict;
use warnings;
use utf8;
use Config;
use Here       qw(here spin);
use List::Util qw(first any reduce);
use Sub::Util  qw(set_subname);
use Loaded;

package Shop::Cart {
    use overload '+' => sub { return ::here() }, '""' => \&describe;
    sub new      { return bless {}, shift }
    sub describe { return ::here() }
    sub total    { return Shop::Tax::rate() + 1 }
    sub AUTOLOAD { return ::here() }
    sub DESTROY  { }
}

package Shop::Tax {
    sub rate { return ::here() }
}

package Shop::Shelf {
    sub TIEHASH { return bless [], shift }
    sub FETCH   { return ::here() }
    sub DESTROY { return ::here() }
}

sub recurse {
    my ($depth) = @_;
    return $depth ? recurse( $depth - 1 ) : here();
}

sub jump   { goto &landed }
sub landed { return here() }
sub by_two { return here() }

# The optimiser removes the statement marker of each of these blocks.
sub branches {
    my ($choice) = @_;
    my $result;
    if ( $choice == 1 ) {
        $result = here() + 1;
    }
    elsif ( here() + $choice == 2 ) {
        $result = here() + 2;
    }
    return $result;
}

sub evals {
    eval { here(); 1 } or die "block: $@\n";
    eval "\n here(); 1" or die "string: $@\n";
    eval qq{#line 70 "elsewhere.tt"\nsub made { here() } made(); 1} or die "line: $@\n";
    delete $INC{'Loaded.pm'};
    local $SIG{__WARN__} = sub { };
    require Loaded;
    return;
}

sub blocks {
    my @sorted = sort { here() } 1, 2;
    @sorted = sort by_two 1, 2;
    first { here() } 1;
    any {
        eval {
            reduce { here() } 1, 2;
        }
    } 1;
    @sorted = map { here() } 1;
    'a' =~ /a(?{ here() })/x;
    my $pattern = qr/a(?{ here() })/x;
    'ba' =~ /b$pattern/x;
    ( my $text = 'a' ) =~ s/a/here()/ex;
    return;
}

sub nested_stacks {
    tie my %shelf, 'Shop::Shelf';
    my $cart = Shop::Cart->new;
    my @seen = ( $shelf{any}, $cart + 1, "$cart" );
    local $SIG{USR1}     = sub { here() };
    local $SIG{__WARN__} = sub { here() };
    local $SIG{__DIE__}  = sub { here() };
    kill USR1 => $$;
    warn "heard\n";
    eval { die "caught\n" } or untie %shelf;
    return;
}

sub other_names {
    my sub lexical { return here() }
    lexical();
    my $captured = 1;
    set_subname( 'Given::name', sub { return here() + $captured } )->();
    sub { local *__ANON__ = 'borrowed'; return here() }->();

    # As a string, because perlcritic cannot read such names.
    eval 'package Café; sub größe { ::here() } sub 合計 { größe() } 合計(); 1' or die "names: $@\n";
    return;
}

sub newer_syntax {
    return if $] < 5.036;
    eval <<'END' or die "syntax: $@\n";
        use feature qw(try defer signatures);
        no warnings;
        sub signed ($first, $second = here()) {
            defer { here() }
            try { here(); die "thrown\n" } catch ($error) { here() }
        }
        signed(1); 1;
END
    return if $] < 5.038;
    eval <<'END' or die "class: $@\n";
        use feature 'class';
        no warnings;
        class Point { ADJUST { ::here() } method size { ::here() } }
        Point->new->size; 1;
END
    return;
}

format REPORT =
@*
spin(0.03)
.

if ( $Config{useithreads} ) {
    require threads;
    threads->create( \&recurse, 1 )->join;
}

here();
Shop::Cart->new->total;
Shop::Cart->new->missing;
recurse(3);
jump();
branches($_) for 1, 2;
evals();
blocks();
nested_stacks();
other_names();
newer_syntax();
open my $report, '>', \my $text or die "report: $!\n";
$report->format_name('main::REPORT');
write $report;
close $report;

END { here() }
