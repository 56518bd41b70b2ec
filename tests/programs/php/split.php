<?php

// Spends so many seconds of CPU time in four functions, and prints each one's share by its own clock.

require __DIR__ . '/here.php';

function fibonacci(int $n): int
{
    return $n < 2 ? $n : fibonacci($n - 1) + fibonacci($n - 2);
}

function calls(string $text): int
{
    return fibonacci(21) + strlen($text);
}

function loops(string $text): int
{
    for ($i = $sum = 0; $i < 3 * strlen($text); $i++) {
        $sum = ($sum + $i) % 1000;
    }
    return $sum;
}

function patterns(string $text): int
{
    return preg_match_all('/\b[dl]\w+/', $text) + preg_match('/(o|i)+\w+z/', $text);
}

function digests(string $text): int
{
    return strlen(md5($text) . sha1($text) . sha1($text));
}

$text = str_repeat('lorem ipsum dolor ', 4000);
$spent = ['calls' => 0, 'loops' => 0, 'patterns' => 0, 'digests' => 0];
while (array_sum($spent) < $argv[1]) {
    foreach (array_keys($spent) as $name) {
        $start = cpu_time();
        $name($text);
        $spent[$name] += cpu_time() - $start;
    }
}
foreach ($spent as $name => $seconds) {
    printf("%s %f\n", $name, $seconds / array_sum($spent));
}
