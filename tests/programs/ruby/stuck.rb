# One thread in each kind of wait, and two that compete for the GVL, until stdin ends.
require 'monitor'

def in_sleep = sleep(1000)
def in_queue(queue) = queue.pop
def in_read(pipe) = pipe.read(1)
def in_mutex(mutex) = mutex.synchronize { nil }
def in_monitor(monitor) = monitor.synchronize { nil }

def start(name, &)
  Thread.new(&).tap { |thread| thread.name = name }
end

def spin(started)
  started << true
  count = 0
  count += 1 while count
end

mutex = Mutex.new.lock
monitor = Monitor.new.tap(&:enter)
pipe = IO.pipe
waiting = [start('sleeper') { in_sleep }, start('popper') { in_queue(Queue.new) },
           start('reader') { in_read(pipe.first) }, start('locker') { in_mutex(mutex) },
           start('enterer') { in_monitor(monitor) }]
Thread.pass until waiting.all?(&:stop?)
started = Queue.new
2.times { |i| start("spinner#{i}") { spin(started) } }
2.times { started.pop }
puts 'ready'
$stdout.flush
$stdin.read
exit!(0)
