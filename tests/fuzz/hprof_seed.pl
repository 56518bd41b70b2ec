#!/usr/bin/perl
# Prints a small heap dump, with ids of 4 bytes and each kind of record that the reader uses.
use strict;
use warnings;

sub outer {
    my ( $tag, $template, @values ) = @_;
    return pack 'C N N/a', $tag, 0, pack $template, @values;
}

# Statics are a name, a type and a value of 4 bytes; fields are a name and a type.
sub class {
    my ( $id, $super, $statics, @fields ) = @_;
    return pack 'C N x4 N x24 n n a* n (N C)*', 0x20, $id, $super, 0, length($statics) / 9,
      $statics, @fields / 2, @fields;
}

# A class has the id and the serial number of its name.
my @symbols = qw(java/lang/Object java/lang/Thread java/lang/String java/lang/ref/Reference
  sun/misc/Unsafe [Ljava/lang/Object; java/lang/Class name value coder referent
  ARRAY_OBJECT_INDEX_SCALE classData);
my $heap = join q{}, class( 1, 0, pack 'N C N', 9, 2, 256 ), class( 2, 1, q{}, 8, 2 ),
  class( 3, 1, q{}, 9, 2, 10, 8 ), class( 5, 1, pack 'N C N', 12, 10, 4 ),
  class( 7, 1, q{}, 13, 2 ),
  pack( 'C N x4 N N N',     0x21, 64,  2, 4, 96 ),
  pack( 'C N x4 N N N C',   0x21, 96,  3, 5, 128, 0 ),
  pack( 'C N x4 N C a*',    0x23, 128, 4, 8, 'main' ),
  pack( 'C N x4 N N N',     0x21, 160, 4, 4, 96 ),
  pack( 'C N x4 N N N N',   0x22, 256, 2, 6, 160, 256 ),
  pack( '(C N N N)2 C N N', 8,    64,  1, 1, 3,   160, 1, 0, 1, 128, 0 ), class( 4, 1, q{}, 11, 2 );

binmode STDOUT;
print pack( 'Z* N x8', 'JAVA PROFILE 1.0.2', 4 ),
  ( map { outer( 1, 'N a*',     $_, $symbols[ $_ - 1 ] ) } 1 .. @symbols ),
  ( map { outer( 2, 'N N x4 N', $_, $_, $_ ) } 1 .. 7 ),
  outer( 4, 'N N x8 N x4', 1, 8, 2 ), outer( 5, 'N4', 1, 1, 1, 1 ), outer( 0x1c, 'a*', $heap ),
  outer( 0x2c, q{} );
