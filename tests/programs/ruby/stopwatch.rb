def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)

# The seconds that this thread has waited for a CPU. It is read without letting go of the GVL.
def queued(statistics)
  statistics.rewind
  statistics.read_nonblock(100).split[1].to_i / 1e9
end

# Prints the microseconds that the block was off the CPU, less the seconds that it gives as slept,
# and for how many of them the kernel kept it waiting for one.
def stopwatch(name)
  statistics = File.open('/proc/thread-self/schedstat')
  off_cpu = -> { now - Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) }
  before = [queued(statistics), off_cpu.call]
  slept = yield
  waited = off_cpu.call - before.last - slept
  "#{name} #{(waited * 1e6).round}\n" \
    "#{name} queued #{((queued(statistics) - before.first) * 1e6).round}\n"
end
