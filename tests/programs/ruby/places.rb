# Visits many kinds of frame. At each it prints Ruby's own backtrace, root first, and spins.
require_relative 'clock'

# The first rounds only give a JIT the time to compile everything.
ROUNDS = { warming: true } # rubocop:disable Style/MutableConstant

def here
  return 0 if ROUNDS[:warming]

  frames = caller_locations.reverse.map do |at|
    at.path ? "#{at.label} (#{File.basename(at.path)}:#{at.lineno})" : at.label
  end
  puts frames.join(';')
  spin(ENV.fetch('SECONDS_HERE', 0.02).to_f)
  0
end

module Shop
  module Taxed
    def taxed
      yield
    end
  end

  module Audited
    def checkout
      super + 1
    end
  end

  module Tax
    def self.rate
      1.times { [1].each { [1].map { 1.then { here } } } } # rubocop:disable Lint/UselessTimes
    end

    module_function

    def exempt
      here
    end
  end

  class Cart
    include Taxed
    prepend Audited

    def initialize(visit: false)
      here if visit
    end

    def initialize_copy(_other)
      here
    end

    def total
      [3].sort_by { taxed { Tax.rate } }
    end

    def checkout
      here
    end

    def original
      here
    end
    alias renamed original

    define_method(:defined) { here }

    def method_missing(_name)
      here
    end

    def respond_to_missing?(*)
      true
    end

    def größe # rubocop:disable Naming/AsciiIdentifiers
      here
    end

    class << self
      def open
        here
      end
    end
  end
end

def clauses
  raise ArgumentError
rescue ArgumentError
  here
  [1].each { here }
end

def unwinding
  begin
    raise KeyError
  ensure
    here
  end
rescue KeyError
  nil
end

def nameless
  Class.new { def unnamed = here }.new.unnamed
  object = Object.new
  def object.own = here
  object.own
end

def evaluated
  eval("\n\nhere", binding, 'evaluated.rb', 40) # rubocop:disable Style/EvalWithLocation
  [1].each { eval('[1].each { eval(%(here), binding, %(inner.rb)) }', binding, __FILE__, __LINE__) }
  Shop::Cart.new.instance_eval { here }
  eval('class Body; here; end', TOPLEVEL_BINDING, __FILE__, __LINE__)
  load "#{__dir__}/loaded.rb"
end

# Matching a pattern replaces a frame's method entry, and a Proc moves its environment to the heap.
def moved
  'text'.sub(/x/) { here.to_s }
  kept = -> { here }
  kept.call
  method(:here).to_proc.call
end

def built_in
  loop { break here } # rubocop:disable Lint/UnreachableLoop
  1.tap { here }
  1.downto(1) { here }
  [1].select { here }
  { a: 1 }.each_with_index { here }
  Shop::Cart.new(visit: true)
  Array.new(1) { here }
  1.times.each { here } # rubocop:disable Lint/UselessTimes
  Shop::Cart.new.then(&:clone)
  [1, 2].shuffle(random: Class.new { def rand(_limit) = here }.new)
end

def elsewhere
  Thread.new { here }.join
  Fiber.new { here }.resume
  Enumerator.new { |yielder| yielder << here }.next
end

# Long enough to need every level of the index from pc to line.
eval(<<~RUBY, binding, __FILE__, __LINE__ + 1) # rubocop:disable Security/Eval
  def long(sum)
    #{Array.new(4) { "#{"sum += 1\n" * 97}here" }.join("\n")}
  end
RUBY

def visit
  cart = Shop::Cart.new
  %i[total checkout renamed defined missing größe].each { |name| cart.send(name) }
  Shop::Cart.open
  Shop::Tax.exempt
  clauses
  unwinding
  nameless
  evaluated
  moved
  built_in
  elsewhere
  long(0)
end

40.times { visit }
ROUNDS[:warming] = false
visit
