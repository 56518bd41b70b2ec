package Loaded;
use strict;
use warnings;
use Here qw(here);

# Before 5.36, caller gives the wrong file for a BEGIN block that is loading another.
BEGIN { here() if $] >= 5.036 }

sub import { return here() }

here() if $] >= 5.036 || ${^GLOBAL_PHASE} eq 'RUN';

1;
