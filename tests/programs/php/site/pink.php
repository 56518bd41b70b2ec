<?php

// The pages differ only in their names and their digests, so their code gets the same addresses.

function pink()
{
    hash('md5', str_repeat('x', 1500000));
}

pink();
if (isset($_GET['reset']) && function_exists('opcache_reset')) {
    opcache_reset();
}
echo "pink $_SERVER[REQUEST_TIME]\n";
