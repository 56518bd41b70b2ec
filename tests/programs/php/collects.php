<?php

// Makes cycles, and prints how many collections there were, and the microseconds of those by hand.

require __DIR__ . '/here.php';

function make_cycles(int $count)
{
    while ($count--) {
        $node = new stdClass();
        $node->self = $node;
    }
}

function collect_by_hand(): float
{
    $start = cpu_time();
    gc_collect_cycles();
    return cpu_time() - $start;
}

make_cycles(500000);
gc_disable();
for ($round = $spent = 0; $round < 5; $round++) {
    make_cycles(300000);
    $spent += collect_by_hand();
}
printf("%d %d\n", gc_status()['runs'], $spent * 1e6);
