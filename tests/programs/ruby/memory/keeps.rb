# Keeps 2,000 objects from one method, and drops 20,000 from another. The argument says how it
# ends: with a whole collection, with one whose sweeping has hardly begun, with a compaction, or
# with none. It prints the bytes of one object, how many were moved, and how many Ruby counts.
require 'objspace'

class Item; end
KEPT = [] # rubocop:disable Style/MutableConstant

def keep = KEPT << Item.new
def drop = Item.new

# The collector takes any word on the machine's stack for a reference, and a thread's goes with it.
def work
  Thread.new do
    1000.times do
      keep
      10.times { drop }
    end
  end.join
end

def places = KEPT.each_slice(20).map { |items| items[0].to_s }

puts 'ready'
$stdout.flush
$stdin.gets
2.times do |round|
  GC.start if round == 1
  work
end
before = places
case ARGV[0]
when 'whole' then GC.start
when 'lazy' then GC.start(immediate_sweep: false)
when 'compact' then GC.compact
end
count = %w[whole compact].include?(ARGV[0]) ? ObjectSpace.each_object(Item).count : KEPT.size
puts "#{ObjectSpace.memsize_of(KEPT[0])} #{(places - before).size} #{count}"
$stdout.flush
exit!(true)
