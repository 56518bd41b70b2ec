# frozen_string_literal: true

# Thousands of threads that sleep and wake. Prints the microseconds that they spent in serve.
def now = Process.clock_gettime(Process::CLOCK_MONOTONIC, :microsecond)

def serve(index)
  start = now
  4.times { sleep 0.4 + (index * 7919 % 300 / 1000.0) }
  now - start
end

print (0...3000).map { |index| Thread.new { serve(index) } }.sum(&:value)
