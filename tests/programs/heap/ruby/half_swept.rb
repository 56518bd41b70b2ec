# Waits in the middle of a lazy sweep, with old garbage in the pages that it has not come to.
class Kept; end
class Garbage; end

KEPT = Array.new(50_000) { Kept.new }
Thread.new do
  doomed = Array.new(200_000) { Garbage.new }
  4.times { GC.start }
  doomed.clear
end.join
$stdout.sync = true
GC.start(immediate_sweep: false)
puts GC.latest_gc_info(:state)
$stdin.gets
