<?php

// Prints a line and waits for its input, below frames of many kinds.

namespace Shop;

class Cart
{
    public function wait()
    {
        echo "ready\n";
        return fgets(STDIN);
    }

    public function items()
    {
        yield array_map(fn() => $this->wait(), [1]);
    }

    public function total()
    {
        yield from $this->items();
    }
}

$add = fn() => iterator_to_array((new Cart())->total());
PHP_VERSION_ID >= 80100 ? (new \Fiber($add))->start() : $add();
