# frozen_string_literal: true

# Makes objects until a profiler has taken some of its breakpoints out, then the given number of
# each of two sizes. It prints how many objects Ruby says that it has made in all.
class Small; end
class Extended; end

class Large
  def initialize
    @a = @b = @c = @d = @e = @f = @g = @h = @i = @j = 0
  end
end

# How many bytes of the interpreter's code differ from its file.
def breakpoints
  range, _, offset, _, _, path = File.foreach('/proc/self/maps').grep(/r-xp.*libruby/).first.split
  from, to = range.split('-').map(&:hex)
  code = File.binread('/proc/self/mem', to - from, from)
  code.count("\xcc".b) - File.binread(path, to - from, offset.hex).count("\xcc".b)
end

def make_small(count) = count.times { Small.new }
def make_large(count) = count.times { Large.new }
def make_extended = 20_000.times { |i| Array.new(i % 3) && Extended.new.extend(Comparable) }

# Each collection takes back a free list that has hardly been used.
def make_few = 200.times { GC.start(full_mark: false) || Object.new }

at_first = breakpoints
50_000.times { Object.new } until breakpoints < at_first
make_extended
make_few
make_small(Integer(ARGV[0]))
make_large(Integer(ARGV[0]))
puts GC.stat(:total_allocated_objects)
