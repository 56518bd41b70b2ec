package Loaded;
use strict;
use warnings;
use Here qw(here);

BEGIN { here() if $] >= 5.036 }    # Before that, caller is wrong about nested BEGIN blocks.

sub import { return here() }

here();

1;
