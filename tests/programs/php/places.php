<?php

// Stops below every kind of frame.

namespace Shop;

require __DIR__ . '/here.php';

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
            $this->untaxed();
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
    return implode(',', [$cart]);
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
    spl_autoload_register(static function () {
        here();
    });
    class_exists('Absent');
    $receipt = new Receipt();
    $receipt = null;
    (new class {
        public function 合計()
        {
            eval('here();');
        }
    })->合計();
}

Cart::open();
magic();
generators();
handlers();
if (PHP_VERSION_ID >= 80100) {
    require __DIR__ . '/fibers.php';
}
