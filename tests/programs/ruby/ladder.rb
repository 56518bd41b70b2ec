# Usage: ladder.rb RUNGS [gaps [stackprof]]
# Prints a line, and then works below that many distinct methods, some of the time in the kernel.
# With "gaps" it waits for a line, and prints the percentage of 3 s that it was kept from running.
RUNGS = Integer(ARGV[0])

RUNGS.times do |rung|
  eval("def rung#{rung}(job) = rung#{rung + 1}(job)", binding, __FILE__, __LINE__) # rubocop:disable Security/Eval
end
define_method("rung#{RUNGS}") { |job| send(job) }

def work
  source = File.open('/dev/urandom')
  buffer = +''
  loop do
    source.sysread(20_000, buffer)
    buffer.each_byte.count(&:even?)
  end
end

def now = Process.clock_gettime(Process::CLOCK_MONOTONIC, :nanosecond)

def gaps
  $stdin.gets
  lost = 0
  start = last = now
  while last - start < 3_000_000_000
    gap = now - last
    lost += gap if gap > 2000
    last += gap
  end
  puts 100.0 * lost / (last - start)
end

$stdout.sync = true
if ARGV[2]
  require 'stackprof'
  StackProf.start(mode: :cpu, interval: 1_000_000 / 99, raw: true)
end
puts 'ready'
rung0(ARGV[1] || :work)
