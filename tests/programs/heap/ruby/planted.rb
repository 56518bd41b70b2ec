# Plants objects under every kind of holder, then garbage that is not collected, and waits.
require 'objspace'

%w[InConstant InGlobal InVariable InClosure InFiberLocal InThreadVariable InCycle InFrame InScript
   InClassVariable InModuleVariable InStruct InQueue InMethodBlock InFiber InComplex InGeneric
   InSingleton InKey InSet InDefault InFinalizer InExitBlock InShared InPrepended
   Garbage WeaklyHeld].each { |name| Object.const_set(name, Class.new) }

def many(klass, count) = Array.new(count) { klass.new }

class Payload
  def initialize(number)
    @text = "planted-secret-#{number}-" * 40
    @list = [number] * 100
    @table = (0..20).to_h { |key| ["planted-secret-key-#{key}", number] }
    @small = { number => number }
    @a = @b = @c = @d = @e = @f = @g = @h = nil
  end
end

module Shop
  ITEMS = many(InConstant, 1001)
  PAYLOADS = Array.new(2000) { |number| Payload.new(number) }
  @registry = many(InModuleVariable, 1002)

  class Cart
    @@all = many(InClassVariable, 1003) # rubocop:disable Style/ClassVars

    def initialize
      @owner = @total = @tax = @note = nil
      @lines = many(InVariable, 1004)
    end
  end

  CART = Cart.new
  Pair = Struct.new(:left, :right)
  PAIR = Pair.new(nil, many(InStruct, 1005))
end

$kept = many(InGlobal, 1006) # rubocop:disable Style/GlobalVars

def make_closure
  captured = many(InClosure, 1007)
  [1].map { -> { captured } }.first
end
CALLBACK = make_closure

class Ring
  attr_accessor :peer, :load
end

def make_ring
  first = Ring.new
  second = Ring.new
  first.peer = second
  second.peer = first
  second.load = many(InCycle, 1008)
  first
end
RING = make_ring

JOBS = Queue.new
1009.times { JOBS << InQueue.new }

class Report
  def self.remember(rows) = define_method(:rows) { rows }
  remember(many(InMethodBlock, 1010))
end

class Patched
  def self.remember(rows) = define_method(:rows) { rows }
  remember(many(InPrepended, 1011))
  prepend Comparable
end

def suspend
  pending = many(InFiber, 1012)
  Fiber.yield
  pending
end
PAUSED = Fiber.new { suspend }.tap(&:resume)

# A class whose instances have too many shapes keeps their variables in tables.
class Shapeless; end
SHAPELESS = Array.new(20) { |i| Shapeless.new.tap { _1.instance_variable_set("@v#{i}", i) } }.last
SHAPELESS.instance_variable_set(:@late, many(InComplex, 1013))

TAGGED = +'planted-secret-tagged'
TAGGED.instance_variable_set(:@tags, many(InGeneric, 1014))
LONER = Object.new
LONER.singleton_class.instance_variable_set(:@own, many(InSingleton, 1015))
INDEX = many(InKey, 1016).to_h { |key| [key, 1] }
require 'set'
MEMBERS = Set.new(many(InSet, 1017))
FALLBACK = Hash.new(many(InDefault, 1018))

def finalizer(left) = proc { left }
MORTAL = Object.new
ObjectSpace.define_finalizer(MORTAL, finalizer(many(InFinalizer, 1019)))
at_exit(&finalizer(many(InExitBlock, 1020)))

# All of these share two buffers.
def copies(original) = Array.new(50) { original.dup }
SHARED_ARRAYS = copies(many(InShared, 100_000))
SHARED_STRINGS = copies('planted-secret-shared' * 100_000)

def work
  Thread.current.name = 'worker'
  Thread.current[:cache] = many(InFiberLocal, 1021)
  Thread.current.thread_variable_set(:pool, many(InThreadVariable, 1022))
  batch = many(InFrame, 1023)
  sleep
  batch
end
Thread.new { work }.then { |worker| Thread.pass until worker.stop? }

in_script = many(InScript, 1024)

# A child counts, so that counting changes nothing here.
def print_census
  Process.wait(fork do
    counts = Hash.new(0).compare_by_identity
    bytes = Hash.new(0).compare_by_identity
    class_of = Kernel.instance_method(:class)
    ObjectSpace.each_object do |object|
      next if object.is_a?(Class) && object.singleton_class?

      counts[class_of.bind_call(object)] += 1
      bytes[class_of.bind_call(object)] += ObjectSpace.memsize_of(object)
    end
    puts counts.map { |klass, count| "#{klass.name} #{count} #{bytes[klass]}" }.join(',')
    exit!
  end)
end

$stdout.sync = true
3.times { GC.start }
GC.disable
print_census

# The thread takes every trace of them off the stacks when it ends.
WEAK = ObjectSpace::WeakMap.new
EMPTIED = {} # rubocop:disable Style/MutableConstant
Thread.new do
  many(Garbage, 5000).each_slice(2) do |first, second|
    first.instance_variable_set(:@peer, second)
    second.instance_variable_set(:@peer, first)
  end
  many(WeaklyHeld, 500).each { |object| WEAK[object] = object }
  EMPTIED.update(first: Garbage.new, last: nil).delete(:first)
  nil
end.join
puts 'ready'
$stdin.gets
in_script.clear
