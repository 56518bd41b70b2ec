# Suspended fibers, with and without a scheduler. It prints the backtrace that Ruby gives for each
# of the named ones, and how many there are in all. Beside them, threads idle in several ways.
require 'monitor'

CROWD = 200

# Leaves every fiber waiting for good.
class Scheduler
  def fiber(&) = Fiber.new(blocking: false, &).tap(&:resume)
  def block(_blocker, _timeout = nil) = Fiber.yield
  def unblock(_blocker, _fiber) = nil
  def kernel_sleep(duration = nil) = block(nil, duration)
  def io_wait(_io, _events, _timeout) = Fiber.yield
  def fiber_interrupt(_fiber, _exception) = nil
end

def in_yield(depth) = depth.zero? ? Fiber.yield : in_yield(depth - 1)
def in_sleep = sleep(1000)
def in_queue = Queue.new.pop
def in_read(pipe) = pipe.read(1)
def in_holding(mutex) = mutex.synchronize { in_sleep }
def in_mutex(mutex) = mutex.synchronize { nil }
def in_monitor(monitor) = monitor.synchronize { nil }
def in_condition(mutex) = mutex.synchronize { ConditionVariable.new.wait(mutex) }
def in_monitors_condition(monitor) = monitor.synchronize { monitor.new_cond.wait }
def in_join(thread) = thread.join

def report(fiber)
  places = fiber.backtrace_locations.map { |place| "#{File.basename(place.path)}:#{place.lineno}" }
  puts "fiber #{fiber.inspect[/0x\h+/]}\t#{places.join(' ')}"
end

mutex = Mutex.new
monitor = Monitor.new.tap(&:enter)
pipe = IO.pipe
idlers = [Thread.new { in_condition(Mutex.new) }, Thread.new { in_monitors_condition(Monitor.new) }]
idlers << Thread.new { in_join(idlers.first) }
plain = Fiber.new { in_yield(2) }.tap(&:resume)
crowd = Array.new(CROWD) { Fiber.new { in_yield(0) }.tap(&:resume) }
unlisted = [Fiber.new { nil }, Fiber.new { nil }.tap(&:resume)]
scheduled = []
host = Thread.new do
  Fiber.set_scheduler(Scheduler.new)
  scheduled = [-> { in_sleep }, -> { in_queue }, -> { in_read(pipe.first) },
               -> { in_holding(mutex) }, -> { in_mutex(mutex) }, -> { in_monitor(monitor) }]
              .map { |work| Fiber.schedule { work.call } }
  sleep
end
Thread.pass until scheduled.any? && [host, *idlers].all?(&:stop?)
[plain, *scheduled].each { |fiber| report(fiber) }
puts 1 + crowd.size + scheduled.size
$stdout.flush
$stdin.read
exit!(unlisted.any?)
