# Keeps 2,000 objects from one method, drops 20,000 from another, and prints the bytes of one.
# The argument says how it ends: with a whole collection, with one whose sweeping has hardly begun,
# with a compaction, or with none. It then also prints how many of the kept objects have moved.
require "objspace"

class Item; end
KEPT = []

def keep = KEPT << Item.new

# A copy of its address may stay on the machine's stack, so the last one is made elsewhere.
def drop = Item.new
def cover_tracks = Item.new

def work(rounds)
  rounds.times do
    keep
    10.times { drop }
  end
end

def places = KEPT.map { |item| Kernel.instance_method(:to_s).bind_call(item) }

2.times do |round|
  GC.start if round == 1
  work(1000)
end
cover_tracks
before = places
case ARGV[0]
when "whole" then GC.start
when "lazy" then GC.start(immediate_sweep: false)
when "compact" then GC.compact
end
moved = ARGV[0] == "compact" ? (places - before).size : 0
puts "#{ObjectSpace.memsize_of(KEPT[0])} #{moved}"
