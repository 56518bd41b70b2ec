<?php

// Usage: deep.php calls|callbacks|generators=DEPTH...

require __DIR__ . '/here.php';

function calls(int $depth): int
{
    return $depth ? calls($depth - 1) : spin(0.1);
}

function callbacks(int $depth): int
{
    return $depth ? array_map('callbacks', [$depth - 1])[0] : spin(0.1);
}

function delegate(int $depth)
{
    yield 0;
    yield from $depth ? delegate($depth - 1) : [spin(0.1)];
}

function generators(int $depth): int
{
    return iterator_count(delegate($depth));
}

foreach (array_slice($argv, 1) as $argument) {
    [$function, $depth] = explode('=', $argument);
    $function((int) $depth);
}
