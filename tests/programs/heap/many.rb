# Usage: many.rb OBJECTS. For each line that it reads, prints the longest time that it stood still.
require 'io/wait'

# Two objects each.
class Entry
  def initialize(number)
    @name = number.to_s
  end
end

KEPT = Array.new(Integer(ARGV[0]) / 2) { |number| Entry.new(number) }
$stdout.sync = true
puts 'ready'
loop do
  longest = 0
  last = Process.clock_gettime(Process::CLOCK_MONOTONIC)
  until $stdin.wait_readable(0.002)
    now = Process.clock_gettime(Process::CLOCK_MONOTONIC)
    longest = [longest, now - last].max
    last = now
  end
  exit unless $stdin.gets
  puts longest
end
