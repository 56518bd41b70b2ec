# Three busy threads and one that sleeps, for ARGV[0] seconds. Each says how long it waited for the
# GVL. So do Ruby's own hooks, if ARGV[1] is the extension that listens to them.
require_relative 'stopwatch'
require ARGV[1] if ARGV[1]

def busy(stop)
  before = off_cpu
  nil while now < stop
  off_cpu - before
end

def sleepy(stop)
  before = off_cpu
  naps = 0
  naps += 1 while now < stop && sleep(0.1)
  off_cpu - before - (naps * 0.1)
end

stop = now + ARGV[0].to_f
threads = %w[busy busy busy sleepy].map do |name|
  Thread.new { stopwatch(name) { send(name, stop) } }.tap { |thread| thread.name = name }
end
puts threads.map(&:value)
print gvl_hooks_report if ARGV[1]
