# Splits its CPU time between two call chains, and prints the first one's share by its own clock.
require_relative 'clock'

def report(size) = (1..size).map(&:to_s).join.length
def invoice(size) = Array.new(size) { |number| number * 7919 % 1009 }.sort.uniq

def timed
  start = cpu_time
  yield
  cpu_time - start
end

random = Random.new(1)
reporting = invoicing = 0
while reporting + invoicing < Float(ARGV[0])
  reporting += timed { report(random.rand(4000)) }
  invoicing += timed { invoice(random.rand(1..16_000)) }
end
puts reporting / (reporting + invoicing)
