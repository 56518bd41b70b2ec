# frozen_string_literal: true

# Thousands of threads that sleep and wake. Prints the microseconds that they spent in serve, and
# the most by which one of them overslept in all.
def now = Process.clock_gettime(Process::CLOCK_MONOTONIC, :microsecond)

def nap(index) = 0.4 + (index * 7919 % 300 / 1000.0)

def serve(index)
  start = now
  4.times { sleep nap(index) }
  now - start
end

spent = (0...3000).map { |index| Thread.new { serve(index) } }.map(&:value)
puts spent.sum, spent.each_with_index.map { |time, index| time - (4e6 * nap(index)).to_i }.max
