#!/usr/bin/perl
# Plants objects, of a class for each kind of holder, and waits. The arguments are the library built
# from Native.xs, and then "list FILE", "scribble SEED COUNT" or "threads".
package Shop;
use strict;
use warnings;
use feature qw(state);
use DynaLoader;
use Scalar::Util qw(weaken);
use Tie::Hash;

my ( $library, $job, @arguments ) = @ARGV;
my $boot = DynaLoader::dl_find_symbol( DynaLoader::dl_load_file($library), 'boot_Native' );
DynaLoader::dl_install_xsub( 'Native::bootstrap', $boot )->('Native');

our ( %SESSIONS, $OWNER, $CALLBACK, $RING, @WEAK, @STRONG, %TIED, $MAGICAL, @TEXTS, @COPIES );
our ( $ACCOUNTS, $SAVED, $BASKET, $LIST );
my %cache;

sub plant {
    my ( $class, $count ) = @_;
    return map { bless { serial => $_ }, "Planted::$class" } 1 .. $count;
}

sub ring {
    my ( $class, $count ) = @_;
    my @nodes = plant( $class, $count );
    $nodes[ $_ - 1 ]{next} = $nodes[$_] for 0 .. $#nodes;
    return $nodes[0];
}

sub make_callback {
    my @captured = plant( 'InClosure', 400 );
    return sub { return scalar @captured };
}

sub remember {
    state @seen;
    push @seen, plant( 'InState', 450 );
    return;
}

sub fill {
    $SESSIONS{"user$_->{serial}"} = $_ for plant( 'InPackage', 100 );
    $cache{"page$_->{serial}"}    = $_ for plant( 'InLexical', 200 );
    $OWNER    = bless { cart => [ plant( 'InField', 300 ) ] }, 'Shop::Owner';
    $CALLBACK = make_callback();
    $RING     = ring( 'InRing', 500 );
    remember();
    tie %TIED, 'Tie::StdHash';
    $TIED{ $_->{serial} } = $_ for plant( 'InTie', 110 );
    $MAGICAL = {};
    Native::attach( $MAGICAL, [ plant( 'InMagic', 120 ) ] );
    $SAVED = [ plant( 'InSaved', 130 ) ];
    return;
}

sub lose {
    ring( 'Leaked', 600 );
    weaken( $WEAK[0] = ring( 'WeaklySeen', 610 ) );
    for my $node ( plant( 'Weakened', 700 ) ) {
        weaken( $node->{self} = $node );
    }
    @STRONG = plant( 'AlsoWeak', 710 );
    weaken( $WEAK[@WEAK] = $_ ) for @STRONG;
    Native::hold( [ plant( 'InC', 800 ) ] );
    Native::hold( ring( 'RingInC', 810 ) );
    my ( $again, @captured ) = ( undef, plant( 'InLeakedClosure', 620 ) );
    $again = sub { return $again->(@captured) };
    return;
}

# The words that no output may hold are here as literals, and look like identifiers.
sub keep_data {
    my $key = 'confidential_key';
    $ACCOUNTS = bless { $key => [ plant( 'UnderData', 900 ) ] }, 'Shop::Accounts';
    $SESSIONS{$key} = 'confidential_text';
    push @TEXTS, sprintf '%-10000s', "confidential_$_" for 1 .. 1000;
    my $text = sprintf '%-1000000s', 'confidential_copy';
    my $fitted = "$text";
    push @COPIES, $fitted for 1 .. 100;
    undef $fitted;
    undef $text;
    return;
}

sub make_basket {
    $BASKET = eval <<'END' or die "$@\n";
use feature 'class';
no warnings;
class Shop::Holder { field @items; method add { push @items, @_; return $self } }
class Shop::Basket :isa(Shop::Holder) { field $gifts :param; }
Shop::Basket->new( gifts => [ plant( 'InOwnField', 140 ) ] )->add( plant( 'InParentField', 150 ) );
END
    return;
}

sub work {
    my ( $ready, $never ) = @_;
    my @batch = plant( 'InThread', 1000 );
    syswrite $ready, "\n";
    return sysread $never, my $byte, 1;
}

sub start_thread {
    require threads;
    require threads::shared;
    pipe my $started, my $ready or die "$!\n";
    threads->create( \&work, $ready, \*STDIN )->detach;
    sysread $started, my $byte, 1;
    $LIST = threads::shared::shared_clone( [ ( 'x' x 10_000 ) x 100 ] );
    return;
}

sub serve {
    my @pending = plant( 'InLocal', 1100 );
    local $SAVED = undef;
    return Native::scribble_and_wait(@arguments) if $job eq 'scribble';
    return Native::list_values_and_wait( $arguments[0] // '/dev/null' );
}

fill();
if ( $job eq 'threads' ) {
    start_thread();
}
else {
    lose();
    keep_data();
    make_basket() if $] >= 5.038;
}
serve();
