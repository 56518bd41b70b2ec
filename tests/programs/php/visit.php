<?php

// Usage: visit.php fastcgi|http PORT FOLDER ROUNDS
// Asks a server on loopback for each page of site/ twice a round. The second time resets opcache.

function record(int $type, string $content): string
{
    return pack('CCnnxx', 1, $type, 1, strlen($content)) . $content;
}

function fastcgi(string $folder, string $path, string $query): string
{
    $parameters = ['REQUEST_METHOD' => 'GET', 'REQUEST_URI' => "$path?$query", 'QUERY_STRING' => $query,
        'SCRIPT_NAME' => $path, 'SCRIPT_FILENAME' => $folder . $path];
    $pairs = '';
    foreach ($parameters as $name => $value) {
        $pairs .= chr(strlen($name)) . pack('N', strlen($value) | 1 << 31) . $name . $value;
    }
    return record(1, pack('nx6', 1)) . record(4, $pairs) . record(4, '') . record(5, '');
}

function http(string $folder, string $path, string $query): string
{
    return "GET $path?$query HTTP/1.0\r\n\r\n";
}

[, $protocol, $port, $folder, $rounds] = $argv;
while ($rounds--) {
    foreach ([['pink', 'keep'], ['pink', 'reset'], ['blue', 'keep'], ['blue', 'reset']] as [$page, $query]) {
        // The server may still be starting.
        while (!$socket = @fsockopen('127.0.0.1', (int) $port)) {
            usleep(10000);
        }
        fwrite($socket, $protocol($folder, "/$page.php", $query));
        $answer = stream_get_contents($socket);
        if (!preg_match("/$page \d+\n/", $answer)) {
            fwrite(STDERR, "The server said: $answer\n");
            exit(1);
        }
    }
}
