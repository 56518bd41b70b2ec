<?php

// Stops below every kind of frame, for so many rounds.

namespace Shop;

require __DIR__ . '/here.php';
require __DIR__ . '/fibers.php';

trait Taxed
{
    public function taxed()
    {
        here();
    }
}

abstract class Basket
{
    public static function open()
    {
        return (new static())->total();
    }
}

class Cart extends Basket
{
    use Taxed {
        taxed as untaxed;
    }

    public function total()
    {
        $prices = [2, 1];
        usort($prices, function () {
            PHP_VERSION_ID < 80000 ? $this->taxed() : $this->untaxed();
            return 0;
        });
        return include __DIR__ . '/included.php';
    }

    public function __call($name, $arguments)
    {
        here();
    }

    public function __get($name)
    {
        return here();
    }

    public function __toString()
    {
        return (string) here();
    }
}

class Receipt
{
    public function __destruct()
    {
        here();
    }
}

function magic()
{
    $cart = new Cart();
    $cart->missing($cart->absent);
    return \implode(',', [$cart]);
}

function innermost()
{
    yield 1;
    here();
}

function middle()
{
    yield from innermost();
}

function outermost()
{
    yield from middle();
}

function generators()
{
    foreach (outermost() as $value) {
        continue;
    }
    iterator_to_array(innermost());
}

function handlers()
{
    set_error_handler(fn() => here() + 1);
    trigger_error('a notice');
    spl_autoload_register($loader = static function () {
        here();
    });
    class_exists('Absent');
    spl_autoload_unregister($loader);
    $receipt = new Receipt();
    $receipt = null;
    (new class {
        public function 合計()
        {
            eval('here();');
        }
    })->合計();
}

for ($round = 0; $round < ($argv[1] ?? 1); $round++) {
    Cart::open();
    magic();
    generators();
    handlers();
    PHP_VERSION_ID >= 80100 && fibers();
}
