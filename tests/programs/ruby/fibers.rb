# Work in an enumerator's fiber, in a plain fiber, and outside both, with many switches.
require_relative 'clock'

def produce = spin(0.001)
def assist = spin(0.001)
def consume = spin(0.001)

numbers = Enumerator.new { |yielder| loop { yielder << produce } }
assistant = Fiber.new { loop { Fiber.yield(assist) } }
300.times do
  numbers.next
  assistant.resume
  consume
end
