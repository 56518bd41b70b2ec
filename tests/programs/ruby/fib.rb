# Known numbers of calls, and a sleep whose time must go to the method that an exception lands in.
def fib(number) = number < 2 ? number : fib(number - 1) + fib(number - 2)
def thrower(depth) = depth.zero? ? raise('out') : thrower(depth - 1)
def now = Process.clock_gettime(Process::CLOCK_MONOTONIC, :microsecond)

def catcher
  thrower(5)
rescue RuntimeError
  start = now
  sleep 0.2
  puts now - start
end

if ARGV[0] == 'trace'
  2.times { TracePoint.trace(:call, :return, :line) { nil } }
  puts 'ready'
  $stdout.flush
  $stdin.gets
end
fib(18)
catcher
