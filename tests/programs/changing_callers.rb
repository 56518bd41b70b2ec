# Usage: changing_callers.rb ROUNDS [apart]
# After a line, calls getppid that many times at one depth. Between two calls it swaps one caller
# for its twin, which differs in as little as a frame can. With "apart", the main loop makes a
# call of its own before each.

# A copy of a class has the same code, so only the method entry tells the frames of the two apart.
class Original
  def plain(level) = descend(level + 1)
  def yielding(level) = [1].each { descend(level + 1) }
  def capturing(level) = proc { descend(level + 1) }.call
end
Copy = Original.dup
OBJECTS = [Original.new, Copy.new].freeze

def first(level) = descend(level + 1)
def second(level) = descend(level + 1)

def by_line(level, twin)
  return descend(level + 1) if twin == 1

  descend(level + 1)
end

def rescuing(level, twin)
  raise IOError
rescue IOError
  by_line(level, twin)
end

CALLERS = [
  ->(level, twin) { send(%i[first second][twin], level) },
  ->(level, twin) { by_line(level, twin) },
  ->(level, twin) { rescuing(level, twin) },
  ->(level, twin) { [1].send(%i[each map][twin]) { descend(level + 1) } },
  *%i[plain yielding capturing].map { |name| ->(level, twin) { OBJECTS[twin].send(name, level) } }
].freeze
TWINS = Array.new(4 * CALLERS.size, 0)

def descend(level)
  level == TWINS.size ? Process.ppid : CALLERS[level / 4].call(level, TWINS[level])
end

$stdout.sync = true
puts 'ready'
$stdin.gets
random = Random.new(1)
Integer(ARGV[0]).times do |round|
  TWINS[random.rand(TWINS.size)] ^= 1
  # A new environment may then have the address of an old one.
  GC.start if (round % 10).zero?
  Process.ppid if ARGV[1]
  descend(0)
end
puts 'done'
