# Collects inside and between requests, and prints Ruby's own account of that.
def handle_request(kept)
  20_000.times { |i| kept[i * 7 % kept.size] = "object #{i}" }
  kept.concat(Array.new(5000) { Object.new })
end

def between_requests = GC.start

kept = Array.new(1000)
inside = 0
30.times do |request|
  before = GC.total_time
  handle_request(kept)
  inside += GC.total_time - before
  between_requests if request % 10 == 9
end
GC.disable
puts [GC.count, GC.stat(:major_gc_count), GC.total_time / 1000, inside / 1000].join(' ')
$stdout.flush
exit!(true)
