def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)

# The seconds that this thread has waited for a CPU.
def queued(statistics)
  statistics.rewind
  statistics.read_nonblock(100).split[1].to_i / 1e9
end

# The seconds that this thread has been off the CPU, from some moment. It reads the time first.
def off_cpu = now - Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID)

# Prints the seconds that the block gives as waited, in microseconds, and for how many of them the
# kernel kept it waiting for a CPU. The thread may lose the GVL here too, so a method whose stacks
# are to be compared with that time must itself read the clocks.
def stopwatch(name)
  statistics = File.open('/proc/thread-self/schedstat')
  before = queued(statistics)
  waited = yield
  "#{name} #{(waited * 1e6).round}\n" \
    "#{name} queued #{((queued(statistics) - before) * 1e6).round}\n"
end
