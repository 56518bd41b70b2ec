# Runs jobs, with a pause after each as a worker has when it asks for the next.
class ReportJob
  def perform(seconds)
    finish = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) + seconds
    nil while Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) < finish
  end
end

20.times do |turn|
  start = Process.clock_gettime(Process::CLOCK_MONOTONIC, :microsecond)
  ReportJob.new.perform(turn == 7 ? 0.3 : 0.02)
  puts "job #{Process.clock_gettime(Process::CLOCK_MONOTONIC, :microsecond) - start}"
  sleep 0.005
end
