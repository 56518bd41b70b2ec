<?php

// Prints a line, and then works below so many distinct functions, some of the time in the kernel.

function work()
{
    $source = fopen('/dev/urandom', 'r');
    stream_set_read_buffer($source, 0);
    for (;;) {
        $bytes = fread($source, 20000);
        for ($i = $even = 0; $i < strlen($bytes); $i++) {
            $even += ord($bytes[$i]) % 2 == 0;
        }
    }
}

for ($rung = 0; $rung < $argv[1]; $rung++) {
    eval("function rung$rung() { " . ($rung + 1 < $argv[1] ? 'rung' . ($rung + 1) : 'work') . '(); }');
}
echo "ready\n";
rung0();
