# frozen_string_literal: true

# The source that the frames of the made shop profile point into. It is never run.
class Cart
  def total(items)
    prices = items.sort
    prices.sum + tax(prices.size)
  end

  def tax(count)
    count.zero? ? 0 : tax(count - 1) + 1
  end
end

Cart.new.total([3, 1, 2])
