# Prints the share of its CPU time that Ruby itself puts down to collections.
require_relative 'clock'

def litter = Array.new(50_000) { |number| "#{number} bottles" }.size

KEPT = Array.new(200_000) { |number| [number.to_s] }
while cpu_time < 1.5
  5.times { litter }
  spin(0.01)
end
puts GC.stat(:time) / 1000.0 / cpu_time
exit!(true) if $stdout.flush
