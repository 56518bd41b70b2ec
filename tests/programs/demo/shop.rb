#!/usr/bin/ruby
# A shop that prices carts and sends out compressed receipts, until it is killed.
require 'json'
require 'zlib'

module Shop
  Item = Struct.new(:name, :cents)

  module Tax
    def self.on(item) = (item.cents * Math.log(item.name.sum)).round / 100
  end

  class Cart
    def initialize(size)
      @items = Array.new(size) { |number| Item.new("item #{number}", number * 7919 % 1009) }
    end

    def total = @items.sum { |item| item.cents + Tax.on(item) }
    def receipt = Zlib.gzip(JSON.generate(@items.sort_by(&:cents).map(&:to_h)))
  end
end

loop do
  cart = Shop::Cart.new(500)
  4.times { cart.total }
  cart.receipt
end
