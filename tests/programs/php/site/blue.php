<?php

// The pages differ only in their names and their digests, so their code gets the same addresses.

function blue()
{
    hash('sha1', str_repeat('x', 1500000));
}

blue();
if (isset($_GET['reset']) && function_exists('opcache_reset')) {
    opcache_reset();
}
echo "blue $_SERVER[REQUEST_TIME]\n";
