<?php

// here() prints the stack as debug_backtrace gives it, in folded form, and stays there a while.

function cpu_time(): float
{
    $usage = getrusage();
    return $usage['ru_utime.tv_sec'] + $usage['ru_stime.tv_sec']
        + ($usage['ru_utime.tv_usec'] + $usage['ru_stime.tv_usec']) / 1e6;
}

function spin(float $seconds): int
{
    $sum = 0;
    for ($end = cpu_time() + $seconds; cpu_time() < $end;) {
        for ($i = 0; $i < 20000; $i++) {
            $sum = ($sum + $i) % 1000;
        }
    }
    return $sum;
}

function frame_name(array $call): string
{
    $name = $call['function'] ?? 'eval';
    if (isset($call['class'])) {
        return strtok($call['class'], "\0") . '::' . preg_replace('/^[^{]*(?={)/', '', $name);
    }
    return preg_match('/^(eval|(include|require)(_once)?)$/', $name) ? '{main}' : $name;
}

function here(): int
{
    $calls = debug_backtrace(DEBUG_BACKTRACE_IGNORE_ARGS);
    $frames = [];
    // A call has its caller's place. An internal caller has none, and is shown at its own caller's.
    for ($i = count($calls) - 1; $i >= 0; $i--) {
        if (isset($calls[$i]['file'])) {
            $place = basename($calls[$i]['file']) . ':' . $calls[$i]['line'];
        }
        if (isset($place)) {
            $frames[] = frame_name($calls[$i + 1] ?? []) . " ($place)";
        }
    }
    echo implode(';', $frames) . "\n";
    spin(getenv('SECONDS_HERE') === false ? 0.02 : (float) getenv('SECONDS_HERE'));
    return 0;
}
