# A thread is woken, from a Queue and then from a Mutex, by one that then keeps the GVL. It says
# how many microseconds it waited before the wake-up, and after.
require_relative 'stopwatch'

def spin(seconds)
  stop = now + seconds
  nil while now < stop
end

def from_queue(queue) = queue.pop
def from_mutex(mutex) = mutex.synchronize { nil }

# The block sleeps until the waker is called.
def hand_over(name, waker)
  began = ended = nil
  thread = Thread.new do
    began = now
    yield
    ended = now
  end
  Thread.pass until began && thread.stop?
  sleep 0.1
  woken = now
  waker.call
  spin(0.08)
  thread.join
  puts "#{name} before #{((woken - began) * 1e6).round}"
  puts "#{name} after #{((ended - woken) * 1e6).round}"
end

3.times do
  queue = Queue.new
  mutex = Mutex.new.lock
  hand_over('from_queue', -> { queue << 1 }) { from_queue(queue) }
  hand_over('from_mutex', -> { mutex.unlock }) { from_mutex(mutex) }
end
