<?php

// The places that need PHP 8.1.

function in_inner_fiber()
{
    Fiber::suspend();
    here();
}

function in_outer_fiber()
{
    $inner = new Fiber('in_inner_fiber');
    $inner->start();
    $inner->resume();
}

function fibers()
{
    (new Fiber('in_outer_fiber'))->start();
}
