# frozen_string_literal: true

# Makes known numbers of objects, in a pattern that repeats every 64.
module Shop
  class Cart; end
  class Item; end
end

def make_carts = 16.times { Shop::Cart.new }
def make_items = 48.times { Shop::Item.new }

def make_literals(anonymous)
  [[anonymous], { a: anonymous }, +'text', anonymous.new, /t/.match('text')]
end

Integer(ARGV[0]).times do
  make_carts
  make_items
end
anonymous = Class.new
100.times { make_literals(anonymous) }
