<?php

// Compiles and frees code without end. MD5 is for Pink and line 2, and SHA-1 for Blue and line 3.

require __DIR__ . '/here.php';

class Pink
{
}

class Blue
{
}

$text = str_repeat('x', 20000);
while (cpu_time() < $argv[1]) {
    foreach ([['md5', 'Pink', "\n"], ['sha1', 'Blue', "\n\n"]] as [$digest, $class, $lines]) {
        $closure = eval("{$lines}hash('$digest', \$text); return fn() => hash('$digest', \$text);");
        $closure = $closure->bindTo(null, $class);
        $closure();
        $closure = null;
    }
}
