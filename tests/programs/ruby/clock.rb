def cpu_time
  Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID)
end

# Uses this many seconds of the thread's CPU time, nearly all of it outside the kernel.
def spin(seconds)
  stop = cpu_time + seconds
  while cpu_time < stop
    turn = 0
    turn += 1 while turn < 5000
  end
end
